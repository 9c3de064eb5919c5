"""`lipdrift evaluate`: measure a bank on labelled takes."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lipdrift.errors import LipdriftError
from lipdrift_app import connection, listening
from lipdrift_app import data as shared

if TYPE_CHECKING:
    from lipdrift.options import StreamOptions
    from lipdrift_training.evaluation.outcomes import Outcome
    from lipdrift_training.takes import Take


def evaluate(
    data: shared.DataArgument,
    bank: listening.BankOption = None,
    where: shared.WhereOption = None,
    continuous: Annotated[
        bool, typer.Option("--continuous", help="Stream whole recordings hands-free.")
    ] = False,
    leave_out: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Test each speaker, say, on a bank of the others."),
    ] = None,
    report: Annotated[Path | None, typer.Option(help="Draw three figures in this folder.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    grammar: listening.GrammarOption = None,
    word: listening.WordOption = None,
    prior: listening.PriorOption = None,
    threshold: listening.ThresholdOption = None,
    mouth_only: shared.MouthOnlyOption = False,
    fps: shared.FpsOption = 30.0,
    jobs: shared.JobsOption = -1,
    scheduler: shared.SchedulerOption = None,
    model: shared.ModelOption = "paced",
    features: shared.FeaturesOption = "contour+intensity",
    quick: shared.QuickOption = False,
    seed: shared.SeedOption = 0,
    hidden: shared.HiddenOption = 4,
    samples: shared.SamplesOption = 20,
    alpha: shared.AlphaOption = 0.01,
    server: connection.ServerOption = None,
    bank_name: connection.BankNameOption = "",
    tls: connection.TlsOption = False,
    ca: connection.CaOption = None,
    certificate: connection.CertificateOption = None,
    key: connection.KeyOption = None,
    token_file: connection.TokenFileOption = None,
) -> None:
    """Measure accuracy on a data set. The training options apply to --leave-out."""
    from lipdrift.measurements import check_readable
    from lipdrift.words import BACKGROUND
    from lipdrift_app import summaries
    from lipdrift_app.terminal import progress_bar
    from lipdrift_training.cluster import cluster
    from lipdrift_training.datasets import read_dataset
    from lipdrift_training.evaluation.continuous import evaluate_continuous
    from lipdrift_training.evaluation.outcomes import Evaluation, Outcome, jackknife
    from lipdrift_training.training import TrainingOptions

    if leave_out and (bank or server or continuous):
        raise LipdriftError("--leave-out trains its own banks; drop --bank, --server, --continuous")
    if continuous and report:
        raise LipdriftError("--report draws single takes; drop --continuous")
    rows = read_dataset(data, where or ())
    options = listening.stream_options(grammar, word, prior, threshold)
    if leave_out:
        words = tuple({row.word for row in rows} - {BACKGROUND})
        training = TrainingOptions(model, features, quick, seed, jobs, hidden, samples, alpha)
        with cluster(scheduler):
            loaded = shared.load(rows, mouth_only=mouth_only, fps=fps, jobs=jobs)
            takes = [take for take in loaded if take]
            with progress_bar("Leaving out") as progress:
                found = jackknife(takes, leave_out.lower(), training, options, progress).outcomes
    else:
        security = connection.security(tls, ca, certificate, key, token_file)
        with cluster(scheduler), listening.open_ear(bank, server, bank_name, security) as ear:
            ear.check(options)
            words, mouth_only = ear.words, mouth_only or ear.kind == "mouth"
            loaded = shared.load(rows, mouth_only=mouth_only, fps=fps, jobs=jobs)
            takes = [take for take in loaded if take]
            for take in takes:
                check_readable(take.recording.kind, take.recording.width, ear.kind, ear.width)
            if continuous:
                unread = sum(r.word in words for r, t in zip(rows, loaded, strict=True) if not t)
                tally = evaluate_continuous(ear.listen, words, takes, options).missing(unread)
                summaries.print_tally(tally, as_json=as_json)
                return
            found = _try_each(ear, takes, options)
    outcomes = iter(found)
    evaluation = Evaluation(
        tuple(
            next(outcomes) if take else Outcome(row.word, row.word in words)
            for row, take in zip(rows, loaded, strict=True)
        )
    )
    if report:
        from lipdrift_training.evaluation.report import draw_report

        draw_report(evaluation, report)
    summaries.print_evaluation(evaluation, rows, as_json=as_json)


def _try_each(
    ear: listening.Ear, takes: Sequence["Take"], options: "StreamOptions"
) -> tuple["Outcome", ...]:
    from lipdrift_app.terminal import progress_bar
    from lipdrift_training.evaluation.outcomes import try_take

    outcomes = []
    with progress_bar("Recognising") as progress:
        for take in takes:
            outcomes.append(try_take(ear.listen, ear.words, take, options))
            progress(len(outcomes), len(takes))
    return tuple(outcomes)
