"""Why a stream may give no words: a still picture, too few frames, a small face, and the like.

A `Diagnosis` watches the frames that go to a recogniser. It needs no bank, and it only counts until
a block of frames is full, so that a server can afford one for every stream.
"""

import itertools
import statistics
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Protocol, TypeAlias

import numpy as np

from lipdrift.arrays import Floats, Seconds
from lipdrift.measurements import Frame, Kind

Code: TypeAlias = Literal[
    "time_unit", "slow", "no_face", "dark", "small", "turned", "still", "short"
]

_BLOCK = 16  # frames that are judged together: half a second of a webcam
_PATIENCE: Seconds = 2.0  # for which the face may be missing or frozen before that is reported

# Rates are shares of the bank's. GRID's digits, at 25 fps, survive 15 fps and are lost at 12.5.
_USUAL_RATE = 25.0
_SLOW = 0.55
_OTHER_UNIT = 20  # times slower or faster than the bank's rate, which no camera is

_LEAST_BRIGHTNESS = 0.12  # low, so that dark skin in good light is not taken for a dark room
_LEAST_SIZE = 36.0  # pixels between the outer eye corners: GRID's confidences halve at about 40
_MOST_YAW = 30.0  # degrees
_SHORTEST_WORD = 4  # frames

# The mean change of a frame's values. One photograph, tracked again and again, changes by 0.012;
# a face at rest before a webcam, by 0.03 or more.
_FROZEN = {"lips": 0.02, "mouth": 0.002, "vector": 0.0}
_UPPER_LIP, _LOWER_LIP = 2 * 25 + 1, 2 * 35 + 1  # the heights of the inner lips' middles
_LEAST_OPENING = 0.015  # sensor noise moves the lips by 0.007, and a word by about 0.09


class Look(Protocol):
    """What the tracker's `Face` says of itself. Naming that class here would need OpenCV."""

    @property
    def size(self) -> float: ...
    @property
    def brightness(self) -> float: ...
    @property
    def yaw(self) -> float: ...


@dataclass(frozen=True)
class Hint:
    """One reason: a code for programs, and for people a sentence that ends with the remedy."""

    code: Code
    message: str


_NO_FACE = Hint(
    "no_face", "no face is in view: face the camera, come closer, and light the face from the front"
)
_DARK = Hint("dark", "the face is too dark: light it from the front")
_SMALL = Hint("small", "the face is too small: come closer, or record at a higher resolution")
_TURNED = Hint("turned", "the head is turned too far: face the camera")
_STILL = Hint(
    "still", "nothing moves, as in a still picture or from a frozen camera: give video of speech"
)
_SHORT = Hint("short", "there are too few frames to hold a word: give video of the whole word")


class Diagnosis:
    """Watches one stream, and gives each reason once.

    Args:
        kind: What the frames' values are.
        rate: The bank's frames a second, if it is known. Without it, video is taken to need 25,
            and a `vector` may come at any rate.

    Attributes:
        present: The gravest reason that holds for the latest frames, given before or not.
    """

    def __init__(self, kind: Kind = "lips", rate: float | None = None) -> None:
        self.present: Hint | None = None
        self._kind = kind
        self._rate = rate if kind == "vector" else min(rate or _USUAL_RATE, _USUAL_RATE)
        self._given: set[Code] = set()
        self._times: list[Seconds] = []  # of the block so far
        self._looks: list[Hint | None] = []  # what was wrong with each of the block's faces
        self._frames = self._faces = 0
        self._face_at: Seconds | None = None  # or the stream's start, until there is a face
        self._first: Floats | None = None
        self._moved = False
        self._changed: tuple[Seconds, Floats] | None = None

    def push(self, time: Seconds, values: Floats | None, face: Look | None = None) -> list[Hint]:
        """Add a frame that the recogniser accepted, and return the reasons that are new.

        Only with the tracker's `face` can a small, dark or turned one be told.
        """
        self._frames += 1
        self._times.append(time)
        if values is not None or self._face_at is None:
            self._face_at = time
        if values is not None:
            self._faces += 1
            self._moved = self._moved or self._moves(values)
        if face is not None:
            self._looks.append(fault_of(face))
        if len(self._times) < _BLOCK:
            return []
        found = self._judge_block()
        if time - self._face_at >= max(_PATIENCE, time - self._times[0]):
            found.append(_NO_FACE)
        if values is not None and self._is_frozen(time, values):
            found.append(_STILL)
        self.present = found[0] if found else None
        self._times, self._looks = [], []
        return self._new(found)

    def close(self) -> list[Hint]:
        """The reasons that only the whole stream shows. Ask when it has ended without a word."""
        found = self._judge_block() if self._frames < _BLOCK else []
        if 2 * self._faces < self._frames:
            found.append(_NO_FACE)
        elif self._faces and not self._moved:
            found.append(_STILL)
        elif self._frames < _SHORTEST_WORD:
            found.append(_SHORT)
        return self._new(found)

    def _new(self, found: list[Hint]) -> list[Hint]:
        new = [hint for hint in found if hint.code not in self._given]
        self._given.update(hint.code for hint in new)
        return new

    def _judge_block(self) -> list[Hint]:
        steps = [later - earlier for earlier, later in itertools.pairwise(self._times)]
        timing = _timing(statistics.median(steps), self._rate) if steps and self._rate else None
        looks = Counter(self._looks).most_common(1)[0][0] if self._looks else None
        return [hint for hint in (timing, looks) if hint]

    def _moves(self, values: Floats) -> bool:
        """Whether the mouth differs from the first frame's."""
        if self._first is None:
            self._first = np.array(values)
        if self._kind == "lips":
            return abs(_opening(values) - _opening(self._first)) > _LEAST_OPENING
        return self._differ(values, self._first)

    def _is_frozen(self, time: Seconds, values: Floats) -> bool:
        if self._kind == "vector":  # a sensor at rest may well repeat itself
            return False
        if self._changed is None or self._differ(values, self._changed[1]):
            self._changed = time, np.array(values)
        return time - self._changed[0] >= _PATIENCE

    def _differ(self, values: Floats, others: Floats) -> bool:
        return bool(np.add.reduce(np.abs(values - others)) > _FROZEN[self._kind] * len(values))


def diagnose(frames: Iterable[Frame], kind: Kind = "lips", rate: float | None = None) -> list[Hint]:
    """Every reason why a whole recording gave no word."""
    diagnosis = Diagnosis(kind, rate)
    return [hint for frame in frames for hint in diagnosis.push(*frame)] + diagnosis.close()


def fault_of(face: Look) -> Hint | None:
    """What makes a tracked face hard to read, if anything does."""
    if face.brightness < _LEAST_BRIGHTNESS:
        return _DARK
    if face.size < _LEAST_SIZE:
        return _SMALL
    return _TURNED if abs(face.yaw) > _MOST_YAW else None


def _opening(values: Floats) -> float:
    return float(values[_LOWER_LIP]) - float(values[_UPPER_LIP])


def _timing(step: Seconds, rate: float) -> Hint | None:
    """What is wrong with frames that are usually `step` apart, for a bank of `rate`."""
    if not 1 / _OTHER_UNIT < step * rate < _OTHER_UNIT:
        return Hint(
            "time_unit",
            f"frames are {step:.3g} seconds apart, where {1 / rate:.3g} is usual: "
            "give times in seconds, not in milliseconds or as frame numbers",
        )
    if step * rate > 1 / _SLOW:
        return Hint(
            "slow",
            f"the frame rate is only {1 / step:.3g} fps, too low to follow a word: "
            f"record at {rate:.3g} fps or more (dim light slows a webcam)",
        )
    return None
