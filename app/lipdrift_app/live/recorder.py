"""Finding the take that answers a prompt."""

import math
from dataclasses import dataclass

import numpy as np

from lipdrift.arrays import Seconds
from lipdrift.errors import LipdriftError
from lipdrift.measurements import Frame, Measurements
from lipdrift.speaking import SpeakingDetector, find_takes
from lipdrift.speaking.motion import mouth_shape
from lipdrift.speaking.spans import find_word
from lipdrift_app.live import limits
from lipdrift_app.live.camera import History
from lipdrift_app.live.takes import LEAD_IN, LEAD_OUT, cut_take
from lipdrift_training.takes import Take

PAUSE: Seconds = 0.6
"""The stillness that ends a take. A shorter pause is part of a phrase."""

LONGEST_GAP: Seconds = 0.5
"""A word in which the face goes unseen for longer is asked for again."""

SETTLED = 0.2
"""A mouth has settled within this share of its farthest distance from where it ends."""

SETTLING: Seconds = 0.2

ONSET_LAG: Seconds = 0.3
"""The detector misses a word's soft start: by up to 0.23 s in the `webcam` corpus."""


@dataclass
class _Attempt:
    """A take under way. Its lead-in reaches back no further than `earliest`."""

    start: Seconds
    earliest: Seconds = -math.inf
    held: bool = False
    released: Seconds | None = None


class Recorder:
    """Watches the frames, and returns a take when the prompted one is complete.

    A word is found by the movement of the lips, or marked by `press` and `release`. Rest and talk
    are recorded for a fixed time.
    """

    def __init__(self, history: History) -> None:
        self._history = history
        self._detector = SpeakingDetector()
        self._moving = False
        self._last_moved = self._last_seen = -math.inf
        self._word: str | None = None
        self._seconds: Seconds | None = None
        self._attempt: _Attempt | None = None

    @property
    def active(self) -> bool:
        """Whether a take is under way."""
        return self._attempt is not None

    @property
    def seconds_left(self) -> int | None:
        """What remains of a timed take that is under way."""
        if not (self._attempt and self._seconds):
            return None
        return math.ceil(self._attempt.start + self._seconds - self._history.now)

    def prompt(self, word: str, seconds: Seconds | None = None) -> None:
        """Wait for `word`, or with `seconds` record that long from the next face on."""
        self._word, self._seconds, self._attempt = word, seconds, None

    def cancel(self) -> None:
        """Wait for nothing."""
        self._word = self._seconds = self._attempt = None

    def press(self) -> None:
        """The take begins now."""
        if self._word and not self._seconds and self._history:
            self._attempt = _Attempt(self._history.now, held=True)

    def release(self) -> None:
        """The take ends now."""
        if self._attempt and self._attempt.held:
            self._attempt.held, self._attempt.released = False, self._history.now

    def push(self, frame: Frame) -> Take | None:
        """See the history's latest frame. After an error the same prompt is still waiting."""
        now, values = frame
        gap, was_moving = now - self._last_seen, self._moving
        if values is not None:
            self._moving, self._last_seen = self._detector.push(now, values), now
            # Movement that was under way when the prompt appeared is no answer to it.
            begins = self._seconds or (self._moving and not was_moving)
            if begins and self._word and not self._attempt:
                self._attempt = _Attempt(now, earliest=self._last_moved)
            if self._moving:
                self._last_moved = now
        if not (self._word and self._attempt):
            return None
        try:
            if self._seconds:
                take = self._timed(self._word, self._attempt.start, self._seconds)
            elif gap > LONGEST_GAP:
                raise LipdriftError("your face was out of view for part of that")
            else:
                take = self._spoken(self._word, self._attempt)
        except LipdriftError:
            self._attempt = None
            raise
        if take:
            self.cancel()
        return take

    def _timed(self, label: str, start: Seconds, seconds: Seconds) -> Take | None:
        if self._history.now < start + seconds:
            return None
        take = cut_take(self._history, label, start, self._history.now, earliest=start)
        return Take(label, take.recording)

    def _spoken(self, word: str, attempt: _Attempt) -> Take | None:
        now = self._history.now
        if attempt.released is not None:
            if now < attempt.released + LEAD_OUT:
                return None
            marked = (attempt.start, attempt.released)
            return cut_take(self._history, word, *(self._movement(*marked) or marked))
        if attempt.held or now < self._last_moved + PAUSE:
            if now > attempt.start + limits.TAKE_SECONDS + PAUSE:
                raise LipdriftError(f"a take is limited to {limits.TAKE_SECONDS} seconds")
            return None
        if span := self._movement(attempt.start, self._last_moved):
            return cut_take(self._history, word, *span, attempt.earliest)
        self._attempt = None  # a twitch
        return None

    def _movement(self, start: Seconds, end: Seconds) -> tuple[Seconds, Seconds] | None:
        """The edges of the speech that overlaps a span, which only hindsight can place."""
        recent = Measurements.from_frames("lips", self._history.since(start - 3 * LEAD_IN))
        spans = [span for span in find_takes(recent) if span[1] > start and span[0] < end]
        if not spans:
            return None
        return _without_still_tail(recent, _onset(recent, spans[0][0]), spans[-1][1])


def _onset(recording: Measurements, detected: Seconds) -> Seconds:
    """Where training's word finder puts the start, if that is just before the detector's."""
    near = recording.between(detected - LEAD_IN, math.inf)
    found, _ = find_word(near.times[near.seen], near.values[near.seen])
    return found if detected - ONSET_LAG <= found < detected else detected


def _without_still_tail(
    recording: Measurements, start: Seconds, end: Seconds
) -> tuple[Seconds, Seconds]:
    """The span up to where the mouth has settled.

    The detector waits to be sure that speech is over. Taught with that wait inside it, a word
    would be recognised that much later.
    """
    span = recording.between(start, math.nextafter(end, math.inf))
    times, shapes = span.times[span.seen], mouth_shape(span.values[span.seen])
    distances = np.linalg.norm(shapes - np.median(shapes[-3:], axis=0), axis=1)
    last_away = times[distances >= SETTLED * distances.max()][-1]
    return start, min(end, float(last_away) + SETTLING)
