import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lipdrift.measurements import CONTOUR_WIDTH
from lipdrift.vision.lips import measure_lips

EYES = np.array([[60.0, 50.0], [140.0, 50.0]])
ORIGIN = np.array([100.0, 70.0])
MOUTH = np.array([100.0, 130.0])


def contour(opening):
    angles = np.pi + np.arange(20) * np.pi / 10
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return MOUTH + np.concatenate([circle * (25, 8 + opening), circle * (20, opening)])


def texture(seed):
    coarse = np.random.default_rng(seed).integers(0, 256, (25, 25, 3), np.uint8)
    return cv2.resize(coarse, (200, 200), interpolation=cv2.INTER_CUBIC)


@given(st.integers(0, 1000), st.floats(0, 12))
def test_a_mirror_permutes_the_points_and_negates_x(seed, opening):
    image = texture(seed)
    points = contour(opening) + np.random.default_rng(seed).normal(0, 0.3, (40, 2))
    order = np.concatenate([(10 - np.arange(20)) % 20, 20 + (10 - np.arange(20)) % 20])

    def flip(places):
        return places * (-1, 1) + (200, 0)

    plain, _ = measure_lips(image, points, EYES, ORIGIN)
    mirrored, _ = measure_lips(image[:, ::-1], flip(points)[order], flip(EYES)[::-1], flip(ORIGIN))
    shape, levels = plain[:CONTOUR_WIDTH].reshape(40, 2), plain[CONTOUR_WIDTH:].reshape(40, 9)
    expected = np.concatenate([(shape[order] * (-1, 1)).ravel(), levels[order].ravel()])
    np.testing.assert_allclose(mirrored, expected, atol=0.03)


@given(st.floats(1, 4), st.floats(-0.6, 0.6))
def test_scale_and_tilt_leave_the_values_alone(scale, angle):
    image, points = texture(0), contour(5)
    axes = scale * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])

    def move(places):
        return (places - MOUTH) @ axes.T + 250

    warp = np.column_stack([axes, move(np.array([0.5, 0.5])) - 0.5])
    moved = cv2.warpAffine(image, warp, (500, 500), flags=cv2.INTER_CUBIC)
    plain, _ = measure_lips(image, points, EYES, ORIGIN)
    changed, _ = measure_lips(moved, move(points), move(EYES), move(ORIGIN))
    np.testing.assert_allclose(changed[:CONTOUR_WIDTH], plain[:CONTOUR_WIDTH], atol=1e-6)
    assert np.abs(changed - plain)[CONTOUR_WIDTH:].mean() < 0.03


def test_levels_run_from_inside_to_outside_even_on_a_shut_mouth():
    y, x = np.mgrid[:200, :200] + 0.5
    image = np.dstack([np.hypot(x - MOUTH[0], y - MOUTH[1])] * 3).astype(np.uint8)
    values, _ = measure_lips(image, contour(0), EYES, ORIGIN)
    levels = values[CONTOUR_WIDTH:].reshape(40, 9)
    outer_ring_and_inner_corners = [*range(20), 20, 30]
    assert (np.diff(levels[outer_ring_and_inner_corners]) > 0).all()
