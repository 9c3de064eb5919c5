"""Puts a recording into the form that a bank reads."""

from typing import Protocol

from lipdrift.inputs.mouths import converted
from lipdrift.measurements import Kind, Measurements, check_readable


class BankInput(Protocol):
    """What a bank reads, whether the bank is here or on a server."""

    @property
    def kind(self) -> Kind: ...
    @property
    def width(self) -> int: ...
    @property
    def rate(self) -> float: ...
    @property
    def columns(self) -> tuple[str, ...]: ...


def as_read_by(bank: BankInput, recording: Measurements) -> Measurements:
    """A recording with the bank's columns and, if it has no times of its own, the bank's rate.

    Raises:
        LipdriftError: The bank was made for other measurements.
    """
    recording = recording.in_order_of(bank.columns).timed_at(bank.rate)
    recording = converted(recording, bank.kind, bank.width)
    check_readable(recording.kind, recording.width, bank.kind, bank.width)
    return recording
