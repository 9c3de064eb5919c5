"""Checks of loaded takes whose messages name the file, which the library's `Take` does not know."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from lipdrift.bank import Bank
from lipdrift.diagnosis import diagnose
from lipdrift.errors import LipdriftError
from lipdrift.inputs.sources import naming
from lipdrift.measurements import Measurements, check_readable
from lipdrift.words import BACKGROUND, listed
from lipdrift_app.listening import OpenBank
from lipdrift_app.terminal import warn
from lipdrift_training.datasets import Row
from lipdrift_training.takes import Take

_MOST_ALIKE = 3  # warnings that differ only in their file: enough to show the pattern
_LONGEST_LIKELY_TAKE = 20  # seconds: several times a slow phrase with rest around it


def check_alike(rows: Sequence[Row], takes: Sequence[Take | None]) -> None:
    """Refuse takes that one bank cannot read, naming a file of each sort."""
    paths = _paths(rows, takes)
    named = {
        frozenset(map(str.lower, one.columns)): path for one, path in paths.items() if one.columns
    }
    for names, path in named.items():
        for others, other in named.items():
            if names - others:
                raise LipdriftError(
                    f"{path} has the column {listed(sorted(names - others))}, but {other} has not; "
                    "give every take the same columns"
                )
    sorts = {f"{one.width} values of kind {one.kind}": path for one, path in paths.items()}
    if len(sorts) > 1:
        examples = ", but ".join(f"{path} has {sort}" for sort, path in [*sorts.items()][:2])
        raise LipdriftError(f"{examples}; train on one kind")


def suited_to(
    bank: Bank | OpenBank, rows: Sequence[Row], takes: Sequence[Take | None]
) -> list[Take | None]:
    """The takes with their columns in the bank's order. One that it cannot read is an error."""
    ordered = {}
    for recording, path in _paths(rows, takes).items():
        with naming(path):
            ordered[recording] = one = recording.in_order_of(bank.columns)
            check_readable(one.kind, one.width, bank.kind, bank.width)
    return [take and replace(take, recording=ordered[take.recording]) for take in takes]


def warn_of_faults(pairs: Iterable[tuple[Row, Take | None]], rate: float | None = None) -> None:
    """Say what is wrong with these takes' recordings, such as a still picture, once a reason."""
    paths = {take.recording: row.path for row, take in pairs if take and take.word != BACKGROUND}
    found: dict[str, list[tuple[str, str]]] = {}
    for recording, path in paths.items():
        for hint in diagnose(recording, recording.kind, rate):
            found.setdefault(hint.code, []).append((path, hint.message))
    for (path, message), *others in found.values():
        warn(f"{path}{f' and {len(others):,} more' if others else ''}: {message}")


def warn_of_long_videos(pairs: Iterable[tuple[Row, Take | None]]) -> None:
    """Speak up about a video that is learned as one word, and is more likely to hold many."""
    for row, take in pairs:
        if take and take.word != BACKGROUND and take.recording.kind != "vector":
            seconds = take.recording.times[-1] if take.end is None else take.end
            if (seconds := seconds - (take.start or 0)) > _LONGEST_LIKELY_TAKE:
                warn(
                    f"{seconds:.0f} s of {row.path} are learned as one {take.word!r}: "
                    "if they hold several words, give each its times in a label file"
                )
                return


@contextmanager
def without_repeats() -> Iterator[None]:
    """Show the first few of the logged warnings that many files share, and count the rest."""
    counts: Counter[str] = Counter()

    def wanted(record: logging.LogRecord) -> bool:
        message = record.getMessage()
        fault = message.partition(": ")[2] or message
        counts[fault] += 1
        return counts[fault] <= _MOST_ALIKE

    handlers = logging.getLogger().handlers[:1]
    for handler in handlers:
        handler.addFilter(wanted)
    try:
        yield
    finally:
        for handler in handlers:
            handler.removeFilter(wanted)
        for fault, count in counts.items():
            if count > _MOST_ALIKE:
                warn(f"and {count - _MOST_ALIKE:,} more: {fault}")


def _paths(rows: Sequence[Row], takes: Sequence[Take | None]) -> dict[Measurements, str]:
    return {take.recording: row.path for row, take in zip(rows, takes, strict=True) if take}
