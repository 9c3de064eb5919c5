"""Timing rivals in turns, so that a busy machine slows them alike."""

import time
from collections.abc import Callable, Mapping

import numpy as np
from threadpoolctl import threadpool_limits

from lipdrift.numeric.arrays import Floats, Seconds

_LEAST_TURN: Seconds = 0.05


def cpu_seconds(work: Callable[[], object]) -> Seconds:
    """The CPU time of one call. A short one is repeated, and the mean taken."""
    start, calls = time.process_time(), 0
    while (spent := time.process_time() - start) < _LEAST_TURN:
        work()
        calls += 1
    return spent / calls


def in_turns(rivals: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, Floats]:
    """(rounds,) CPU seconds on one thread for each rival, after a round that warms them up."""
    with threadpool_limits(1):
        table = [[cpu_seconds(work) for work in rivals.values()] for _ in range(1 + rounds)]
    return dict(zip(rivals, np.transpose(table[1:]), strict=True))


def spread(ratios: Floats, digits: int) -> str:
    """The median of some ratios, and their range."""
    low, middle, high = (f"{ratio:.{digits}f}" for ratio in np.quantile(ratios, [0, 0.5, 1]))
    return f"{middle} ({low}-{high})"
