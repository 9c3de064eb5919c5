import numpy as np
import pytest

from lipdrift.features.lip_model import COLUMNS, INPUTS, SPREADS, LipModel, network_inputs
from lipdrift_training.lip_model.network import forward, initial, loss_and_gradient


def test_the_gradient_is_that_of_the_loss():
    rng = np.random.default_rng(0)
    point = {k: v + rng.normal(0, 0.1, v.shape) for k, v in initial(7, 2, 3, 5, rng).items()}
    batch = rng.normal(size=(9, 2, INPUTS)), rng.integers(-1, 5, (9, 2))
    for name, slope in loss_and_gradient(point, *batch)[1].items():
        step = 1e-6 * rng.normal(size=slope.shape)
        up, down = (
            loss_and_gradient(point | {name: point[name] + way}, *batch)[0] for way in (step, -step)
        )
        assert (up - down) / 2 == pytest.approx((slope * step).sum(), rel=1e-4), name


def test_the_network_that_is_trained_is_the_one_that_streams():
    rng = np.random.default_rng(0)
    parameters = initial(7, 2, 3, 5, rng)
    model = LipModel.from_tensors({k: v for k, v in parameters.items() if "classifier" not in k})
    columns = (SPREADS * rng.normal(size=(1, 70, COLUMNS))).astype(np.float32)
    batched = forward(parameters, network_inputs(columns).swapaxes(0, 1))[0][:, 0]
    np.testing.assert_allclose(model.advance(model.start(), columns[0]), batched, atol=1e-4)
