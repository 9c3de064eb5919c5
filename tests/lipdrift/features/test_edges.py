import numpy as np

from lipdrift.features.edges import edges, mirror_order
from lipdrift.measurements import MOUTH_WIDTH, PATCH_SIDE

PATCHES = np.random.default_rng(0).standard_normal((70, MOUTH_WIDTH)).astype(np.float32)


def test_edges_ignore_brightness_and_contrast():
    np.testing.assert_allclose(edges(3 * PATCHES + 5), edges(PATCHES), atol=1e-5)


def test_a_mirror_image_has_the_same_edges_in_the_mirror_order():
    mirrored = PATCHES.reshape(-1, PATCH_SIDE, PATCH_SIDE)[:, :, ::-1].reshape(PATCHES.shape)
    np.testing.assert_allclose(edges(mirrored), edges(PATCHES)[:, mirror_order()], atol=1e-5)


def test_a_blank_patch_has_no_edges():
    assert not edges(np.ones((1, MOUTH_WIDTH), np.float32)).any()
