"""The lip model's recipe: name the state of the word at each tick, through a narrow layer.

That layer is the model's output. The classifier above it, and so the corpus's words, are dropped.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import scipy.linalg

from lipdrift.errors import LipdriftError
from lipdrift.features.lip_model import LOOK_AHEAD, LipModel, network_inputs
from lipdrift.numeric.arrays import Floats, Ints
from lipdrift_training.adam import Adam
from lipdrift_training.lip_model.augmentation import (
    REST,
    UNLABELLED,
    Corpus,
    Variation,
    spread_states,
    word_states,
)
from lipdrift_training.lip_model.network import Parameters, forward, initial, loss_and_gradient
from lipdrift_training.lip_model.sentences import Sentence

_STREAMS, _TICKS = 16, 96  # in a batch
_STEPS_A_SHUFFLE = 4000
_WARM_UP = 100
_MOMENTA = 0.9, 0.99


@dataclass(frozen=True)
class LipModelRecipe:
    """How to train a lip model. The defaults were chosen on held-out training speakers.

    Attributes:
        steps: Batches, each a minute of speech.
        units: The width of each convolution.
        blocks: The number of residual convolutions.
        outputs: The width of the narrow layer.
        learning_rate: AdamW's, at the start. It falls in a line to zero.
        decay: AdamW's weight decay.
        variation: Of the speech that is shown.
    """

    steps: int = 12_000
    units: int = 64
    blocks: int = 2
    outputs: int = 16
    learning_rate: float = 4e-3
    decay: float = 0.05
    variation: Variation = field(default_factory=Variation)


def train_lip_model(
    sentences: Sequence[Sentence],
    recipe: LipModelRecipe,
    rng: np.random.Generator,
    progress: Callable[[int, float], None] | None = None,
) -> LipModel:
    """A model of these sentences. `progress` is called with each step's number and loss."""
    states = word_states(sentences)
    if len(states) < 2:
        raise LipdriftError("the lip model learns by telling words apart, so it needs two or more")
    if recipe.steps < 1:
        raise LipdriftError(f"training takes at least one step, not {recipe.steps}")
    classes = [spread_states(sentence, states) for sentence in sentences]
    count = 1 + max(int(some.max()) for some in states.values())
    parameters = initial(recipe.units, recipe.blocks, recipe.outputs, count, rng)
    adams = {name: Adam(_MOMENTA) for name in parameters}
    for step in range(recipe.steps):
        if step % _STEPS_A_SHUFFLE == 0:
            corpus = Corpus.join(sentences, classes, recipe.variation, rng)
        loss, gradient = loss_and_gradient(parameters, *_batch(corpus, _STREAMS, rng))
        rate = recipe.learning_rate * min((step + 1) / _WARM_UP, 1 - step / recipe.steps)
        for name, slope in gradient.items():
            decay = 0 if "bias" in name else recipe.decay
            # The decay is apart from the gradient: Loshchilov and Hutter's AdamW.
            parameters[name] -= rate * (adams[name].direction(slope) + decay * parameters[name])
        if progress:
            progress(step + 1, loss)
    return _standardised(parameters, *_batch(corpus, 1000, rng))


def _batch(corpus: Corpus, streams: int, rng: np.random.Generator) -> tuple[Floats, Ints]:
    """Inputs, and at each tick the class of LOOK_AHEAD ticks before, time first."""
    columns, classes = corpus.draw(streams, _TICKS, rng)
    delayed = np.full((_TICKS, streams), UNLABELLED)
    delayed[LOOK_AHEAD:] = classes.T[:-LOOK_AHEAD]
    return network_inputs(columns).swapaxes(0, 1), delayed


def _standardised(parameters: Parameters, inputs: Floats, classes: Ints) -> LipModel:
    """The model, its outputs turned to the linear discriminants of speech, of mean variance 1."""
    spoken = classes > REST
    outputs, classes = forward(parameters, inputs)[0][spoken].astype(np.float64), classes[spoken]
    sums = np.zeros((classes.max() + 1, outputs.shape[1]))
    np.add.at(sums, classes, outputs)
    within = np.cov((outputs - sums[classes] / np.bincount(classes)[classes, None]).T)
    within += 1e-4 * np.trace(within) / len(within) * np.eye(len(within))
    variances, axes = scipy.linalg.eigh(np.cov(outputs.T), within)
    axes = axes[:, ::-1] / np.sqrt(variances.mean())
    return LipModel(
        parameters["entry"],
        parameters["blocks"],
        parameters["biases"],
        parameters["readout"] @ axes,
        (parameters["readout_bias"] - outputs.mean(axis=0)) @ axes,
    )
