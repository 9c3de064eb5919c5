"""Observed paths, and their time steps, over which every integral is a sum."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from lipdrift.errors import LipdriftError
from lipdrift.numeric.arrays import Floats, Ints
from lipdrift.numeric.checks import finite

_BLOCK_STEPS = 256  # set by hand; it bounds the memory that sampling a long series takes


@dataclass(frozen=True, eq=False, init=False)
class Series:
    """One path, sampled at times that need not be evenly spaced.

    Attributes:
        values: (frames, channels).
        times: (frames,) strictly rising.
    """

    values: Floats
    times: Floats

    def __init__(self, values: ArrayLike, times: ArrayLike = 1.0) -> None:
        """`values` may be (frames,) for one channel, and `times` one number for an even step."""
        matrix = finite("the series", values)
        if matrix.ndim not in (1, 2) or not matrix.size:
            raise LipdriftError(f"a series must be (frames, channels), not {matrix.shape}")
        clock = finite("the times", times)
        clock = rising(clock if clock.ndim else clock * np.arange(len(matrix)))
        if len(clock) != len(matrix):
            raise LipdriftError(f"the series has {len(matrix)} frames but {len(clock)} times")
        object.__setattr__(self, "values", matrix.reshape(len(matrix), -1))
        object.__setattr__(self, "times", clock)


def rising(times: ArrayLike) -> Floats:
    """`times` as an array, which must hold at least one time and rise strictly."""
    clock = finite("the times", times, (None,))
    if not len(clock):
        raise LipdriftError("at least one time is needed")
    if (stalled := np.diff(clock) <= 0).any():
        raise LipdriftError(f"times must rise strictly, and row {stalled.argmax() + 1} does not")
    return clock


def gather(series: Series | Sequence[Series], channels: int | None = None) -> list[Series]:
    """One or several series as a list. All must have `channels`, or as many as the first."""
    paths = [series] if isinstance(series, Series) else list(series)
    if not paths or not all(isinstance(path, Series) for path in paths):
        raise LipdriftError("expected one Series(values, times) or a list of them")
    channels = channels or paths[0].values.shape[1]
    for index, path in enumerate(paths):
        if path.values.shape[1] != channels:
            raise LipdriftError(
                f"series {index} has {path.values.shape[1]} channels, but {channels} are expected"
            )
    return paths


@dataclass(frozen=True, eq=False)
class Steps:
    """The steps of some paths, end to end. An Ito sum (9.2) takes the drift where each begins.

    Attributes:
        before: (steps, channels) x(t_k).
        change: (steps, channels) x(t_k+1) - x(t_k).
        duration: (steps,) t_k+1 - t_k.
        bounds: (paths + 1,) path p owns the steps from bounds[p] up to bounds[p + 1].
    """

    before: Floats
    change: Floats
    duration: Floats
    bounds: Ints

    @classmethod
    def of(cls, series: Series | Sequence[Series], channels: int) -> Self:
        """Cut up paths, which must each have `channels`."""
        paths = gather(series, channels)
        return cls(
            np.concatenate([path.values[:-1] for path in paths]),
            np.concatenate([np.diff(path.values, axis=0) for path in paths]),
            np.concatenate([np.diff(path.times) for path in paths]),
            np.cumsum([0] + [len(path.times) - 1 for path in paths]),
        )

    def __len__(self) -> int:
        return len(self.duration)

    @property
    def paths(self) -> int:
        """The number of paths."""
        return len(self.bounds) - 1

    @property
    def owner(self) -> Ints:
        """(steps,) the path of each step."""
        return np.repeat(np.arange(self.paths), np.diff(self.bounds))

    def sum_by_path(self, terms: Floats) -> Floats:
        """Add (steps, ...) terms up into (paths, ...)."""
        totals = np.zeros((self.paths, *terms.shape[1:]))
        np.add.at(totals, self.owner, terms)
        return totals


def blocks_of_steps(series: Series) -> Iterator[Steps]:
    """The steps of one series, a few hundred at a time."""
    values, times = series.values, series.times
    for first in range(0, len(times) - 1, _BLOCK_STEPS):
        rows = slice(first, first + _BLOCK_STEPS + 1)
        durations, changes = np.diff(times[rows]), np.diff(values[rows], axis=0)
        yield Steps(values[rows][:-1], changes, durations, np.array([0, len(durations)]))
