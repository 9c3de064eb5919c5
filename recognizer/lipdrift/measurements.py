"""What is read off a frame, before any bank is involved.

There are three kinds of measurements:

- `lips`: 40 contour points as x, y pairs (20 outer, then 20 inner, each ring from the image-left
  corner along the upper lip; y points down), then 9 grey levels for each point, along the
  contour's normal from inside to outside.
- `mouth`: for video that shows the mouth alone, the `lips` measurements, the share of the picture's
  width that the mouth spans, and the whole picture as a square grey patch, row by row. An untracked
  mouth has the patch only.
- `vector`: the user's own features, of any width.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self, TypeAlias

import numpy as np

from lipdrift.errors import LipdriftError
from lipdrift.language.words import listed
from lipdrift.numeric.arrays import Bools, Floats, Seconds

Kind: TypeAlias = Literal["lips", "mouth", "vector"]

RING_POINTS = 20
CONTOUR_POINTS = 2 * RING_POINTS
CONTOUR_WIDTH = 2 * CONTOUR_POINTS
PROFILE_LEVELS = 9
LIPS_WIDTH = CONTOUR_WIDTH + CONTOUR_POINTS * PROFILE_LEVELS
PATCH_SIDE = 32
MOUTH_WIDTH = PATCH_SIDE * PATCH_SIDE
TRACKED_MOUTH_WIDTH = LIPS_WIDTH + 1 + MOUTH_WIDTH
WIDTHS: dict[Kind, tuple[int, ...]] = {
    "lips": (LIPS_WIDTH,),
    "mouth": (TRACKED_MOUTH_WIDTH, MOUTH_WIDTH),
}
"""How many values a frame of each kind may have. A `vector` may have any number."""
DEFAULT_FPS = 30.0  # that of most webcams
LONGEST_GAP: Seconds = 0.5
"""Missing frames are bridged up to this long. It is set by hand, to about one short word."""

_COARSEST_ROUNDING = 1e-3  # of a column's range: far below the noise of any measurement


class Frame(NamedTuple):
    """The measurements of one instant. `values` is None where no face was seen."""

    time: Seconds
    values: Floats | None


@dataclass(frozen=True, eq=False)
class Measurements:
    """A whole recording, measured.

    Attributes:
        kind: What the values mean.
        times: (frames,) float64 seconds, strictly rising.
        values: (frames, width) in the type that `compact` gives; zeros where no face was seen.
        seen: (frames,) whether a face was seen.
        columns: The distinct names of the values, if they came from a table with a header.
        timed: False if the input had no times and no rate was given, so `DEFAULT_FPS` stands in.
    """

    kind: Kind
    times: Floats
    values: Floats
    seen: Bools
    columns: tuple[str, ...] = ()
    timed: bool = True

    @classmethod
    def from_matrix(cls, values: Floats, fps: float | None = None, kind: Kind = "vector") -> Self:
        """Evenly spaced frames, from a (frames, width) matrix."""
        rate = DEFAULT_FPS if fps is None else fps
        check_fps(rate)
        count = len(values)
        values = compact(values) if kind == "vector" else np.asarray(values, np.float32)
        return cls(kind, np.arange(count) / rate, values, np.ones(count, bool), (), fps is not None)

    @classmethod
    def from_frames(cls, kind: Kind, frames: Iterable[Frame]) -> Self:
        """Collect a stream of frames, of which at least one must show a face."""
        collected = list(frames)
        rows = [frame.values for frame in collected if frame.values is not None]
        if not rows:
            raise LipdriftError("no face was found in any frame")
        seen = np.array([frame.values is not None for frame in collected])
        values = np.zeros((len(collected), len(rows[0])), np.float32)
        values[seen] = rows
        return cls(kind, np.array([frame.time for frame in collected], np.float64), values, seen)

    @property
    def width(self) -> int:
        """The number of values in a frame."""
        return int(self.values.shape[1])

    def __len__(self) -> int:
        return len(self.times)

    def __iter__(self) -> Iterator[Frame]:
        for time, values, seen in zip(self.times.tolist(), self.values, self.seen, strict=True):
            yield Frame(time, values if seen else None)

    def between(self, start: Seconds, end: Seconds) -> Self:
        """The frames with start <= time < end, at their original times."""
        rows = slice(*np.searchsorted(self.times, [start, end]))
        return replace(self, times=self.times[rows], values=self.values[rows], seen=self.seen[rows])

    def timed_at(self, rate: float) -> Self:
        """These measurements at a bank's rate, unless they have times of their own."""
        if self.timed:
            return self
        return replace(self, times=self.times * DEFAULT_FPS / rate, timed=True)

    def in_order_of(self, columns: Sequence[str]) -> Self:
        """These measurements with a bank's columns, in its order. Others are left out.

        Where either side has no names, or the order is right already, this is the same object.

        Raises:
            LipdriftError: One of `columns` is missing.
        """
        wanted = tuple(columns)
        if not wanted or not self.columns or wanted == self.columns:
            return self
        # Case counts only where it must: OpenFace has both x_48 and X_48.
        cased = any(len(set(map(str.lower, some))) < len(some) for some in (wanted, self.columns))
        key = str if cased else str.lower
        places = {key(name): place for place, name in enumerate(self.columns)}
        if missing := [name for name in wanted if key(name) not in places]:
            raise LipdriftError(
                f"no column is named {listed(missing)}: the table has {listed(self.columns)}, "
                f"and the bank reads {listed(wanted)}"
            )
        order = [places[key(name)] for name in wanted]
        return replace(self, values=self.values.take(order, axis=1), columns=wanted)


def compact(values: Floats) -> Floats:
    """(frames, width) as float32, unless that would blur a small signal on a large offset.

    Then they stay float64. NaN is passed over.
    """
    values = np.asarray(values)
    with np.errstate(over="ignore", invalid="ignore"):
        single = np.asarray(values, np.float32)
        if single is values or not values.size:
            return single
        values = np.asarray(values, np.float64)
        ranges = np.fmax.reduce(values) - np.fmin.reduce(values)
        blurred = (np.fmax.reduce(np.abs(values - single)) > _COARSEST_ROUNDING * ranges) & (
            ranges > 1e-14 * np.fmax.reduce(np.abs(values))  # less is the rounding of a constant
        )
    return values if blurred.any() else single


def check_measurements(value: object, argument: str) -> None:
    """Refuse a bare array, or an argument in the wrong place, where a recording is needed."""
    if not isinstance(value, Measurements):
        raise LipdriftError(
            f"{argument} must be Measurements, not {type(value).__name__}; "
            "Measurements.from_matrix(values, fps) makes them from an array"
        )


def check_fps(fps: float) -> None:
    """Refuse a rate that cannot time frames."""
    if not 1e-6 <= fps <= 1e9:
        raise LipdriftError(f"--fps must be a positive number of frames a second, not {fps:g}")


def narrowed(values: Floats, kind: str, width: int) -> Floats:
    """A frame or (frames, width) matrix, as a reader of that kind and width takes it.

    A reader of untracked mouths gets a tracked mouth's patch alone. Any other gets `values`.
    """
    untracked = (kind, width) == ("mouth", MOUTH_WIDTH)
    if untracked and np.shape(values)[-1:] == (TRACKED_MOUTH_WIDTH,):
        return np.ascontiguousarray(np.asarray(values)[..., -MOUTH_WIDTH:])
    return values


def check_readable(kind: str, width: int, bank_kind: str, bank_width: int) -> None:
    """Refuse measurements that a bank was not made for. A plain matrix needs only the width."""
    given = narrowed(np.empty(width), bank_kind, bank_width)
    if len(given) != bank_width or kind not in (bank_kind, "vector"):
        raise LipdriftError(
            f"the bank reads {bank_width} {bank_kind} measurements a frame, "
            f"but this input has {width} of kind {kind}"
        )
