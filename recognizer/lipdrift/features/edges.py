"""Oriented edges of a mouth patch.

Grey levels differ between people and lamps more than between words. How strongly edges of each
direction run through each part of the patch differs less, so PCA starts from that.
"""

import numpy as np

from lipdrift.measurements import PATCH_SIDE
from lipdrift.numeric.arrays import Floats, Ints

# Both are set by hand. Saved banks of untracked mouths depend on them, so they cannot change.
_DIRECTIONS = 8
_CELLS = 6
EDGES_WIDTH = _DIRECTIONS * _CELLS * _CELLS

_ANGLES = np.arange(_DIRECTIONS) * 2 * np.pi / _DIRECTIONS
_COMPASS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1).astype(np.float32)
_BLOCK_FRAMES = 64  # bounds the memory for a long recording


def _pooling() -> Floats:
    """(cells, pixels) a Gaussian window around the centre of each cell."""
    cell = PATCH_SIDE / _CELLS
    centres = (np.arange(_CELLS) + 0.5) * cell - 0.5
    windows = np.exp(-0.5 * ((np.arange(PATCH_SIDE) - centres[:, None]) / (0.55 * cell)) ** 2)
    windows[windows < 1e-6] = 0
    return np.asarray(windows / windows.sum(axis=1, keepdims=True), np.float32)


_POOLING = _pooling()


def edges(patches: Floats) -> Floats:
    """(frames, EDGES_WIDTH) edge strengths by direction, row and column, of unit length."""
    strengths = np.empty((len(patches), EDGES_WIDTH), np.float32)
    for first in range(0, len(patches), _BLOCK_FRAMES):
        block = np.asarray(patches[first : first + _BLOCK_FRAMES], np.float32)
        images = block.reshape(-1, PATCH_SIDE, PATCH_SIDE)
        down, across = (np.gradient(images, axis=axis) for axis in (1, 2))
        slopes = _COMPASS @ np.stack([across, down], axis=1).reshape(len(images), 2, -1)
        energy = np.maximum(slopes, 0).reshape(-1, PATCH_SIDE, PATCH_SIDE) ** 2
        pooled = (_POOLING @ energy @ _POOLING.T).reshape(len(images), -1)
        strengths[first : first + _BLOCK_FRAMES] = np.sqrt(np.sqrt(pooled))
    strengths /= np.maximum(np.linalg.norm(strengths, axis=1, keepdims=True), 1e-6)
    return strengths


def mirror_order() -> Ints:
    """The order that turns a patch's edges into those of its mirror image."""
    places = np.arange(EDGES_WIDTH).reshape(_DIRECTIONS, _CELLS, _CELLS)
    return places[(_DIRECTIONS // 2 - np.arange(_DIRECTIONS)) % _DIRECTIONS, :, ::-1].ravel()
