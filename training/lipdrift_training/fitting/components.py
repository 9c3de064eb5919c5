"""Fitting the front end: its rate, its origin and its principal components."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy.linalg

from lipdrift.features.front_end import FrontEnd
from lipdrift.features.kinds import Group, layout_of
from lipdrift.features.lip_model import RATE, LipModel
from lipdrift.measurements import DEFAULT_FPS
from lipdrift.numeric.arrays import Bools, Floats, Ints, Seconds
from lipdrift_training.fitting.clips import WordClip
from lipdrift_training.fitting.recipe import Recipe

# These three are set by hand, to bound the time of a fit.
_MOST_VECTOR_COMPONENTS = 64
_SAMPLED_FRAMES = 6_000
_SAMPLED_CLIPS = 500
_BEFORE_A_WORD: Seconds = 2.0  # the time constant of a face's running mean


def fit_front_end(clips: Sequence[WordClip], recipe: Recipe) -> FrontEnd:
    """The front end for these clips. Each block of its components has a mean variance of 1."""
    name, kind = clips[0].track.recording.kind, clips[0].track.layout
    spoken = [_frames(clip) for clip in clips]
    frames = np.concatenate(spoken[:: 1 + sum(map(len, spoken)) // _SAMPLED_FRAMES])
    frames = (frames - frames.mean(axis=0, dtype=np.float64)).astype(np.float32)
    if recipe.symmetric:
        frames = (frames + kind.mirror(frames)) / 2
    parts = [_project(frames, group) for group in kind.groups(recipe.features)]
    projection = np.concatenate(parts) if parts else _standardise(frames)
    rate = min(_usual_rate(clips), kind.fastest)
    origin = np.array([_before(clip) for clip in clips], np.float64).mean(axis=0)
    front_end = FrontEnd(
        name, rate, origin, projection, recipe.memory, recipe.lead_in, None, kind.smooth
    )
    if not recipe.features.startswith("lip-model"):
        return front_end
    model, kept = LipModel.bundled(), slice(recipe.lip_outputs)
    model = replace(
        model, readout=model.readout[:, kept].copy(), readout_bias=model.readout_bias[kept]
    )
    return replace(front_end, rate=RATE, lip_model=model)


def blocks(front_end: FrontEnd, recipe: Recipe) -> tuple[Ints, Bools]:
    """Group the features into *blocks* that are measured in like units, such as the grey levels.

    Returns:
        (features,) the number of each one's block.
        (features,) whether each is of a block that differs much between people.
    """
    layout = layout_of(front_end.kind, front_end.width)
    groups, own = layout.groups(recipe.features), len(front_end.projection)
    sizes = [group.size for group in groups] or [1] * own
    block = np.repeat(np.arange(len(sizes) + 1), [*sizes, front_end.components - own])
    personal = np.isin(block, [number for number, group in enumerate(groups) if group.personal])
    return np.concatenate([block, block.max() + 1 + block]), np.tile(personal, 2)


def _usual_rate(clips: Sequence[WordClip]) -> float:
    """The median frame rate, to five digits so that rounded timestamps give a round number."""
    sampled = clips[:: 1 + len(clips) // _SAMPLED_CLIPS]
    periods = [clip.track.period for clip in sampled if clip.track.period > 0]
    return float(f"{1 / np.median(periods):.5g}") if periods else DEFAULT_FPS


def _frames(clip: WordClip) -> Floats:
    first, last = clip.track.times.searchsorted([clip.start, clip.end])
    return clip.track.inputs[max(first - 1, 0) : last + 1]


def _before(clip: WordClip) -> Floats:
    """The mean face shortly before a word, or its first frame if nothing precedes."""
    first, last = clip.track.times.searchsorted([clip.start - _BEFORE_A_WORD, clip.start])
    return np.asarray(clip.track.inputs[max(min(first, last - 1), 0) : last + 1].mean(axis=0))


def _project(frames: Floats, group: Group) -> Floats:
    own, directions = frames[:, group.inputs], np.zeros((group.size, frames.shape[1]))
    if group.components:
        directions[: group.components, group.inputs] = _principal(own, group.components)
    if group.fixed is not None:
        directions[group.components :, group.inputs] = _unit_variance(group.fixed, own)
    return directions


def _standardise(frames: Floats) -> Floats:
    """Each column in units of its spread, unless there are too many to model."""
    spread = frames.std(axis=0, dtype=np.float64)
    scale = 1 / np.where(spread > 1e-20, spread, 1)
    if frames.shape[1] <= _MOST_VECTOR_COMPONENTS:
        return np.diag(scale)
    return np.asarray(_principal(frames * scale, _MOST_VECTOR_COMPONENTS) * scale)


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
