from dataclasses import replace

import numpy as np
import pytest

from lipdrift.errors import LipdriftError
from lipdrift.perceptrons import Perceptron, predict

_rng = np.random.default_rng(0)
NETWORK = Perceptron(
    _rng.normal(size=(2, 3)),
    _rng.normal(size=3),
    _rng.normal(size=3),
    0.4,
    _rng.normal(size=(3, 3)),
)
INPUTS = _rng.normal(size=(9, 2))


@pytest.mark.parametrize("network", [NETWORK, replace(NETWORK, recurrent_weights=None)])
def test_predicting_sequences_is_stepping_through_each_from_rest(network):
    wanted = []
    for sequence in np.split(INPUTS, [4]):
        hidden = np.zeros(3)
        for row in sequence:
            hidden = network.step(row, hidden)
            wanted.append(hidden @ network.output_weights + 0.4)
    assert predict(network, INPUTS, lengths=[4, 5]) == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((NETWORK, INPUTS[:, :1]), r"shape \(any, 2\)"),
        ((NETWORK, INPUTS * np.nan), "missing"),
        ((NETWORK, INPUTS, [4, 4]), "add up to the 9 rows"),
        ((replace(NETWORK, recurrent_weights=np.eye(2)), INPUTS), "recurrent_weights"),
    ],
)
def test_bad_input_is_named(arguments, cause):
    with pytest.raises(LipdriftError, match=cause):
        predict(*arguments)
