"""Checks of loaded takes whose messages name the file, which the library's `Take` does not know."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from lipdrift.diagnosis import diagnose
from lipdrift.errors import LipdriftError
from lipdrift.inputs.bank_input import BankInput, as_read_by
from lipdrift.inputs.sources import naming
from lipdrift.language.words import BACKGROUND, first_of, listed
from lipdrift.measurements import Measurements
from lipdrift_app.output.terminal import warn
from lipdrift_training.datasets import Row
from lipdrift_training.takes import Take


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


def check_suited(
    bank: BankInput, rows: Sequence[Row], takes: Sequence[Take | None]
) -> list[Take | None]:
    """The takes as the bank reads them. One that it cannot read is an error."""
    suited = {}
    for recording, path in _paths(rows, takes).items():
        with naming(path):
            suited[recording] = as_read_by(bank, recording)
    return [take and replace(take, recording=suited[take.recording]) for take in takes]


def warn_of_faults(pairs: Iterable[tuple[Row, Take | None]], rate: float | None = None) -> None:
    """Say what is wrong with these takes' recordings, such as a still picture, once a reason."""
    paths = {take.recording: row.path for row, take in pairs if take and take.word != BACKGROUND}
    found: dict[str, list[tuple[str, str]]] = {}
    for recording, path in paths.items():
        for hint in diagnose(recording, recording.kind, rate):
            found.setdefault(hint.code, []).append((path, hint.message))
    for faults in found.values():
        warn(f"{first_of([path for path, _ in faults])}: {faults[0][1]}")


def _paths(rows: Sequence[Row], takes: Sequence[Take | None]) -> dict[Measurements, str]:
    return {take.recording: row.path for row, take in zip(rows, takes, strict=True) if take}
