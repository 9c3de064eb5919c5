"""The paper's lipreader (section 9.3) as the model of a bank: one network for each word.

Every network has kappa = 1, rho = 0, sigma = 1, phi(v) = tanh(v / 2) and hidden units that start
at 1. They share a reference measure, so their Girsanov log-likelihoods can be compared.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from lipdrift.diffusion import Network, Series, simulate
from lipdrift.diffusion.kernels import Draws
from lipdrift.diffusion.sampling import force, start_particles
from lipdrift.diffusion.series import blocks_of_steps
from lipdrift.errors import LipdriftError
from lipdrift.models.protocol import (
    LONGEST_WORD_TICKS,
    Evidence,
    Extent,
    ModelName,
    played_backwards,
)
from lipdrift.numeric.arrays import Floats, Seconds
from lipdrift.numeric.checks import at_least, finite

MOST_SAMPLES = 100_000  # a limit on memory, set by hand far above the default of 20
_DRAWN_TAKE: Seconds = 0.5  # a usual word's length, since the networks do not model duration
_USUAL_SHARE = 0.1  # of a perfect score, on GRID; it gives the cues the size of the paced ones


def word_network(width: int, weights: Floats, bias: Floats) -> Network:
    """A network with the fixed parameters of section 9.3.3."""
    hidden = len(bias) - width
    return Network.create(width, hidden, weights=weights, bias=bias, leak=0.0, initial_mean=1.0)


@dataclass(frozen=True, eq=False)
class PaperNetworks:
    """The networks of a vocabulary, with the change of units that makes sigma = 1 fit the data.

    Attributes:
        weights: (words, units, units) w of each word.
        bias: (words, units) xi of each word.
        origin: (width,) a network sees (features - origin) / scale.
        scale: (width,).
        time_unit: The seconds in one unit of the networks' time.
        samples: m, the number of hidden paths behind a score.
        resample_below: As for `sample_hidden`. Training leaves it at 0, as the paper does.
        seed: Fixes the hidden noise. All words get the same, which steadies their differences.
    """

    model: ClassVar[ModelName] = "paper"
    cues: ClassVar[tuple[str, ...]] = ("explained", "over_reversed")
    longest_take: ClassVar[float] = LONGEST_WORD_TICKS

    weights: Floats
    bias: Floats
    origin: Floats
    scale: Floats
    time_unit: float = 1.0
    samples: int = 20
    resample_below: float = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        words, units = finite("bias", self.bias, (None, None)).shape
        width = len(finite("origin", self.origin, (None,)))
        shapes = {
            "weights": (words, units, units),
            "bias": (words, units),
            "origin": (width,),
            "scale": (width,),
        }
        for name, shape in shapes.items():
            object.__setattr__(self, name, finite(name, getattr(self, name), shape))
        at_least(1, words=words, width=width, samples=self.samples)
        at_least(0, hidden=units - width, seed=self.seed, resample_below=self.resample_below)
        if not (self.scale > 0).all() or not 0 < self.time_unit < np.inf:
            raise LipdriftError("scale and time_unit must be above 0")
        if self.samples > MOST_SAMPLES or self.resample_below > 1:
            raise LipdriftError(f"samples may be at most {MOST_SAMPLES}, and resample_below 1")

    @property
    def count(self) -> int:
        """The number of words."""
        return len(self.bias)

    @property
    def width(self) -> int:
        """The number of features in a frame, and of observable units."""
        return len(self.origin)

    @property
    def hidden(self) -> int:
        """The number of hidden units in each network."""
        return int(self.bias.shape[1]) - self.width

    @cached_property
    def _standardised(self) -> list[Network]:
        """Each word's network, in the units in which sigma = 1."""
        return [word_network(self.width, *own) for own in zip(self.weights, self.bias, strict=True)]

    def network(self, word: int) -> Network:
        """One word's network, in the features' own units and in seconds."""
        return self._standardised[word].rescaled(self.origin, self.scale, self.time_unit)

    def score(self, features: Floats, rate: float) -> Floats:
        """(words,) the log of the estimate 5.10 for (ticks, width) features, `rate` a second."""
        values = (finite("the features", features, (None, self.width)) - self.origin) / self.scale
        rng = np.random.default_rng(self.seed)
        for_noise, for_offsets = rng.spawn(2)
        swarms = [start_particles(network, 1, self.samples, rng) for network in self._standardised]
        for steps in blocks_of_steps(Series(values, 1 / rate / self.time_unit)):
            noise = for_noise.standard_normal((len(steps), self.samples, self.hidden))
            draws = Draws(noise, for_offsets.random(len(steps)), float(self.resample_below))
            for network, particles in zip(self._standardised, swarms, strict=True):
                force(network, steps, particles, draws)
        return np.concatenate([particles.log_likelihood for particles in swarms])

    def take_scorer(self, rate: float, extent: Extent) -> "PaperTakeScorer":
        """Start to score a take. There is no model of rest, so the word always fills the take."""
        return PaperTakeScorer(self, rate)

    def draw(self, word: int, rate: float, rng: np.random.Generator) -> Floats:
        """(ticks, width / 2) the components of one run of a word's network."""
        times = np.arange(max(round(_DRAWN_TAKE * rate), 2)) / rate
        run = simulate(self.network(word), np.zeros(self.width), times, rng)[0]
        return np.asarray(run[:, : self.width // 2])

    def word_facts(self, rate: float) -> dict[str, list[float]]:
        """Each word's hidden units."""
        return {"Hidden units": [self.hidden] * self.count}

    def description(self) -> dict[str, Any]:
        """Empty, because the settings are stored as tensors."""
        return {}

    def tensors(self) -> dict[str, NDArray[Any]]:
        """Every field as an array."""
        return {each.name: np.atleast_1d(getattr(self, each.name)) for each in fields(self)}

    @classmethod
    def from_tensors(
        cls, tensors: Mapping[str, NDArray[Any]], description: Mapping[str, Any] | None = None
    ) -> Self:
        """Rebuild the networks from arrays that may be damaged."""
        if missing := [each.name for each in fields(cls) if each.name not in tensors]:
            raise LipdriftError(f"the paper's networks lack {', '.join(missing)}")

        def number(name: str) -> Any:
            finite(name, tensors[name], (1,))
            return tensors[name].item()

        return cls(
            tensors["weights"],
            tensors["bias"],
            tensors["origin"],
            tensors["scale"],
            float(number("time_unit")),
            int(number("samples")),
            float(number("resample_below")),
            int(number("seed")),
        )


@dataclass
class PaperTakeScorer:
    """Collects the features of a take, and scores them whole when it is asked for evidence."""

    networks: PaperNetworks
    rate: float
    pieces: list[Floats] = field(default_factory=list)

    def push(self, features: Floats) -> None:
        """Add n ticks, given as n + 1 rows: the first is the tick before them."""
        self.pieces.append(features[1:] if self.pieces else features)

    def evidence(self) -> Evidence:
        """The evidence of the ticks so far.

        A large movement gives every network a large score. So each cue is a share of the score of
        a network that would predict every increment exactly.
        """
        networks, features = self.networks, np.concatenate(self.pieces)
        scores = networks.score(features, self.rate)
        backwards = networks.score(played_backwards(features), self.rate)
        squares = ((np.diff(features, axis=0) / networks.scale) ** 2).sum()
        perfect = squares * self.rate * networks.time_unit / 2 + 1e-9
        shares = scores.max() / perfect, (scores.max() - backwards.max()) / perfect
        cues = [math.asinh(share / _USUAL_SHARE) for share in shares]
        return Evidence(scores, dict(zip(networks.cues, cues, strict=True)), 0, len(features) - 1)
