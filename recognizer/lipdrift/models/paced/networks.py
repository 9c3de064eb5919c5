"""The parameters of a bank's paced networks.

Word w is the stochastic differential equation (in Ito's sense)

    dP = v_w dt + s_w dB'
    dX = (-rho X + xi + B_w' phi(P)) dt + Sigma^(1/2) dB

over the features X. Words differ only in their pace v and weights B. They share rho, xi and Sigma,
hence one reference measure, which is why their Girsanov likelihoods compare.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lipdrift.arrays import Floats, Ints
from lipdrift.checks import finite
from lipdrift.errors import LipdriftError
from lipdrift.models.paced.clock import Grid, lay_out
from lipdrift.models.paced.increments import Observer

LONGEST_WORD_TICKS = 10_000
MOST_TICKS = 1_000_000
"""The most that the usual lengths of all words may add up to."""
_LARGEST_PARAMETER = 1e9


class Lattice(NamedTuple):
    """The words as kernels read them.

    Attributes:
        grid: Their clocks.
        readout: (units, features) the drift that each hidden unit adds.
        energy: (cells,) half the squared length of each cell's drift.
        pause_cost: Nats a tick, on top of rest's, for a clock to wait while the lips rest.
    """

    grid: Grid
    readout: Floats
    energy: Floats
    pause_cost: float = 1.5

    @classmethod
    def create(cls, grid: Grid, readout: Floats) -> "Lattice":
        """Put (units, features) weights on a grid."""
        readout = np.ascontiguousarray(readout, np.float32)
        own = np.einsum("ij,ij->i", readout, readout)
        cross = np.einsum("ij,ij->i", readout[:-1], readout[1:])[grid.unit]
        upper, lower = grid.blend, 1 - grid.blend
        squares = lower**2 * own[grid.unit] + upper**2 * own[grid.unit + 1]
        return cls(grid, readout, squares / 2 + lower * upper * cross)


@dataclass(frozen=True, eq=False)
class PacedNetworks:
    """Every word's network, with rest and the fillers. Drifts are per tick, and whitened.

    Attributes:
        retention: (features,) 1 - rho dt.
        bias: (features,) xi dt.
        whitening: (features, features) right-multiplies an increment to give it unit noise.
        ticks: (words,) how long each word's takes were, on average.
        margin: (words,) how many of those ticks, at each end, lay outside the word.
        takes: (words,) how many takes each word was taught with.
        units: (words,) how many hidden units each word has.
        weights: (units, features) B of each word in turn, at the maximum of the posterior.
        precision: (units, 2) the diagonal of the matrix a of equation 7.19, prior included, and
            the entry right of it. It has no others, so with `weights` it is a sufficient statistic.
        background: (1 + fillers, features) the constant drift of rest and of each filler.
        offsets: (units, features) what discriminative tuning added to `weights`.
        metric: (features, features) what discriminative tuning multiplied `whitening` by.
        level: (1,) evidence added to every word alike, for each unit of a tick's weight. It gives
            back what tuning took from the words against rest and the fillers.
        search_offsets: (units + fillers, features) what tuning for the search added instead.
        search_metric: (features, features) the metric that goes with those.
        search_costs: (words,) what it added to the cost of entering each word.
    """

    retention: Floats
    bias: Floats
    whitening: Floats
    ticks: Floats
    margin: Floats
    takes: Ints
    units: Ints
    weights: Floats
    precision: Floats
    background: Floats
    offsets: Floats
    metric: Floats
    level: Floats
    search_offsets: Floats
    search_metric: Floats
    search_costs: Floats

    def __post_init__(self) -> None:
        size = len(finite("retention", self.retention, (None,)))
        words = len(finite("ticks", self.ticks, (None,)))
        units = len(finite("weights", self.weights, (None, size)))
        fillers = len(finite("background", self.background, (None, size))) - 1
        shapes = {
            "retention": (size,),
            "bias": (size,),
            "whitening": (size, size),
            "ticks": (words,),
            "margin": (words,),
            "takes": (words,),
            "units": (words,),
            "weights": (units, size),
            "precision": (units, 2),
            "background": (None, size),
            "offsets": (units, size),
            "metric": (size, size),
            "level": (1,),
            "search_offsets": (units + fillers, size),
            "search_metric": (size, size),
            "search_costs": (words,),
        }
        for name, shape in shapes.items():
            value = finite(name, getattr(self, name), shape)
            if np.abs(value).max(initial=0) > _LARGEST_PARAMETER:
                raise LipdriftError(f"the networks' {name} is too large to compute with")
            kind = np.int64 if name in ("takes", "units") else np.float32
            object.__setattr__(self, name, np.ascontiguousarray(value, kind))
        if not words or self.units.min() < 2 or self.units.sum() != units:
            raise LipdriftError("the networks' hidden units do not match their weights")
        if fillers < 1:
            raise LipdriftError("the networks lack rest or fillers")
        if not 1 <= self.ticks.min() <= self.ticks.max() <= LONGEST_WORD_TICKS:
            raise LipdriftError(f"a word must last from 1 to {LONGEST_WORD_TICKS:,} frames")
        if self.ticks.sum() > MOST_TICKS:
            raise LipdriftError(f"all words together may last at most {MOST_TICKS:,} frames")

    @property
    def count(self) -> int:
        """The number of words."""
        return len(self.ticks)

    @property
    def width(self) -> int:
        """The number of features."""
        return len(self.retention)

    @cached_property
    def lattice(self) -> Lattice:
        """The words, ready for the kernels."""
        grid = lay_out(self.ticks, self.units)
        lattice = Lattice.create(grid, (self.weights + self.offsets) @ self.metric)
        return lattice._replace(energy=lattice.energy - self.level)

    @cached_property
    def observer(self) -> Observer:
        """The shared parameters, ready for the kernels."""
        half = self.width // 2
        drifts = self.background @ self.metric
        matrices = (
            np.stack([self.retention, self.bias]),
            self.whitening.T,
            self.metric.T,
            ((self.whitening[:half] + self.whitening[half:]) @ self.metric).T,
            np.column_stack([drifts, (drifts**2).sum(axis=1) / 2]),
        )
        return Observer(*(np.ascontiguousarray(matrix, np.float32) for matrix in matrices))

    @cached_property
    def searched(self) -> Self:
        """The networks as the search sees them."""
        offsets, fillers = np.split(self.search_offsets, [len(self.weights)])
        background = np.vstack([self.background[:1], self.background[1:] + fillers])
        metric, level = self.search_metric, np.zeros(1)
        return replace(self, background=background, offsets=offsets, metric=metric, level=level)

    def tensors(self) -> dict[str, NDArray[Any]]:
        """Everything that `from_tensors` needs."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, NDArray[Any]]) -> Self:
        """Rebuild the networks from arrays that may be damaged."""
        if missing := [field.name for field in fields(cls) if field.name not in tensors]:
            raise LipdriftError(f"the networks lack {', '.join(missing)}")
        return cls(**{field.name: tensors[field.name] for field in fields(cls)})
