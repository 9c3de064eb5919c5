"""The parameters of a bank's paced networks.

Word w is the stochastic differential equation (in Ito's sense)

    dP = v_w dt + s_w dB'
    dX = (-rho X + xi + B_w' phi(P)) dt + Sigma^(1/2) dB

over the features X. Words differ only in their pace v and weights B. They share rho, xi and Sigma,
hence one reference measure, which is why their Girsanov likelihoods compare.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from lipdrift.errors import LipdriftError
from lipdrift.models.graph import StateTable
from lipdrift.models.paced.clock import Grid, lay_out
from lipdrift.models.paced.evidence import CUES, CompiledNetworks, CompiledPaths, PacedTakeScorer
from lipdrift.models.paced.increments import Observer
from lipdrift.models.paced.parameters import (
    Dynamics,
    MeanPaths,
    SearchTuning,
    Tuning,
    Words,
    checked,
)
from lipdrift.models.paced.settings import PacedSettings
from lipdrift.models.protocol import LONGEST_WORD_TICKS, Extent, ModelName
from lipdrift.numeric.arithmetic import transposed
from lipdrift.numeric.arrays import Floats

MOST_TICKS = 1_000_000
"""The most that the usual lengths of all words may add up to."""
_SLOWEST_TAKE = 3.0  # times the usual length of the longest word; set by hand
_DRAWN_NOISE = 0.25  # of the fitted noise, much of which is the difference between takes
_PARTS: dict[str, tuple[Any, str]] = {  # each part's class, and the prefix of its tensors' names
    "dynamics": (Dynamics, ""),
    "words": (Words, ""),
    "tuning": (Tuning, ""),
    "search_tuning": (SearchTuning, "search_"),
    "mean_paths": (MeanPaths, "path_"),
}


@dataclass(frozen=True, eq=False)
class PacedNetworks:
    """Every word's network, with rest and the fillers. Drifts are per tick, and whitened.

    Attributes:
        dynamics: What all networks share.
        words: What EM found for each word.
        background: (1 + fillers, features) the constant drift of rest and of each filler.
        tuning: What discriminative tuning changed for scoring a take.
        search_tuning: What it changed, instead, for the search.
        settings: How all of those are read.
        mean_paths: What one cue compares a take with. Banks of format 1 have none.
    """

    model: ClassVar[ModelName] = "paced"

    dynamics: Dynamics
    words: Words
    background: Floats
    tuning: Tuning
    search_tuning: SearchTuning
    settings: PacedSettings = field(default_factory=PacedSettings)
    mean_paths: MeanPaths | None = None

    def __post_init__(self) -> None:
        tensors = checked(self.tensors())
        for name, part in _parts(tensors).items():
            object.__setattr__(self, name, part)
        if not 1 <= self.words.ticks.min() <= self.words.ticks.max() <= LONGEST_WORD_TICKS:
            raise LipdriftError(f"a word must last from 1 to {LONGEST_WORD_TICKS:,} frames")
        if self.words.ticks.sum() > MOST_TICKS:
            raise LipdriftError(f"all words together may last at most {MOST_TICKS:,} frames")

    @classmethod
    def untuned(
        cls, dynamics: Dynamics, words: Words, background: Floats, settings: PacedSettings
    ) -> Self:
        """The networks as EM leaves them."""
        units, width = words.weights.shape
        tuning = Tuning(np.zeros((units, width)), np.eye(width), np.zeros(1))
        offsets = np.zeros((units + len(background) - 1, width))
        search = SearchTuning(offsets, np.eye(width), np.zeros(len(words.ticks)))
        return cls(dynamics, words, background, tuning, search, settings)

    @property
    def cues(self) -> tuple[str, ...]:
        """The names of the cues in its evidence. The last needs mean paths."""
        return CUES if self.mean_paths else CUES[:-1]

    @property
    def count(self) -> int:
        """The number of words."""
        return len(self.words.ticks)

    @property
    def width(self) -> int:
        """The number of features."""
        return len(self.dynamics.retention)

    @cached_property
    def longest_take(self) -> float:
        """How many ticks a take of one of its words may need."""
        return _SLOWEST_TAKE * float(self.words.ticks.max())

    @cached_property
    def grid(self) -> Grid:
        """The words' clocks."""
        return lay_out(self.words.ticks, self.words.units, self.settings)

    @cached_property
    def scoring(self) -> CompiledNetworks:
        """The networks as they score a take."""
        offsets, metric, level = self.tuning
        readout = (self.words.weights + offsets) @ metric
        table = self.grid.state_table(readout, self.grid.energy(readout) - level)
        return CompiledNetworks(self._observer(self.background, metric), table)

    @property
    def search_background(self) -> Floats:
        """The background, with the offsets of the search's fillers."""
        offsets = self.search_tuning.offsets[len(self.words.weights) :]
        return np.vstack([self.background[:1], self.background[1:] + offsets])

    @cached_property
    def searching(self) -> CompiledNetworks:
        """The networks as they were tuned for the search."""
        (offsets, metric, _), weights = self.search_tuning, self.words.weights
        table = self.grid.state_table((weights + offsets[: len(weights)]) @ metric)
        return CompiledNetworks(self._observer(self.search_background, metric), table)

    @cached_property
    def chained(self) -> StateTable:
        """The search's table, for words that follow one another."""
        grid = self.grid.chained(self.words.ticks, self.words.margin, self.settings)
        return grid.state_table(self.searching.table.readout)

    @cached_property
    def compiled_paths(self) -> CompiledPaths | None:
        """The mean paths, as networks on the same clocks."""
        paths = self.mean_paths
        return paths and CompiledPaths(self.grid.state_table(paths.levels), paths.reading)

    def take_scorer(self, rate: float, extent: Extent) -> PacedTakeScorer:
        """Start to score a take."""
        compiled = self.scoring, self.searching, self.compiled_paths
        return PacedTakeScorer(*compiled, self.settings, extent)

    def draw(self, word: int, rate: float, rng: np.random.Generator) -> Floats:
        """(ticks, width / 2) the components of one run of a word's network."""
        (retention, bias, whitening), half = self.dynamics, self.width // 2
        # A mean over many takes is blurred, and tuning for the search restores what marks the word.
        weights = self.words.weights + self.search_tuning.offsets[: len(self.words.weights)]
        drifts, steps = self.grid.read(weights)[self.grid.cells(word)], self.settings.steps
        # The networks treat a component and its delta as two units, but one fixes the other. Each
        # tick takes the components that come nearest to the drawn increment of both.
        nearest = np.linalg.pinv(self.dynamics.delta_whitening)
        features, path, cell = np.zeros(self.width), [], 0
        while cell < len(drifts) + self.settings.cells_per_tick / 2:
            noise = _DRAWN_NOISE * rng.standard_normal(self.width)
            expected = retention * features + bias
            expected[half:] += features[:half]
            drift = drifts[min(cell, len(drifts) - 1)]
            components = (drift + noise + expected @ whitening) @ nearest
            features = np.concatenate([components, components - features[:half]])
            path.append(components)
            cell += int(rng.choice(len(steps), p=steps))
        return np.array(path)

    def word_facts(self, rate: float) -> dict[str, list[float]]:
        """Each word's takes, usual length and hidden units."""
        seconds = (self.words.ticks - 2 * self.words.margin).astype(np.float64) / rate
        facts = {"Takes": self.words.takes, "Seconds": seconds, "Hidden units": self.words.units}
        return {heading: values.round(2).tolist() for heading, values in facts.items()}

    def description(self) -> dict[str, Any]:
        """The settings, as JSON holds them."""
        return {"paced": asdict(self.settings) | {"steps": list(self.settings.steps)}}

    def tensors(self) -> dict[str, NDArray[Any]]:
        """Every array, by name."""
        return {"background": self.background} | {
            prefix + name: value
            for part, (_, prefix) in _PARTS.items()
            if getattr(self, part)
            for name, value in getattr(self, part)._asdict().items()
        }

    @classmethod
    def from_tensors(
        cls, tensors: Mapping[str, NDArray[Any]], description: Mapping[str, Any]
    ) -> Self:
        """Rebuild the networks from what may be damaged."""
        return cls(**_parts(checked(tensors)), settings=PacedSettings(**description["paced"]))

    def _observer(self, background: Floats, metric: Floats) -> Observer:
        retention, bias, whitening = self.dynamics
        drifts = background @ metric
        return Observer(
            np.stack([retention, bias]),
            transposed(whitening),
            transposed(metric),
            transposed(self.dynamics.delta_whitening @ metric),
            transposed(drifts.T),
            (drifts**2).sum(axis=1) / 2,
            self.settings.temper,
            self.settings.tail,
        )


def _parts(tensors: Mapping[str, NDArray[Any]]) -> dict[str, Any]:
    return {"background": tensors["background"]} | {
        name: part(*(tensors[prefix + own] for own in part._fields))
        for name, (part, prefix) in _PARTS.items()
        if prefix + part._fields[0] in tensors
    }
