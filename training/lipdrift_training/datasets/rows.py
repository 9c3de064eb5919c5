"""A row: what a data set says about one take, before its recording is opened."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from lipdrift.arrays import Floats, Seconds

MAX_ROWS = 500_000
MAX_CELLS = 10_000_000
MAX_TAKE_FRAMES = 3000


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
    """

    path: str
    word: str
    source: Path | Floats = field(compare=False, repr=False)
    start: Seconds | None = None
    end: Seconds | None = None
    context: bool = True
    columns: Mapping[str, str] = field(default_factory=dict)
    place: str = field(default="", compare=False)
