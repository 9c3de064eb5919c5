"""A take: one recording of one word."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from lipdrift.errors import LipdriftError
from lipdrift.inputs.bank_input import BankInput, as_read_by
from lipdrift.measurements import Measurements, check_measurements
from lipdrift.numeric.arrays import Floats, Seconds

_CONTEXT_BEFORE: Seconds = 10.0  # five time constants of the running mean
_CONTEXT_AFTER: Seconds = 1.0  # covers the lip model's look-ahead, and the pause after a word


@dataclass(frozen=True, eq=False)
class Take:
    """A word, and where in a recording it was said.

    Attributes:
        word: The label, or `_background` for rest and unrelated talk.
        recording: The whole file. Takes from one file share one object.
        start: Where the word begins; None for the recording's start.
        end: Where the word ends; None for the recording's end.
        context: False where the frames around the span belong to something else.
        columns: The manifest's other columns, such as `speaker` and `sitting`.
    """

    word: str
    recording: Measurements
    start: Seconds | None = None
    end: Seconds | None = None
    context: bool = True
    columns: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.word, str):
            raise LipdriftError(f"a Take's word must be text, not {type(self.word).__name__}")
        if self.recording is not None:
            check_measurements(self.recording, "a Take's recording")

    def own_frames(self) -> Measurements:
        """The recording, less any frames that belong to something else."""
        if self.context:
            return self.recording
        times = self.recording.times
        first = 0 if self.start is None else _nearest_frame(times, self.start)
        last = len(times) if self.end is None else _nearest_frame(times, self.end)
        last = max(last, first + 1)
        return self.recording.between(
            times[min(first, len(times) - 1)], times[last] if last < len(times) else math.inf
        )

    def as_stream(self) -> tuple[Measurements, tuple[Seconds, Seconds] | None]:
        """The frames to send as a single take, with those that lead up to it, and its span."""
        frames = self.own_frames()
        if self.start is None and self.end is None:
            return frames, None
        start = float(frames.times[0]) if self.start is None else self.start
        end = float(frames.times[-1]) + 1 if self.end is None else self.end
        return frames.between(start - _CONTEXT_BEFORE, end + _CONTEXT_AFTER), (start, end)


def check_takes(takes: Iterable[object]) -> None:
    """Refuse what `load_takes` gives in place of a take that it could not read."""
    for take in takes:
        if not isinstance(take, Take):
            found = " ".join(repr(take).split())  # an array's has several lines
            raise LipdriftError(f"expected a Take, not {found:.400}; leave it out")


def in_order_of(columns: Sequence[str], takes: Sequence[Take]) -> list[Take]:
    """The takes, with named columns in this order. Those that shared a recording still do."""
    recordings = dict.fromkeys(take.recording for take in takes)
    ordered = {recording: recording.in_order_of(columns) for recording in recordings}
    return [
        take
        if ordered[take.recording] is take.recording
        else replace(take, recording=ordered[take.recording])
        for take in takes
    ]


def suited_to(bank: BankInput, takes: Sequence[Take]) -> list[Take]:
    """The takes as the bank reads them. Those that shared a recording still do."""
    suited = {one: as_read_by(bank, one) for one in dict.fromkeys(take.recording for take in takes)}
    return [replace(take, recording=suited[take.recording]) for take in takes]


def _nearest_frame(times: Floats, time: Seconds) -> int:
    """The first frame from `time` on, allowing for the rounding of labels."""
    period = (times[-1] - times[0]) / max(len(times) - 1, 1)
    return int(times.searchsorted(time - period / 2))
