"""What sections 9.1 and 9.2 share: a network of one observable and one hidden unit, and its recipe.

The paper gives neither rho, the step nor the initial state. With rho = 1 and a start at 0, the
networks of its Tables 1 and 2 behave as its figures show. With rho = 0 they diverge.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lipdrift.diffusion import Activation, Network, Series
from lipdrift_training.diffusion import Fit, monte_carlo_em

STEP = 0.05
UNTRAINED = Network.create(1, 1, dispersion=0.2, activation=Activation(steepness=7.0))


def train_as_printed(start: Network, series: Sequence[Series], rng: np.random.Generator) -> Fit:
    """The paper's recipe: 60 iterations of 10 samples, which update each parameter in turn."""
    return monte_carlo_em(
        start,
        series,
        rng,
        learn=("weights", "bias", "gain", "hidden_gain"),
        samples=10,
        jointly=False,
    )


def describe_fit(fit: Fit) -> dict[str, Any]:
    """For a report: the parameters that Tables 1 and 2 list, and how training went."""
    learned = {name: getattr(fit.network, name).tolist() for name in ("weights", "bias", "gain")}
    return {
        "network": learned,
        "objective": fit.objective.tolist(),
        "effective_size": fit.effective_size.tolist(),
    }
