"""The settings of a fit. The defaults were chosen on training rows, and serve every task."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from lipdrift.features.kinds import Features
from lipdrift.measurements import Kind
from lipdrift.models.paced.settings import PacedSettings
from lipdrift.models.protocol import ModelName
from lipdrift.numeric.arrays import Seconds


@dataclass(frozen=True)
class Recipe:
    """How to fit one bank. The benchmark's ablation varies these; users need not.

    Attributes:
        model: The kind of network.
        features: What to read of a face.
        lip_outputs: How many of the lip model's outputs are used, if `features` names it.
        symmetric: Keep only what a mirror leaves unchanged.
        memory: The time constant of the running mean; 0 for none.
        lead_in: How long the running mean is taken to have seen the usual face.
        crop: Learn a take that has no span without the rest around its word.
        margins: The ticks added at each end of a labelled span, with few takes and with many.
        retention: Multiplies the least-squares value of 1 - rho dt.
        other_retentions: Values of it that cross-validation may prefer.
        prior: How many ticks the pooled network is worth at each hidden unit.
        shared_prior: How many more it is worth within a part that phrases share.
        shrinkage: How far Sigma is drawn toward its diagonal.
        ridge: The share of each block's mean variance that is added to that diagonal.
        lip_ridge: How much more is added for the lip model's outputs, if grey levels are read too.
        iterations: The most iterations of EM.
        tuning_steps: The most iterations of discriminative tuning.
        few_takes: Up to this many takes of each word are few, and more are many.
        talk_fillers: With few takes and the lip model, add the fillers of many speakers.
        soften: With few takes, but more than one, blunt the posterior that tuning raises.
        added_noise: With many, tuning starts from this much more noise, as a share of each block's:
            in the features that differ most between people, and in the others.
        search_steps: The least steps of tuning for the search; 0 for none.
        slower_camera: It also sees recordings with only this share of their frames; 0 for never.
        pauses: Expect pauses around commands, if the takes show them.
        settings: How paced networks are read.
        hidden: The paper's model: hidden units.
        samples: The paper's model: hidden paths for each take.
        alpha: The paper's model: the precision of the prior.
        seed: Fixes every random choice.
    """

    model: ModelName = "paced"
    features: Features = "contour+intensity"
    lip_outputs: int = 16
    symmetric: bool = True
    memory: Seconds = 0.0
    lead_in: Seconds = 0.0
    crop: bool = True
    margins: tuple[int, int] = 1, 1
    retention: float = 1.0
    other_retentions: tuple[float, ...] = ()
    prior: float = 1.5
    shared_prior: float = 20.0
    shrinkage: float = 0.3
    ridge: float = 0.2
    lip_ridge: float = 0.0
    iterations: int = 5
    tuning_steps: int = 15
    few_takes: int = 20
    talk_fillers: bool = True
    soften: bool = False
    added_noise: tuple[float, float] | None = None
    search_steps: int = 40
    slower_camera: float = 0.0
    pauses: bool = False
    settings: PacedSettings = field(default_factory=PacedSettings)
    hidden: int = 4
    samples: int = 20
    alpha: float = 0.01
    seed: int = 0

    def are_few(self, words: Sequence[str]) -> bool:
        """Whether takes with these labels are few for each word."""
        return len(words) <= self.few_takes * len(set(words))


RECIPES: dict[Kind, Recipe] = {
    # These suit faces only: other kinds of data did worse with each of them.
    "lips": Recipe(
        features="lip-model",
        memory=2.0,
        lead_in=0.5,
        margins=(0, 1),  # the lip model sees around a span, so only many takes gain by one
        prior=4.0,
        shrinkage=0.1,
        ridge=0.15,
        lip_ridge=0.6,  # at full weight it drowns out what only this face shows
        iterations=2,  # more overfit its alignments
        soften=True,
        added_noise=(0.4, 0.15),
        slower_camera=0.6,  # webcams fall from 25 frames a second to 15 in dim light
        pauses=True,
    ),
    "mouth": Recipe(),
    # The level of a user's own features may matter, or just their change.
    "vector": Recipe(other_retentions=(0.8, 0.0)),
}

WITHOUT_LIP_MODEL: dict[str, object] = {
    **{name: getattr(Recipe, name) for name in ("margins", "prior", "shrinkage", "ridge")},
    "added_noise": (1.0, 0.15),
}
"""What differs for a face whose `features` leave the lip model out."""
