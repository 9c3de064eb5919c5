"""Fitting the front end: its rate, its origin and its principal components."""

from collections.abc import Sequence

import numpy as np
import scipy.linalg

from lipdrift.arrays import Floats, Ints
from lipdrift.features.edges import mirror_order
from lipdrift.features.front_end import FrontEnd
from lipdrift.measurements import (
    CONTOUR_POINTS,
    CONTOUR_WIDTH,
    DEFAULT_FPS,
    PROFILE_LEVELS,
    RING_POINTS,
)
from lipdrift_training.fitting.clips import Clip
from lipdrift_training.fitting.recipe import Recipe

CONTOUR_COMPONENTS = 10
INTENSITY_COMPONENTS = 20
MOUTH_COMPONENTS = 31
MOST_VECTOR_COMPONENTS = 64
_SAMPLED_FRAMES = 6_000


def fit_front_end(clips: Sequence[Clip], recipe: Recipe) -> FrontEnd:
    """The front end for these clips. Each block of its components has a mean variance of 1."""
    kind = clips[0].reel.recording.kind
    spoken = [_frames(clip) for clip in clips]
    frames = np.concatenate(spoken[:: 1 + sum(map(len, spoken)) // _SAMPLED_FRAMES])
    frames = frames - frames.mean(axis=0, dtype=np.float64).astype(np.float32)
    if kind == "vector":
        projection = _vector_components(frames)
    elif kind == "mouth":
        mirrored = frames[:, mirror_order()]
        projection = _principal(
            (frames + mirrored) / 2 if recipe.symmetric else frames, MOUTH_COMPONENTS
        )
    else:
        projection = _lip_components(frames, recipe)
    periods = [
        period for clip in clips[:: 1 + len(clips) // 500] if (period := clip.reel.period) > 0
    ]
    rate = float(f"{1 / np.median(periods):.5g}") if periods else DEFAULT_FPS
    origin = np.array([_before(clip) for clip in clips], np.float64).mean(axis=0)
    if kind == "lips":
        return FrontEnd(
            kind, min(rate, DEFAULT_FPS), origin, projection, recipe.memory, recipe.lead_in
        )
    return FrontEnd(kind, rate if kind == "vector" else min(rate, DEFAULT_FPS), origin, projection)


def blocks(front_end: FrontEnd) -> Ints:
    """(features,) a number that features in like units share."""
    index = np.arange(front_end.components)
    block = {"lips": index > CONTOUR_COMPONENTS, "mouth": 0 * index, "vector": index}[
        front_end.kind
    ]
    return np.concatenate([block, block.max() + 1 + block])


def mirror_lips(values: Floats) -> Floats:
    """(frames, width) the `lips` measurements of the mirror image."""
    ring = (RING_POINTS // 2 - np.arange(RING_POINTS)) % RING_POINTS
    order = np.concatenate([ring, RING_POINTS + ring])
    contour = values[:, :CONTOUR_WIDTH].reshape(-1, CONTOUR_POINTS, 2)[:, order] * (-1, 1)
    levels = values[:, CONTOUR_WIDTH:].reshape(-1, CONTOUR_POINTS, PROFILE_LEVELS)[:, order]
    parts = [part.reshape(len(values), -1) for part in (contour, levels)]
    return np.concatenate(parts, axis=1, dtype=np.float32)


def _frames(clip: Clip) -> Floats:
    first, last = clip.reel.times.searchsorted([clip.start, clip.end])
    return clip.reel.inputs[max(first - 1, 0) : last + 1]


def _before(clip: Clip) -> Floats:
    """The mean face over the two seconds before a word, or its first frame if nothing precedes."""
    first, last = clip.reel.times.searchsorted([clip.start - 2, clip.start])
    return np.asarray(clip.reel.inputs[max(min(first, last - 1), 0) : last + 1].mean(axis=0))


def _lip_components(frames: Floats, recipe: Recipe) -> Floats:
    if recipe.symmetric:
        frames = (frames + mirror_lips(frames)) / 2
    contour = frames[:, :CONTOUR_WIDTH]
    width = np.zeros((1, CONTOUR_WIDTH))
    width[0, [0, RING_POINTS]] = -1, 1  # the x of the two corners
    shape = np.concatenate(
        [_principal(contour, CONTOUR_COMPONENTS), _unit_variance(width, contour)]
    )
    intensity = 0 if recipe.features == "contour" else INTENSITY_COMPONENTS
    levels = _principal(frames[:, CONTOUR_WIDTH:], INTENSITY_COMPONENTS)[:intensity]
    return np.asarray(scipy.linalg.block_diag(shape, levels))


def _vector_components(frames: Floats) -> Floats:
    """The user's own columns, standardised, unless there are too many to model."""
    spread = frames.std(axis=0, dtype=np.float64)
    scale = 1 / np.where(spread > 1e-20, spread, 1)
    if frames.shape[1] <= MOST_VECTOR_COMPONENTS:
        return np.diag(scale)
    return np.asarray(_principal(frames * scale, MOST_VECTOR_COMPONENTS) * scale)


def _principal(frames: Floats, count: int) -> Floats:
    """(count, width) the leading directions of centred frames; zero where there are too few."""
    few = len(frames) < frames.shape[1]
    gram = (frames @ frames.T if few else frames.T @ frames).astype(np.float64)
    wanted = [max(len(gram) - count, 0), len(gram) - 1]
    variances, vectors = scipy.linalg.eigh(gram, subset_by_index=wanted)
    real = variances > 1e-6 * max(variances[-1], 1e-20)
    vectors = vectors[:, real]
    found = (frames.T @ vectors / np.sqrt(variances[real]) if few else vectors).T[::-1]
    directions = np.zeros((count, frames.shape[1]))
    directions[: len(found)] = found
    return _unit_variance(directions, frames)


def _unit_variance(directions: Floats, frames: Floats) -> Floats:
    spread = np.sqrt(np.mean((frames @ directions.T.astype(frames.dtype)) ** 2))
    return np.asarray(directions / (spread if spread > 1e-20 else 1))
