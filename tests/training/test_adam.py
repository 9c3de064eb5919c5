import numpy as np
import pytest

from lipdrift_training.adam import Adam


def test_a_steady_gradient_of_any_size_gives_steps_of_one_from_the_first():
    adam, gradient = Adam(), np.array([1e-3, -5, 4e4], np.float32)
    for _ in range(5):
        direction = adam.direction(gradient)
        assert direction == pytest.approx([1, -1, 1], rel=1e-4)
    assert direction.dtype == np.float32


def test_it_finds_the_bottom_of_a_narrow_valley():
    adam, point, curvature = Adam(), np.array([3.0, -2.0]), np.array([1e-3, 1e3])
    for step in range(400):
        point -= 0.1 * (1 - step / 400) * adam.direction(curvature * point)
    assert point == pytest.approx([0, 0], abs=1e-3)


def test_damping_slows_only_the_weights_with_small_gradients():
    large, small = Adam(damping=0.1).direction(np.array([1.0, 1e-3]))
    assert large > 0.9
    assert small < 0.02
