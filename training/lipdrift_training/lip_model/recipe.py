"""The lip model's recipe: classify each tick as a state of a word, through a bottleneck layer.

That layer is the model's output. The classifier above it, and so the corpus's words, are dropped.
"""

from collections.abc import Callable, Sequence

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
    spread_states,
    word_states,
)
from lipdrift_training.lip_model.network import Parameters, forward, initial, loss_and_gradient
from lipdrift_training.lip_model.sentences import SpokenSentence

# These were chosen on held-out training speakers.
STEPS = 12_000
_UNITS, _BLOCKS, _OUTPUTS = 64, 2, 16
_LEARNING_RATE, _WEIGHT_DECAY = 4e-3, 0.05

# These are set by hand.
_STREAMS, _TICKS = 16, 96  # a batch, which is a minute of speech
_WARM_UP = 100  # the learning rate rises over this many steps, and then falls in a line to 0
_MOMENTA = 0.9, 0.99
_STEPS_A_SHUFFLE = 4000


def train_lip_model(
    sentences: Sequence[SpokenSentence],
    steps: int,
    rng: np.random.Generator,
    progress: Callable[[int, float], None],
) -> LipModel:
    """A model of these sentences. `progress` is called with each step's number and loss."""
    states = word_states(sentences)
    if len(states) < 2:
        raise LipdriftError("the lip model learns by telling words apart, so it needs two or more")
    classes = [spread_states(sentence, states) for sentence in sentences]
    count = 1 + max(int(some.max()) for some in states.values())
    parameters = initial(_UNITS, _BLOCKS, _OUTPUTS, count, rng)
    adams = {name: Adam(_MOMENTA) for name in parameters}
    for step in range(steps):
        if step % _STEPS_A_SHUFFLE == 0:
            corpus = Corpus.join(sentences, classes, rng)
        loss, gradient = loss_and_gradient(parameters, *_batch(corpus, _STREAMS, rng))
        rate = _LEARNING_RATE * min((step + 1) / _WARM_UP, 1 - step / steps)
        for name, slope in gradient.items():
            decay = 0 if "bias" in name else _WEIGHT_DECAY
            # The decay is apart from the gradient: Loshchilov and Hutter's AdamW.
            parameters[name] -= rate * (adams[name].direction(slope) + decay * parameters[name])
        progress(step + 1, loss)
    return _standardised(parameters, *_batch(corpus, 1000, rng))


def _batch(corpus: Corpus, streams: int, rng: np.random.Generator) -> tuple[Floats, Ints]:
    """Inputs, and at each tick the class of LOOK_AHEAD ticks before, time first."""
    columns, classes = corpus.draw(streams, _TICKS, rng)
    delayed = np.full((_TICKS, streams), UNLABELLED)
    delayed[LOOK_AHEAD:] = classes.T[:-LOOK_AHEAD]
    return network_inputs(columns).swapaxes(0, 1), delayed


def _standardised(parameters: Parameters, inputs: Floats, classes: Ints) -> LipModel:
    """The model, with its outputs rotated to the states' linear discriminants (LDA)."""
    spoken = classes > REST
    outputs, classes = forward(parameters, inputs)[0][spoken].astype(np.float64), classes[spoken]
    sums = np.zeros((classes.max() + 1, outputs.shape[1]))
    np.add.at(sums, classes, outputs)
    within = np.cov((outputs - sums[classes] / np.bincount(classes)[classes, None]).T)
    within += 1e-4 * np.trace(within) / len(within) * np.eye(len(within))
    variances, axes = scipy.linalg.eigh(np.cov(outputs.T), within)
    axes = axes[:, ::-1] / np.sqrt(variances.mean())  # best first, with a mean variance of 1
    return LipModel(
        parameters["entry"],
        parameters["blocks"],
        parameters["biases"],
        parameters["readout"] @ axes,
        (parameters["readout_bias"] - outputs.mean(axis=0)) @ axes,
    )
