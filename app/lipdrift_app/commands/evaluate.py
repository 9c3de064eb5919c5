"""`lipdrift evaluate`: measure a bank on labelled takes."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lipdrift.errors import LipdriftError
from lipdrift.files.atomic import prepare_folder
from lipdrift.language.words import BACKGROUND, merge_spellings
from lipdrift.options import StreamOptions
from lipdrift_app.options.bank_choice import open_listener
from lipdrift_app.options.data import DataArgument, DataFlags, JsonOption, TrainingFlags
from lipdrift_app.options.groups import GROUP
from lipdrift_app.options.listening import BankOption, StreamFlags
from lipdrift_app.options.server_access import ServerFlags
from lipdrift_app.output.terminal import notify, progress_bar, show, warn
from lipdrift_app.recognition.listener import Listener

if TYPE_CHECKING:
    from lipdrift_training.datasets import Row
    from lipdrift_training.evaluation.continuous import Tally
    from lipdrift_training.evaluation.outcomes import Evaluation, Outcome
    from lipdrift_training.evaluation.tradeoff import Tradeoff
    from lipdrift_training.takes import Take

# The rates of false accepts that the default threshold aims at: for takes, and for an hour.
_USUAL_SHARE, _USUAL_HOURLY = 0.05, 1.0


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
    report: Annotated[Path | None, typer.Option(help="Draw figures in this folder.")] = None,
    false_accepts: Annotated[
        float | None,
        typer.Option(
            metavar="RATE",
            min=0,
            help="Find the threshold that accepts this share of untaught takes, such as 0.02. "
            "With --continuous, this many false accepts an hour.",
        ),
    ] = None,
    save: Annotated[
        bool, typer.Option("--save", help="Store that threshold in the file of --bank.")
    ] = False,
    as_json: JsonOption = False,
    *,
    reading: Annotated[DataFlags, GROUP],
    stream: Annotated[StreamFlags, GROUP],
    fitting: Annotated[TrainingFlags, GROUP],
    remote: Annotated[ServerFlags, GROUP],
) -> None:
    """Measure accuracy on a data set. The training options need --leave-out."""
    from lipdrift_app.output import summaries
    from lipdrift_training.cluster import cluster
    from lipdrift_training.evaluation.continuous import Tally

    if leave_out and (bank or remote.server or continuous):
        raise LipdriftError("--leave-out trains its own banks; drop --bank, --server, --continuous")
    if not leave_out and (given := ", ".join(f"--{name}" for name in fitting.given())):
        warn(f"ignored {given}: nothing is trained without --leave-out")
    _check_rate(false_accepts, bank, save=save, hourly=continuous)
    rows, options = reading.rows(data), stream.options()
    if report:
        prepare_folder(report)
    found: Evaluation | Tally
    with cluster(reading.scheduler):
        if leave_out:
            found = _leave_out(leave_out, rows, reading, fitting, options)
        else:
            with open_listener(bank, remote) as listener:
                listener.check(options)
                rows = _spelled_as(listener.bank.words, rows)
                loaded = reading.load(rows, listener.bank)
                found = (_tally if continuous else _try_each)(listener, rows, loaded, options)
    tradeoff, rate, chosen = found.tradeoff(), false_accepts, {}
    if rate is None and report and tradeoff.is_measured:
        rate = _USUAL_HOURLY if continuous else _USUAL_SHARE
    if rate is not None:
        if not tradeoff.is_measured:
            raise LipdriftError("--false-accepts needs data with both taught and untaught words")
        chosen = {"threshold": tradeoff.threshold_for(rate)}
    if report:
        _draw(found, tradeoff, report)
    if isinstance(found, Tally):
        summaries.print_tally(found, chosen, as_json=as_json)
    else:
        summaries.print_evaluation(found, rows, chosen, as_json=as_json)
    if rate is not None and not as_json:
        show(summaries.describe_threshold(tradeoff, rate, chosen["threshold"]))
    if save and bank:
        _store_threshold(bank, chosen["threshold"])


def _spelled_as(words: Sequence[str], rows: Sequence["Row"]) -> list["Row"]:
    spellings, _ = merge_spellings((row.word for row in rows), words)
    return [replace(row, word=spellings[row.word]) for row in rows]


def _check_rate(rate: float | None, bank: Path | None, *, save: bool, hourly: bool) -> None:
    if rate is not None and not rate < (math.inf if hourly else 1):
        raise LipdriftError(f"--false-accepts must be a share such as 0.02, not {rate:g}")
    if save and (rate is None or not bank or not bank.is_file()):
        raise LipdriftError("--save needs --false-accepts, and a file as --bank")
    if save and bank and (bank.parent / "history.jsonl").exists():
        raise LipdriftError(f"the next training would replace {bank}; copy it out of its store")


def _store_threshold(path: Path, threshold: float) -> None:
    from lipdrift.bank.file import load_bank, save_bank

    save_bank(load_bank(path).with_threshold(threshold), path)
    notify(f"Stored the threshold {threshold:g} in {path}.")


def _draw(found: "Evaluation | Tally", tradeoff: "Tradeoff", folder: Path) -> None:
    from lipdrift_training.evaluation.outcomes import Evaluation
    from lipdrift_training.evaluation.report import draw_report, draw_tradeoff

    if isinstance(found, Evaluation):
        draw_report(found, folder)
    if tradeoff.is_measured:
        draw_tradeoff(tradeoff, folder)
    else:
        warn("misses against false accepts need data with both taught and untaught words")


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
    listener: Listener,
    rows: Sequence["Row"],
    loaded: Sequence["Take | None"],
    options: StreamOptions,
) -> "Evaluation":
    from lipdrift_app.options.take_checks import warn_of_faults

    takes, found = [take for take in loaded if take], []
    with progress_bar("Recognising") as progress:
        for take in takes:
            found.append(_try(listener, take, options))
            progress(len(found), len(takes))
    heard = {take.recording for take, one in zip(takes, found, strict=True) if one.accepted}
    pairs = zip(rows, loaded, strict=True)
    warn_of_faults(((r, t) for r, t in pairs if t and t.recording not in heard), listener.bank.rate)
    return _of_every_row(rows, loaded, found, listener.bank.words)


def _try(listener: Listener, take: "Take", options: StreamOptions) -> "Outcome":
    """A take's outcome, also where a server refuses its frames. The options were checked."""
    from lipdrift.client import ServerError
    from lipdrift_training.evaluation.outcomes import Outcome, try_take

    try:
        return try_take(listener.listen, listener.bank.words, take, options)
    except ServerError as error:
        if error.code.name != "INVALID_ARGUMENT":
            raise
        return Outcome(take.word, take.word in listener.bank.words, problem=str(error))


def _tally(
    listener: Listener,
    rows: Sequence["Row"],
    loaded: Sequence["Take | None"],
    options: StreamOptions,
) -> "Tally":
    from lipdrift_app.options.take_checks import warn_of_faults
    from lipdrift_training.evaluation.continuous import evaluate_continuous

    pairs = list(zip(rows, loaded, strict=True))
    tally = evaluate_continuous(
        listener.listen, listener.bank.words, [t for t in loaded if t], options
    )
    if not tally.accepted:
        warn_of_faults(pairs, listener.bank.rate)
    return tally.missing(sum(row.word in listener.bank.words for row, take in pairs if not take))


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
