"""The three ways in which `evaluate` tests a bank. A row that cannot be read counts as wrong."""

from collections.abc import Sequence

from lipdrift.client import ServerError
from lipdrift.language.words import BACKGROUND
from lipdrift.options import StreamOptions
from lipdrift_app.datasets.loading import RowTake, warn_of_faults
from lipdrift_app.output.terminal import progress_bar, warn
from lipdrift_app.recognition.listener import Listener
from lipdrift_training.datasets.manifest import column_name
from lipdrift_training.evaluation.continuous import Tally, evaluate_continuous
from lipdrift_training.evaluation.outcomes import Evaluation, Outcome, jackknife, try_take
from lipdrift_training.takes import Take
from lipdrift_training.training import TrainingOptions


def take_by_take(
    listener: Listener, pairs: Sequence[RowTake], options: StreamOptions
) -> Evaluation:
    """Recognise each take as one word."""
    outcomes, heard = [], set()
    with progress_bar("Recognising") as progress:
        for row, take in pairs:
            unread = Outcome(row.word, row.word in listener.bank.words)
            outcomes.append(_try(listener, take, options) if take else unread)
            if take and outcomes[-1].accepted:
                heard.add(take.recording)
            progress(len(outcomes), len(pairs))
    unheard = ((row, take) for row, take in pairs if take and take.recording not in heard)
    warn_of_faults(unheard, listener.bank.rate)
    return _with_warnings(pairs, outcomes)


def hands_free(listener: Listener, pairs: Sequence[RowTake], options: StreamOptions) -> Tally:
    """Stream each whole recording."""
    words, takes = listener.bank.words, [take for _, take in pairs if take]
    tally = evaluate_continuous(listener.listen, words, takes, options)
    if not tally.accepted:
        warn_of_faults(pairs, listener.bank.rate)
    return tally.missing(sum(row.word in words for row, take in pairs if not take))


def leaving_out(
    column: str, pairs: Sequence[RowTake], training: TrainingOptions, options: StreamOptions
) -> Evaluation:
    """Test each value of a column on a bank that is trained on the others."""
    takes = [take for _, take in pairs if take]
    with progress_bar("Leaving out") as progress:
        found = iter(jackknife(takes, column_name(column), training, options, progress).outcomes)
    outcomes = [
        next(found) if take else Outcome(row.word, row.word != BACKGROUND) for row, take in pairs
    ]
    return _with_warnings(pairs, outcomes)


def _try(listener: Listener, take: Take, options: StreamOptions) -> Outcome:
    try:
        return try_take(listener.listen, listener.bank.words, take, options)
    except ServerError as error:
        # The options were checked before, so an invalid argument is a fault of this take.
        if error.code.name != "INVALID_ARGUMENT":
            raise
        return Outcome(take.word, take.word in listener.bank.words, problem=str(error))


def _with_warnings(pairs: Sequence[RowTake], outcomes: Sequence[Outcome]) -> Evaluation:
    for (row, _), outcome in zip(pairs, outcomes, strict=True):
        if outcome.problem:
            warn(f"skipped {row.path}: {outcome.problem}")
    return Evaluation(tuple(outcomes))
