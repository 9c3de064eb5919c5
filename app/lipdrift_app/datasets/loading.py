"""Loads a data set for a command, with warnings and errors that name the file."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from lipdrift.diagnosis import diagnose
from lipdrift.errors import LipdriftError
from lipdrift.inputs.bank_input import BankInput, as_read_by
from lipdrift.inputs.sources import MEASURED_SUFFIXES, naming
from lipdrift.language.words import BACKGROUND, first_of, listed, merge_spellings
from lipdrift.measurements import Measurements
from lipdrift_app.options.data import DataFlags
from lipdrift_app.output.terminal import notify, progress_bar, warn
from lipdrift_training.datasets import Row, Unreadable, read_dataset
from lipdrift_training.datasets.loading import load_rows
from lipdrift_training.takes import Take

RowTake: TypeAlias = tuple[Row, Take | None]
"""A row and one of its takes. The take is None if the row could not be read."""


def read_rows(data: Path, flags: DataFlags, taught: Sequence[str] = ()) -> list[Row]:
    """The rows that the options choose, with one spelling for each word.

    The `taught` words of a bank, and those of a store, keep their spellings.
    """
    rows = read_dataset(data, flags.where or (), tier=flags.tier, warn=warn)
    stored = [row.word for row in rows if row.stored]
    words, warnings = merge_spellings([row.word for row in rows], [*taught, *stored])
    if blank := next((row for row in rows if not words[row.word]), None):
        raise LipdriftError(f"{blank.place or blank.path}: the word is blank")
    for warning in warnings:
        warn(warning)
    return [replace(row, word=words[row.word]) for row in rows]


def load(
    rows: Sequence[Row],
    flags: DataFlags,
    bank: BankInput | None = None,
    *,
    refuse_unclear: bool = True,
) -> list[RowTake]:
    """Measure the rows, and split each video that repeats its phrase.

    The takes suit `bank` or, without one, each other. `refuse_unclear` is as for `load_rows`.
    """
    keywords = flags.keywords(bank)
    suffixes = {row.source.suffix.lower() for row in rows if isinstance(row.source, Path)}
    if bank and flags.fps is None and suffixes <= MEASURED_SUFFIXES:
        keywords["fps"] = bank.rate  # a span is checked against its table's length as it is loaded
    with progress_bar("Measuring") as progress:
        loaded = load_rows(
            rows,
            **keywords,
            refuse_unclear=refuse_unclear,
            jobs=flags.jobs,
            progress=progress,
            warn=warn,
        )
    pairs = [(row, None if isinstance(take, Unreadable) else take) for row, take in loaded]
    counts = Counter(id(row) for row, _ in loaded)
    for row, take in loaded:
        if isinstance(take, Unreadable):
            warn(f"skipped {row.path}: {take.reason}")
        if (count := counts.pop(id(row), 0)) > 1:
            notify(f"{row.path}: found {count} takes of {row.word!r}")

    paths = {take.recording: row.path for row, take in pairs if take}
    if paths:
        sources = {take.recording: row.source for row, take in pairs if take}
        flags.warn_unused(first_of([*dict.fromkeys(paths.values())]), sources)
    if not bank:
        _check_alike(paths)
        return pairs
    suited = {}
    for recording, path in paths.items():
        with naming(path):
            suited[recording] = as_read_by(bank, recording)
    return [(row, take and replace(take, recording=suited[take.recording])) for row, take in pairs]


def warn_of_faults(pairs: Iterable[RowTake], rate: float | None = None) -> None:
    """Say what is wrong with the takes' recordings, such as a still picture, once a reason."""
    paths = {take.recording: row.path for row, take in pairs if take and take.word != BACKGROUND}
    found: dict[str, dict[str, str]] = {}
    for recording, path in paths.items():
        for hint in diagnose(recording, recording.kind, rate):
            found.setdefault(hint.code, {})[path] = hint.message
    for messages in found.values():
        warn(f"{first_of(list(messages))}: {next(iter(messages.values()))}")


def _check_alike(paths: dict[Measurements, str]) -> None:
    """Refuse recordings that one bank cannot read, and name a file of each sort."""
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
