import numpy as np
import pytest

from lipdrift_training.fitting.paced.sequence_training import SearchObjective
from tests.speech import taught


@pytest.mark.parametrize("seed", range(3))
def test_the_gradient_agrees_with_finite_differences(seed):
    rng, networks, step = np.random.default_rng(seed), taught().networks, 0.01
    features = (0.05 * rng.standard_normal((50, networks.width))).astype(np.float32)
    objective = SearchObjective(networks, [(features, np.array([(2, 4, 19), (0, 25, 40)]))])
    point = 0.1 * rng.standard_normal(objective.size)
    gradient = objective(point, 0)[1]
    coordinates = np.r_[np.argsort(-abs(gradient))[:120:10], -1 - np.arange(networks.count)]
    differences = [
        (objective(point + step * axis, 0)[0] - objective(point - step * axis, 0)[0]) / (2 * step)
        for axis in np.eye(objective.size)[coordinates]
    ]
    np.testing.assert_allclose(gradient[coordinates], differences, rtol=0.02, atol=0.01)
