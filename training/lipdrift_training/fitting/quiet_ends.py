"""Whether the quiet ends of a user's own series are rest, or part of what is to be learned."""

import numpy as np

from lipdrift.numeric.arrays import Floats
from lipdrift_training.fitting.clips import WordClip

# Rest is noise, whose variance equals half its mean squared step (von Neumann's ratio). Ten frames
# of noise seldom exceed this multiple of that, and a smooth movement exceeds it many times over.
_MOVING = 3.0
_OUTER_SHARE = 0.75  # the rest of a quiet end, beside the movement, may hold its slow onset


def is_cropped_series(clip: WordClip) -> bool:
    """Whether ends were left out of a take that, unlike a face's, may not be a word amid rest."""
    return clip.cropped and clip.track.recording.kind == "vector"


def has_moving_end(clip: WordClip) -> bool:
    """Whether an end that was left out of a series holds more than noise."""
    if not is_cropped_series(clip):
        return False
    times, inputs = clip.track.times, clip.track.inputs
    before, after = inputs[times < clip.start], inputs[times >= clip.end][::-1]
    return any(_moves(end[: round(_OUTER_SHARE * len(end))]) for end in (before, after))


def _moves(frames: Floats) -> bool:
    if len(frames) < 2:
        return False
    noise = np.mean(np.diff(frames, axis=0) ** 2, axis=0) / 2
    ratios = frames.var(axis=0)[noise > 0] / noise[noise > 0]
    return bool(len(ratios) and ratios.mean() > _MOVING)
