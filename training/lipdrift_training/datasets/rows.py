"""A row: what a data set says about one take, before its recording is opened."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from lipdrift.language.words import first_of
from lipdrift.numeric.arrays import Floats, Seconds

MAX_ROWS = 500_000
MAX_CELLS = 10_000_000
MAX_TAKE_FRAMES = 3000

SAME_TIME: Seconds = 0.011
"""By how much two records of one time may differ: tools round to hundredths at the coarsest."""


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
        word: The label, in its one spelling.
        source: The recording's file or folder, or its (frames, width) values if the data set
            holds them itself.
        start: Where the word begins; None for the recording's start.
        end: Where the word ends; None for the recording's end.
        context: False where the frames around the span belong to something else.
        columns: The other columns, such as `speaker` and `split`, by their lower-case names.
        place: The file and row that say so, for messages. Empty in word folders.
        loose: Whether the span may take in pauses, as the time for which a subtitle shows does.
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


def without_points(rows: list[Row]) -> list[Row]:
    """The rows less those whose span has no length, as a point label's. A warning names those."""
    if points := [f"{row.word!r} ({row.place})" for row in rows if row.end == (row.start or 0)]:
        warn(f"skipped {first_of(points)}: the label ends where it starts")
    return [row for row in rows if row.end != (row.start or 0)]


def warn(message: str) -> None:
    """Log what a data set leaves out."""
    logging.getLogger(__package__).warning(message)
