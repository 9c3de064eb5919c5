"""A take: one recording of one word."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from lipdrift.arrays import Seconds
from lipdrift.measurements import Measurements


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
