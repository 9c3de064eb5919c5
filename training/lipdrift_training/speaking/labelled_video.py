"""The speaking detector's training clips, and generated variations on them.

GRID's training clips show one speaker saying one sentence in three seconds. A webcam shows other
mouths, single words, long rests, jitter and other frame rates, so those are generated.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from lipdrift.errors import LipdriftError
from lipdrift.measurements import Measurements
from lipdrift.numeric.arrays import Bools, Floats, Seconds
from lipdrift.speaking import motion
from lipdrift_training.datasets import Unreadable, load_takes, read_dataset

# These and the sizes of the variations below are set by hand.
_FRAME_RATES = (10, 15, 25, 25, 30, 30, 60)  # the commonest are listed twice
_SETTLING: Seconds = 0.3  # the lips have come to rest this long after a sentence


@dataclass(frozen=True, eq=False)
class Clip:
    """A mouth over time, speaking from the start of its first word to the end of its last.

    Attributes:
        times: (frames,).
        shapes: (frames, 3) the `mouth_shape` of each frame.
        words: (words, 2) the start and end of each word, in order.
    """

    times: Floats
    shapes: Floats
    words: Floats

    @classmethod
    def of(cls, recording: Measurements, words: Floats) -> Self:
        """The frames of `recording` that show a face."""
        seen = recording.seen
        return cls(recording.times[seen], motion.mouth_shape(recording.values[seen]), words)

    def speaking(self, times: Floats) -> Bools:
        """The label at each of `times`."""
        first, last = self.words.min(initial=np.inf), self.words.max(initial=-np.inf)
        return np.asarray((first <= times) & (times < last))

    def examples(self) -> tuple[Floats, Bools]:
        """The detector's (ticks, inputs), and the label at each tick."""
        state = motion.first_state(self.shapes[0])
        frames = zip(np.diff(self.times).tolist(), self.shapes[1:], strict=True)
        inputs = np.array([tick for frame in frames for tick in motion.advance(state, *frame)])
        return inputs, self.speaking(self.times[0] + motion.TICK * np.arange(1, len(inputs) + 1))

    def cropped(self, rng: np.random.Generator) -> Self:
        """Start anywhere in the first third, so that time alone does not give the label away."""
        first = rng.integers(len(self.times) // 3 + 1)
        return replace(self, times=self.times[first:], shapes=self.shapes[first:])

    def rest(self, seconds: Seconds) -> Self:
        """The still end of the clip, played back and forth."""
        still = self.shapes[self.times > min(self.words.max() + _SETTLING, self.times[-1] - 0.2)]
        times = np.arange(0, seconds, motion.TICK)
        shapes = np.resize(np.vstack([still, still[::-1]]), (len(times), motion.SHAPES))
        return type(self)(times, shapes, np.empty((0, 2)))

    def command(self, rng: np.random.Generator) -> Self:
        """The clip's last one to three words, alone between two rests."""
        words = self.words[-rng.integers(1, 4) :]
        said = (self.times >= words.min()) & (self.times < words.max())
        before, after = self.rest(rng.uniform(0.3, 1.0)), self.rest(rng.uniform(0.6, 1.2))
        # The gaps are the time that the lips take to get from rest to the word, and back.
        lead_in = before.times - before.times[-1] + words.min() - 0.12
        return type(self)(
            np.concatenate([lead_in, self.times[said], after.times + words.max() + 0.12]),
            np.vstack([before.shapes, self.shapes[said], after.shapes]),
            words,
        )

    def varied(self, rng: np.random.Generator) -> Self:
        """The clip at another pace, size of motion and frame rate, with jitter and a slow drift."""
        stretch, step = np.exp(rng.uniform(-0.15, 0.45)), 1 / rng.choice(_FRAME_RATES)
        times = np.arange(self.times[0] * stretch, self.times[-1] * stretch, step)
        shapes = np.column_stack([np.interp(times / stretch, self.times, s) for s in self.shapes.T])
        shapes *= np.exp(rng.uniform(-0.8, 0.4) + rng.normal(0, 0.15, motion.SHAPES))
        shapes += rng.normal(0, rng.uniform(0, 0.004), shapes.shape)
        shapes += rng.normal(0, rng.uniform(0, 0.012) * np.sqrt(step), shapes.shape).cumsum(axis=0)
        return type(self)(times, shapes, self.words * stretch)


def read_clips(grid: Path, split: str) -> list[tuple[Measurements, Floats]]:
    """Each readable sentence of one split of GRID, with the (words, 2) spans of its words."""
    found: dict[Measurements, list[tuple[Seconds, Seconds]]] = {}
    for take in load_takes(read_dataset(grid, [f"split={split}"])):
        if isinstance(take, Unreadable):
            continue
        if take.start is None or take.end is None or take.recording.kind != "lips":
            raise LipdriftError(f"{grid} must list face video, with a start and end for each word")
        found.setdefault(take.recording, []).append((take.start, take.end))
    if not found:
        raise LipdriftError(f"no {split} clip of {grid} can be read")
    return [(recording, np.array(sorted(spans))) for recording, spans in found.items()]
