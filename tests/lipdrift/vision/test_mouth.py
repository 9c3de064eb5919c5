import numpy as np

from lipdrift.measurements import MOUTH_WIDTH, PATCH_SIDE
from lipdrift.vision.mouth import measure_mouth


def test_the_patch_is_the_standardised_image_whatever_the_light_and_size():
    grey = np.random.default_rng(0).integers(0, 100, (PATCH_SIDE, PATCH_SIDE), np.uint8)
    brighter_and_larger = np.dstack([2 * grey + 30] * 3).repeat(3, axis=0).repeat(5, axis=1)
    expected = (grey - grey.mean()) / grey.std()
    np.testing.assert_allclose(measure_mouth(brighter_and_larger), expected.ravel(), atol=1e-4)


def test_a_blank_image_gives_zeros():
    patch = measure_mouth(np.full((7, 9, 3), 200, np.uint8))
    np.testing.assert_allclose(patch, np.zeros(MOUTH_WIDTH), atol=1e-3)
