"""Why a stream may give no words: a still picture, too few frames, a small face, and the like.

A `Diagnosis` watches the frames that go to a recogniser. It needs no bank. It judges a block of
frames at a time, which is cheap enough for a server to do for every stream.
"""

import itertools
import math
import statistics
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from lipdrift.measurements import LIPS_WIDTH, TRACKED_MOUTH_WIDTH, Frame, Kind
from lipdrift.numeric.arrays import Floats, Seconds

Code: TypeAlias = Literal[
    "time_unit",
    "slow",
    "no_picture",
    "no_face",
    "other_face",
    "dark",
    "flicker",
    "small",
    "turned",
    "still",
    "short",
    "dropped",
]

# These six are set by hand.
_BLOCK = 16  # frames that are judged together: half a second of a webcam
_FEWEST, _BLOCK_SPAN = 5, 0.75  # a slow camera's block ends after both these frames and seconds
_PATIENCE: Seconds = 2.0  # a face that is missing or frozen for this long is reported
_MISSING: Seconds = 0.75  # `present` shows a missing face after this; a passing hand is quicker
_REMINDER: Seconds = 60.0  # a reason is given again only after it was absent for this long

# Rates are shares of the bank's. GRID's digits, at 25 fps, survive 15 fps and are lost at 12.5.
_USUAL_RATE = 25.0
_SLOW = 0.55
_OTHER_UNIT = 20  # times slower or faster than the bank's rate, which no camera is

_SHORTEST_WORD = 4  # frames, set by hand

# The mean change of a frame's values. One photograph, tracked again and again, changes by 0.012;
# a face at rest before a webcam, by 0.03 or more.
_FROZEN = {"lips": 0.02, "mouth": 0.002, "vector": 0.0}
_UPPER_LIP, _LOWER_LIP = 2 * 25 + 1, 2 * 35 + 1  # the heights of the inner lips' middles
_LEAST_OPENING = 0.015  # sensor noise moves the lips by 0.007, and a word by about 0.09


@dataclass(frozen=True)
class Hint:
    """One reason: a code for programs, and for people a sentence that ends with the remedy."""

    code: Code
    message: str


_SENTENCES: dict[Code, str] = {
    "no_picture": "no picture is coming: check the camera and its connection",
    "no_face": (
        "no face is in view: face the camera, come closer, and light the face from the front"
    ),
    "other_face": (
        "a different face is in view, and is not read: "
        "come back to where you were, or start again to change speaker"
    ),
    "dark": "the face is too dark: light it from the front",
    "flicker": (
        "the light flickers: use another lamp, "
        "or set the camera's anti-flicker to the mains frequency, 50 or 60 Hz"
    ),
    "small": "the face is too small: come closer, or record at a higher resolution",
    "turned": "the head is turned too far: face the camera",
    "still": "nothing moves, as in a still picture or from a frozen camera: give video of speech",
    "short": "there are too few frames to hold a word: give video of the whole word",
}
HINTS = {code: Hint(code, sentence) for code, sentence in _SENTENCES.items()}
"""The reasons whose sentences quote no figure."""


class Diagnosis:
    """Watches one stream, and gives each reason once, or again if it returns after a minute.

    Args:
        kind: What the frames' values are.
        rate: The bank's frames a second, if it is known. Without it, video is taken to need 25,
            and a `vector` may come at any rate.
    """

    def __init__(self, kind: Kind = "lips", rate: float | None = None) -> None:
        self._kind = kind
        self._rate = rate if kind == "vector" else min(rate or _USUAL_RATE, _USUAL_RATE)
        self._held_at: dict[Code, tuple[Seconds, int]] = {}  # each reason's last time and frame
        self._of_block: Hint | None = None  # the most serious reason in the last whole block
        self._absence: Code | None = None  # why there has been no face for a while
        self._now: Seconds = 0.0
        self._times: list[Seconds] = []  # of the block so far
        self._problems: list[Code | None] = []  # of each face in the block
        self._frames = self._faces = 0
        self._misses = 0  # frames since the last face
        self._face_at: Seconds | None = None  # or the stream's start, until there is a face
        self._first: Floats | None = None  # the first face
        self._moved = False  # whether any face has differed from the first
        self._changed: tuple[Seconds, Floats] | None = None  # when the values last changed

    @property
    def present(self) -> Hint | None:
        """The most serious reason that holds for the latest frames, given before or not."""
        return HINTS[self._absence] if self._absence else self._of_block

    def push(self, time: Seconds, values: Floats | None, problem: Code | None = None) -> list[Hint]:
        """Add a frame that the recogniser accepted, and return the reasons that are new.

        `problem` is that of the frame's `Observation`. Only the image can show most of those.
        """
        self._frames += 1
        self._now = time
        self._times.append(time)
        found: list[Hint] = []
        if values is None:
            found += self._miss(time, problem)
        else:
            if self._kind != "vector" and len(values) == TRACKED_MOUTH_WIDTH:
                self._kind, values = "lips", values[:LIPS_WIDTH]  # a tracked mouth begins with lips
            self._faces += 1
            self._face_at, self._absence, self._misses = time, None, 0
            self._moved = self._moved or self._moves(values)
            self._problems.append(problem)
        count = len(self._times)
        if count == _BLOCK or (count >= _FEWEST and time - self._times[0] >= _BLOCK_SPAN):
            of_block = self._judge_block()
            if values is not None and self._is_frozen(time, values):
                of_block.append(HINTS["still"])
            self._of_block = of_block[0] if of_block else None
            self._times, self._problems = [], []
            found += of_block
        return self._new(found)

    def close(self) -> list[Hint]:
        """The reasons that only the whole stream shows. Ask when it has ended without a word."""
        found = self._judge_block() if self._frames < _BLOCK else []
        if 2 * self._faces < self._frames:
            found.append(HINTS["no_face"])
        elif self._faces and not self._moved:
            found.append(HINTS["still"])
        elif self._frames < _SHORTEST_WORD:
            found.append(HINTS["short"])
        return self._new([hint for hint in found if hint.code not in self._held_at])

    def _miss(self, time: Seconds, problem: Code | None) -> list[Hint]:
        """The reasons that a frame without values gives."""
        if problem == "no_picture":  # the source reports this itself
            self._face_at, self._absence = None, problem
            self._times.clear()  # the gaps between its retries are not a frame rate
            return []
        if self._face_at is None:
            self._face_at = time
        if problem == "other_face":
            self._absence = problem
            return [HINTS[problem]]
        if time - self._face_at > _MISSING:
            self._absence = problem or "no_face"
        self._misses += 1  # frames count too: if times are in milliseconds, any gap seems long
        is_long = time - self._face_at >= _PATIENCE and self._misses >= _BLOCK
        return [HINTS["no_face"]] if is_long else []

    def _new(self, found: list[Hint]) -> list[Hint]:
        """The reasons that have not held lately. All of `found` now count as having held."""
        new = [hint for hint in found if not self._held_lately(hint.code)]
        self._held_at.update((hint.code, (self._now, self._frames)) for hint in found)
        return new

    def _held_lately(self, code: Code) -> bool:
        time, frame = self._held_at.get(code, (-math.inf, -math.inf))
        return self._now - time < _REMINDER or self._frames - frame <= _BLOCK

    def _judge_block(self) -> list[Hint]:
        """The reasons of a block: its frame rate, and the problem that most faces have."""
        steps = [later - earlier for earlier, later in itertools.pairwise(self._times)]
        timing = None
        if steps and self._rate:
            timing = _timing(statistics.median(steps), self._rate, self._kind)
        usual = Counter(self._problems).most_common(1)[0][0] if self._problems else None
        return [hint for hint in (timing, usual and HINTS[usual]) if hint]

    def _moves(self, values: Floats) -> bool:
        """Whether the mouth differs from the first frame's."""
        if self._first is None:
            self._first = np.array(values)
        if self._kind == "lips":
            return abs(lip_opening(values) - lip_opening(self._first)) > _LEAST_OPENING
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


def lip_opening(values: Floats) -> float:
    """The gap between the lips in `lips` measurements, in distances between the eyes' corners."""
    return float(values[_LOWER_LIP]) - float(values[_UPPER_LIP])


def _timing(step: Seconds, rate: float, kind: Kind) -> Hint | None:
    """What is wrong with frames that are usually `step` apart, for a bank of `rate`."""
    if not 1 / _OTHER_UNIT < step * rate < _OTHER_UNIT:
        return Hint(
            "time_unit",
            f"frames are {step:.3g} seconds apart, where {1 / rate:.3g} is usual: "
            "give times in seconds, not in milliseconds or as frame numbers",
        )
    if step * rate <= 1 / _SLOW:
        return None
    if kind == "vector":
        return Hint(
            "slow",
            f"the frames come at {1 / step:.3g} a second, but the bank was taught at {rate:.3g}: "
            "check --fps, or the unit of the times",
        )
    return Hint(
        "slow",
        f"the frame rate is only {1 / step:.3g} fps, too low to follow a word: "
        f"record at {rate:.3g} fps or more (dim light slows a webcam)",
    )
