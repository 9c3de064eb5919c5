"""A row: what a data set says about one take, before its recording is opened."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from lipdrift.inputs.warning import Warn
from lipdrift.language.words import first_of
from lipdrift.numeric.arrays import Floats, Seconds

MAX_ROWS = 500_000  # these two bound the memory, and lie well above real use
MAX_CELLS = 10_000_000
MAX_TAKE_FRAMES = 3000  # 100 s at 30 fps, which is far longer than any phrase

SAME_TIME: Seconds = 0.011
"""Two times that differ by less are equal, since some tools round to hundredths of a second."""

SHORTEST_PAUSE: Seconds = 0.4
"""The gaps within GRID's sentences are shorter than this. Those between webcam takes are longer."""


class Label(NamedTuple):
    """A label file's text, its span, and its place in the file, such as `row 3`."""

    text: str
    start: Seconds
    end: Seconds
    place: str


@dataclass(frozen=True)
class Row:
    """A word, and where to find it.

    Attributes:
        path: The recording's name as the data set gives it, for reports.
        word: The label, with its Unicode form and spaces normalised.
        source: The recording's file or folder, or its (frames, width) values if the data set
            holds them itself.
        start: Where the word begins; None for the recording's start.
        end: Where the word ends; None for the recording's end.
        context: False where the frames around the span belong to something else.
        columns: The other columns, such as `speaker` and `split`, by their lower-case names.
        place: The file and row that it comes from, for messages. Empty in word folders.
        loose: The span may include pauses around the word, as a subtitle's does.
        stored: The row is known to hold exactly one take, as in a teaching store. It is not split.
    """

    path: str
    word: str
    source: Path | Floats = field(compare=False, repr=False)
    start: Seconds | None = None
    end: Seconds | None = None
    context: bool = True
    columns: Mapping[str, str] = field(default_factory=dict)
    place: str = field(default="", compare=False)
    loose: bool = False
    stored: bool = field(default=False, compare=False)


def without_points(rows: list[Row], warn: Warn) -> list[Row]:
    """Skip the rows whose span has no length, such as point labels, and warn of them."""
    if points := [f"{row.word!r} ({row.place})" for row in rows if row.end == (row.start or 0)]:
        warn(f"skipped {first_of(points)}: the label ends where it starts")
    return [row for row in rows if row.end != (row.start or 0)]
