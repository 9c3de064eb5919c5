"""The network of equations 1.2 to 1.5.

Each unit j follows the Ito equation

    dX_j = kappa_j (-rho_j X_j + xi_j + sum_i phi(X_i) w_ij) dt + sigma_j dB_j.

The first units are observable and the rest hidden. Without its noise this is an ordinary
continuous recurrent network; with it, the network defines a distribution over paths.
"""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from lipdrift.errors import LipdriftError
from lipdrift.numeric.arrays import Floats
from lipdrift.numeric.checks import at_least, finite


@dataclass(frozen=True, eq=False)
class Activation:
    """The function phi of equation 1.3. The default is tanh(v / 2).

    Attributes:
        offset: theta_1, the lower limit.
        height: theta_2, the distance between the limits.
        steepness: theta_3; one number, or one for each unit.
        centre: The state at which phi is half way; one number, or one for each unit.
        linear: Use phi(v) = steepness (v - centre) instead of the logistic function.
    """

    offset: float = -1.0
    height: float = 2.0
    steepness: float | Floats = 1.0
    centre: float | Floats = 0.0
    linear: bool = False

    def __call__(self, states: Floats) -> Floats:
        """The outputs of units whose states are (..., units)."""
        drive: Floats = self.steepness * (states - self.centre)
        if self.linear:
            return drive
        return np.asarray(self.offset + self.height / 2 * (1 + np.tanh(drive / 2)))

    def of(self, units: slice) -> Self:
        """The activation of some of a network's units."""
        steepness, centre = np.asarray(self.steepness), np.asarray(self.centre)
        return replace(self, steepness=steepness[units], centre=centre[units])


@dataclass(frozen=True, eq=False)
class Network:
    """A diffusion network. `Network.create` builds one from fewer arguments.

    Attributes:
        observable: d, the number of observable units, which come first.
        weights: (units, units) w. Entry i, j runs from unit i to unit j.
        bias: (units,) xi.
        leak: (units,) rho.
        gain: (units,) kappa, a rate.
        dispersion: (units,) sigma.
        initial_mean: (hidden,) the mean of nu_h, the Gaussian that the hidden units start from.
        initial_spread: (hidden,) its standard deviation.
        activation: phi.
    """

    observable: int
    weights: Floats
    bias: Floats
    leak: Floats
    gain: Floats
    dispersion: Floats
    initial_mean: Floats
    initial_spread: Floats
    activation: Activation = field(default_factory=Activation)

    def __post_init__(self) -> None:
        units = len(finite("weights", self.weights, (None, None)))
        if not 1 <= self.observable <= units:
            raise LipdriftError(f"observable must be from 1 to {units}, not {self.observable}")
        self._check_field("weights", (units, units))
        for name in ("bias", "leak", "gain", "dispersion"):
            self._check_field(name, (units,))
        for name in ("initial_mean", "initial_spread"):
            self._check_field(name, (units - self.observable,))
        for name in ("leak", "gain", "dispersion", "initial_spread"):
            at_least(0, **{name: getattr(self, name).min(initial=0)})
        phi = self.activation
        offset, height = finite("the activation's limits", [phi.offset, phi.height], (2,)).tolist()
        steepness = _per_unit("steepness", phi.steepness, units)
        centre = _per_unit("centre", phi.centre, units)
        phi = Activation(offset, height, steepness, centre, bool(phi.linear))
        object.__setattr__(self, "activation", phi)

    def _check_field(self, name: str, shape: tuple[int, ...]) -> None:
        object.__setattr__(self, name, finite(name, getattr(self, name), shape))

    @classmethod
    def create(
        cls,
        observable: int,
        hidden: int = 0,
        *,
        weights: ArrayLike | None = None,
        bias: ArrayLike = 0.0,
        leak: ArrayLike = 1.0,
        gain: ArrayLike = 1.0,
        dispersion: ArrayLike = 1.0,
        initial_mean: ArrayLike = 0.0,
        initial_spread: ArrayLike = 0.0,
        activation: Activation | None = None,
    ) -> Self:
        """Build a network. One number may be given for all units, and the weights default to 0."""
        at_least(1, observable=observable)
        at_least(0, hidden=hidden)
        units = observable + hidden
        square = (units, units)
        return cls(
            observable,
            np.zeros(square) if weights is None else finite("weights", weights, square),
            _per_unit("bias", bias, units),
            _per_unit("leak", leak, units),
            _per_unit("gain", gain, units),
            _per_unit("dispersion", dispersion, units),
            _per_unit("initial_mean", initial_mean, hidden),
            _per_unit("initial_spread", initial_spread, hidden),
            activation or Activation(),
        )

    @property
    def units(self) -> int:
        """n, the number of units."""
        return len(self.bias)

    @property
    def hidden(self) -> int:
        """n - d, the number of hidden units."""
        return self.units - self.observable

    def drift(self, states: Floats) -> Floats:
        """mu of equation 1.2, at states (..., units)."""
        return self.gain * (self.bias - self.leak * states + self.activation(states) @ self.weights)

    def draw_initial(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        """(*shape, hidden) states drawn from nu_h."""
        return self.initial_mean + self.initial_spread * rng.standard_normal((*shape, self.hidden))

    def reference(self) -> Self:
        """The network without drift, whose paths are the reference measure R of section 3."""
        return replace(self, gain=np.zeros(self.units))

    def without_noise(self) -> Self:
        """The deterministic recurrent network with the same drift (equation 1.1)."""
        return replace(self, dispersion=np.zeros(self.units), initial_spread=np.zeros(self.hidden))

    def rescaled(self, origin: Floats, scale: Floats, time_unit: float = 1.0) -> Self:
        """The same process in other units: x becomes origin + scale x, and t becomes time_unit t.

        `origin` and `scale` are (observable,). The hidden units keep their scale.
        """
        origin = np.append(origin, np.zeros(self.hidden))
        scale = np.append(scale, np.ones(self.hidden))
        phi = self.activation
        return replace(
            self,
            weights=self.weights * scale,
            bias=self.bias * scale + self.leak * origin,
            gain=self.gain / time_unit,
            dispersion=self.dispersion * scale / np.sqrt(time_unit),
            activation=replace(
                phi, steepness=phi.steepness / scale, centre=origin + scale * phi.centre
            ),
        )


def _per_unit(name: str, values: ArrayLike, count: int) -> Floats:
    array = finite(name, values)
    return np.full(count, array) if array.ndim == 0 else finite(name, array, (count,))
