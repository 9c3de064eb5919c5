"""The settings of a fit. The defaults were chosen on training rows, and serve every task."""

from dataclasses import dataclass
from typing import Literal

from lipdrift.arrays import Seconds


@dataclass(frozen=True)
class Recipe:
    """How to fit one bank. The benchmark's ablation varies these; users need not.

    Attributes:
        model: The kind of network.
        features: For face video, whether to use the grey levels across the contour too.
        symmetric: Keep only what a mirror leaves unchanged.
        memory: The time constant of the running mean of face video.
        lead_in: How long the running mean is taken to have seen the usual face.
        margin: The ticks added at each end of a labelled span.
        retention: Multiplies the least-squares value of 1 - rho dt.
        prior: How many ticks the pooled network is worth at each hidden unit.
        shared_prior: How many more it is worth within a part that phrases share.
        shrinkage: How far Sigma is drawn toward its diagonal.
        ridge: The share of each block's mean variance that is added to that diagonal.
        iterations: The most iterations of EM.
        tuning_steps: The most iterations of discriminative tuning.
        search_steps: The same, of tuning for the search.
        hidden: The paper's model: hidden units.
        samples: The paper's model: hidden paths for each take.
        alpha: The paper's model: the precision of the prior.
        seed: Fixes every random choice.
    """

    model: Literal["paced", "paper"] = "paced"
    features: Literal["contour+intensity", "contour"] = "contour+intensity"
    symmetric: bool = True
    memory: Seconds = 2.0
    lead_in: Seconds = 0.5
    margin: int = 1
    retention: float = 1.0
    prior: float = 1.5
    shared_prior: float = 20.0
    shrinkage: float = 0.3
    ridge: float = 0.2
    iterations: int = 5
    tuning_steps: int = 15
    search_steps: int = 30
    hidden: int = 4
    samples: int = 20
    alpha: float = 0.01
    seed: int = 0
