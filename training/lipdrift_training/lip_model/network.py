"""The lip model over whole batches, with a classifier on top, and the gradient of its loss.

Time is the first axis of every array here, so that a tap of a convolution is a plain slice.
"""

from typing import TypeAlias

import numpy as np

from lipdrift.features.lip_model import INPUTS, TAPS
from lipdrift.numeric.arrays import Floats, Ints

Parameters: TypeAlias = dict[str, Floats]
"""The tensors of a `LipModel`, and the `classifier` and `classifier_bias` that only train it."""


def initial(
    units: int, blocks: int, outputs: int, classes: int, rng: np.random.Generator
) -> Parameters:
    """Random weights that keep the size of a signal from layer to layer."""

    def weights(gain: float, *shape: int) -> Floats:
        return rng.normal(0, gain / np.sqrt(shape[-2]), shape).astype(np.float32)

    return {
        "entry": weights(1, TAPS * INPUTS, units),
        "blocks": weights(0.5, blocks, TAPS * units, units),
        "biases": np.zeros((1 + blocks, units), np.float32),
        "readout": weights(1, units, outputs),
        "readout_bias": np.zeros(outputs, np.float32),
        "classifier": weights(0.5, outputs, classes),
        "classifier_bias": np.zeros(classes, np.float32),
    }


def forward(parameters: Parameters, inputs: Floats) -> tuple[Floats, list[Floats], list[Floats]]:
    """The (ticks, streams, outputs) that `LipModel` would give for (ticks, streams, INPUTS).

    Also returns what went into each layer, and what each convolution gave.
    """
    matrices = [parameters["entry"], *parameters["blocks"]]
    layers = [np.concatenate([inputs[:1].repeat((TAPS - 1) * len(matrices), axis=0), inputs])]
    activations: list[Floats] = []
    for matrix, bias in zip(matrices, parameters["biases"], strict=True):
        below = layers[-1]
        taps = zip(_taps(below), np.split(matrix, TAPS), strict=True)
        drive = sum(tap @ weights for tap, weights in taps) + bias
        active = np.maximum(drive, 0, out=drive).reshape(-1, inputs.shape[1], len(bias))
        layers.append(active + below[1:-1] if activations else active)
        activations.append(active)
    outputs = _flat(layers[-1]) @ parameters["readout"] + parameters["readout_bias"]
    return outputs.reshape(*inputs.shape[:2], -1), layers, activations


def loss_and_gradient(
    parameters: Parameters, inputs: Floats, classes: Ints
) -> tuple[float, Parameters]:
    """The mean cross-entropy of the (ticks, streams) `classes` that are not negative."""
    outputs, layers, activations = forward(parameters, inputs)
    outputs, rows = _flat(outputs), np.flatnonzero(classes >= 0)
    wanted, count = classes.ravel()[rows], max(len(rows), 1)
    # Classes run down the rows, which makes the sums over them quick.
    error = parameters["classifier"].T @ outputs[rows].T
    error += parameters["classifier_bias"][:, None]
    error -= error.max(axis=0)
    np.exp(np.maximum(error, -30, out=error), out=error)  # subnormal numbers are slow
    error /= error.sum(axis=0) * count
    right = wanted, np.arange(len(rows))
    loss = -float(np.log(error[right] * count).sum()) / count
    error[right] -= 1 / count
    back = np.zeros_like(outputs)
    back[rows] = error.T @ parameters["classifier"].T
    gradient = {
        "classifier": (error @ outputs[rows]).T,
        "classifier_bias": error.sum(axis=1),
        "readout": _flat(layers[-1]).T @ back,
        "readout_bias": back.sum(axis=0),
    }
    back, matrices, biases = back @ parameters["readout"].T, [], []
    for layer in reversed(range(len(activations))):
        drive = back * (_flat(activations[layer]) > 0)
        matrices.append(np.concatenate([tap.T @ drive for tap in _taps(layers[layer])]))
        biases.append(np.ones(len(drive), drive.dtype) @ drive)
        if layer:
            below = np.zeros_like(layers[layer])
            taps = _taps(below)
            taps[1] += back  # the residual connection
            matrix = parameters["blocks"][layer - 1]
            for tap, weights in zip(taps, np.split(matrix, TAPS), strict=True):
                tap += drive @ weights.T
            back = _flat(below)
    gradient["entry"], gradient["blocks"] = matrices[-1], np.array(matrices[-2::-1])
    gradient["biases"] = np.array(biases[::-1])
    return loss, gradient


def _flat(layer: Floats) -> Floats:
    return layer.reshape(-1, layer.shape[-1])


def _taps(layer: Floats) -> list[Floats]:
    """Views of a layer as each tap of a convolution sees it, oldest first."""
    return [_flat(layer[tap : len(layer) - TAPS + 1 + tap]) for tap in range(TAPS)]
