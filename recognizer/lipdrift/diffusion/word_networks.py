"""The paper's lipreader (section 9.3): one network for each word.

Every network has kappa = 1, rho = 0, sigma = 1, phi(v) = tanh(v / 2) and hidden units that start
at 1. They share a reference measure, so their Girsanov log-likelihoods compare, and the word is
the one with the largest sum of score and log prior.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from lipdrift.diffusion.kernels import Draws
from lipdrift.diffusion.network import Network
from lipdrift.diffusion.sampling import force, start_particles
from lipdrift.diffusion.series import Steps
from lipdrift.diffusion.simulation import simulate
from lipdrift.errors import LipdriftError
from lipdrift.numeric.arrays import Floats
from lipdrift.numeric.checks import at_least, finite

MOST_SAMPLES = 100_000
_BLOCK_FRAMES = 256  # bounds the memory that the noise of a long take needs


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
        resample_below: Resample when the effective sample size falls under this share of
            `samples`. 0, as in the paper, is never.
        seed: Fixes the hidden noise. All words get the same, which steadies their differences.
    """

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
    def standardised(self) -> list[Network]:
        """Each word's network, in the units in which sigma = 1."""
        return [word_network(self.width, *own) for own in zip(self.weights, self.bias, strict=True)]

    def network(self, word: int) -> Network:
        """One word's network, in the features' own units and in seconds."""
        if not 0 <= word < self.count:
            raise LipdriftError(f"word must be from 0 to {self.count - 1}, not {word}")
        return self.standardised[word].rescaled(self.origin, self.scale, self.time_unit)

    def scorer(self, rate: float) -> "PaperScorer":
        """Start to score a take that arrives piece by piece, at `rate` frames a second."""
        return PaperScorer(self, rate)

    def score(self, features: Floats, rate: float) -> Floats:
        """(words,) the log of the estimate 5.10 for a (frames, width) take."""
        scorer = self.scorer(rate)
        scorer.push(features)
        return scorer.scores()

    def simulate(
        self, word: int, first: Floats, frames: int, rate: float, rng: np.random.Generator
    ) -> Floats:
        """(frames, width) features drawn from a word's network, starting at `first`."""
        times = np.arange(frames) * frame_duration(rate)
        return np.asarray(simulate(self.network(word), first, times, rng)[0, :, : self.width])

    def tensors(self) -> dict[str, NDArray[Any]]:
        """Everything that `from_tensors` needs."""
        return {field.name: np.atleast_1d(getattr(self, field.name)) for field in fields(self)}

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, NDArray[Any]]) -> Self:
        """Rebuild the networks from arrays that may be damaged."""
        if missing := [field.name for field in fields(cls) if field.name not in tensors]:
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


class PaperScorer:
    """Every word's score for a growing take. Its division into pieces changes only rounding."""

    def __init__(self, networks: PaperNetworks, rate: float) -> None:
        self._networks = networks
        self._duration = frame_duration(rate) / networks.time_unit
        # Two generators, so that neither's place depends on the sizes of the pieces.
        self._noise, self._offsets = np.random.default_rng(networks.seed).spawn(2)
        rng = np.random.default_rng(networks.seed)  # the hidden units' start has no spread
        self._particles = [
            start_particles(network, 1, networks.samples, rng) for network in networks.standardised
        ]
        self._last: Floats = np.empty((0, networks.width))

    def push(self, features: Floats) -> None:
        """Add (frames, width) features."""
        networks = self._networks
        fresh = finite("the features", features, (None, networks.width))
        values = np.concatenate([self._last, (fresh - networks.origin) / networks.scale])
        for first in range(0, len(values) - 1, _BLOCK_FRAMES):
            block = values[first : first + _BLOCK_FRAMES + 1]
            count = len(block) - 1
            durations = np.full(count, self._duration)
            steps = Steps(block[:-1], np.diff(block, axis=0), durations, np.array([0, count]))
            noise = self._noise.standard_normal((count, networks.samples, networks.hidden))
            draws = Draws(noise, self._offsets.random(count), float(networks.resample_below))
            for network, particles in zip(networks.standardised, self._particles, strict=True):
                force(network, steps, particles, draws)
        self._last = values[-1:]

    def scores(self) -> Floats:
        """(words,) the scores so far, which are 0 until there are two frames."""
        return np.concatenate([particles.log_likelihood for particles in self._particles])


def frame_duration(rate: float) -> float:
    """The seconds between frames."""
    if not 0 < rate < np.inf:
        raise LipdriftError(f"the frame rate must be above 0, not {rate}")
    return 1 / rate
