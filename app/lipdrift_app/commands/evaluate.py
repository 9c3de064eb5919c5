"""`lipdrift evaluate`: measure a bank on labelled takes."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lipdrift.atomic import prepare_folder
from lipdrift.errors import LipdriftError
from lipdrift.options import StreamOptions
from lipdrift.words import BACKGROUND
from lipdrift_app.data import DataArgument, DataFlags, JsonOption, TrainingFlags
from lipdrift_app.listening import BankOption, OpenBank, ServerFlags, StreamFlags, open_bank
from lipdrift_app.terminal import progress_bar, warn

if TYPE_CHECKING:
    from lipdrift_training.datasets import Row
    from lipdrift_training.evaluation.continuous import Tally
    from lipdrift_training.evaluation.outcomes import Evaluation, Outcome
    from lipdrift_training.takes import Take


def evaluate(
    data: DataArgument,
    bank: BankOption = None,
    continuous: Annotated[
        bool, typer.Option("--continuous", help="Stream whole recordings hands-free.")
    ] = False,
    leave_out: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Test each speaker, say, on a bank of the others."),
    ] = None,
    report: Annotated[Path | None, typer.Option(help="Draw three figures in this folder.")] = None,
    as_json: JsonOption = False,
    *,
    reading: DataFlags,
    stream: StreamFlags,
    fitting: TrainingFlags,
    remote: ServerFlags,
) -> None:
    """Measure accuracy on a data set. The training options need --leave-out."""
    from lipdrift_app import summaries
    from lipdrift_training.cluster import cluster

    if leave_out and (bank or remote.server or continuous):
        raise LipdriftError("--leave-out trains its own banks; drop --bank, --server, --continuous")
    if not leave_out and (given := ", ".join(f"--{name}" for name in fitting.given())):
        warn(f"ignored {given}: nothing is trained without --leave-out")
    if continuous and report:
        raise LipdriftError("--report draws single takes; drop --continuous")
    rows, options = reading.rows(data), stream.options()
    if report:
        prepare_folder(report)
    with cluster(reading.scheduler):
        if leave_out:
            evaluation = _leave_out(leave_out, rows, reading, fitting, options)
        else:
            with open_bank(bank, remote) as opened:
                opened.check(options)
                loaded = reading.load(rows, opened)
                if continuous:
                    summaries.print_tally(_tally(opened, rows, loaded, options), as_json=as_json)
                    return
                evaluation = _try_each(opened, rows, loaded, options)
    if report:
        from lipdrift_training.evaluation.report import draw_report

        draw_report(evaluation, report)
    summaries.print_evaluation(evaluation, rows, as_json=as_json)


def _leave_out(
    column: str,
    rows: Sequence["Row"],
    reading: DataFlags,
    fitting: TrainingFlags,
    options: StreamOptions,
) -> "Evaluation":
    from lipdrift_training.datasets.manifest import column_name
    from lipdrift_training.evaluation.outcomes import jackknife

    loaded = reading.load(rows)
    takes = [take for take in loaded if take]
    training = fitting.options(takes, reading.jobs)
    with progress_bar("Leaving out") as progress:
        found = jackknife(takes, column_name(column), training, options, progress).outcomes
    return _of_every_row(rows, loaded, found, {row.word for row in rows} - {BACKGROUND})


def _try_each(
    bank: OpenBank, rows: Sequence["Row"], loaded: Sequence["Take | None"], options: StreamOptions
) -> "Evaluation":
    from lipdrift_app.take_checks import warn_of_faults

    takes, found = [take for take in loaded if take], []
    with progress_bar("Recognising") as progress:
        for take in takes:
            found.append(_try(bank, take, options))
            progress(len(found), len(takes))
    heard = {take.recording for take, one in zip(takes, found, strict=True) if one.accepted}
    pairs = zip(rows, loaded, strict=True)
    warn_of_faults(((r, t) for r, t in pairs if t and t.recording not in heard), bank.rate)
    return _of_every_row(rows, loaded, found, bank.words)


def _try(bank: OpenBank, take: "Take", options: StreamOptions) -> "Outcome":
    """A take's outcome, also where a server refuses its frames. The options were checked."""
    from lipdrift.client import ServerError
    from lipdrift_training.evaluation.outcomes import Outcome, try_take

    try:
        return try_take(bank.listen, bank.words, take, options)
    except ServerError as error:
        if error.code.name != "INVALID_ARGUMENT":
            raise
        return Outcome(take.word, take.word in bank.words, problem=str(error))


def _tally(
    bank: OpenBank, rows: Sequence["Row"], loaded: Sequence["Take | None"], options: StreamOptions
) -> "Tally":
    from lipdrift_app.take_checks import warn_of_faults
    from lipdrift_training.evaluation.continuous import evaluate_continuous

    pairs = list(zip(rows, loaded, strict=True))
    tally = evaluate_continuous(bank.listen, bank.words, [t for t in loaded if t], options)
    if not tally.accepted:
        warn_of_faults(pairs, bank.rate)
    return tally.missing(sum(row.word in bank.words for row, take in pairs if not take))


def _of_every_row(
    rows: Sequence["Row"],
    loaded: Sequence["Take | None"],
    found: Sequence["Outcome"],
    words: Collection[str],
) -> "Evaluation":
    """The outcomes of the takes, among those of the rows that gave none, which count as wrong."""
    from lipdrift_training.evaluation.outcomes import Evaluation, Outcome

    remaining = iter(found)
    outcomes = tuple(
        next(remaining) if take else Outcome(row.word, row.word in words)
        for row, take in zip(rows, loaded, strict=True)
    )
    for row, outcome in zip(rows, outcomes, strict=True):
        if outcome.problem:
            warn(f"skipped {row.path}: {outcome.problem}")
    return Evaluation(outcomes)
