"""Finding the take that answers a lesson's prompt."""

import math

from lipdrift.diagnosis import diagnose
from lipdrift.errors import LipdriftError
from lipdrift.measurements import LONGEST_GAP, Frame
from lipdrift.numeric.arrays import Seconds
from lipdrift.teaching import NewTake
from lipdrift.teaching.limits import LEAD_IN, LEAD_OUT
from lipdrift_app.live import limits
from lipdrift_app.live.camera import RecentFrames
from lipdrift_app.live.cutting import OUT_OF_VIEW, TOO_SHORT, cut_take, movements

PAUSE: Seconds = 0.8
"""The stillness that ends a take. A shorter pause is part of a phrase."""

_LOOK_EVERY: Seconds = 0.1  # searching for the word at every frame would cost more than tracking
_LONGEST_SEARCH: Seconds = LEAD_IN + limits.TAKE_SECONDS + 2 * PAUSE


class Recorder:
    """Answers one prompt: it watches the frames, and returns the take when that is complete.

    A word is found by the movement of the lips, or marked by `press` and `release`.

    Args:
        seconds: Instead record for this long, from the next face on. That suits rest and talk.

    Attributes:
        active: Whether a take is under way.
    """

    def __init__(self, history: RecentFrames, seconds: Seconds | None = None) -> None:
        self._history, self._seconds = history, seconds
        self._last_seen = self._last_look = history.now
        self._asked, self.active = history.now, False
        self._began: Seconds | None = None  # of a take that is timed or marked
        self._released: Seconds | None = None

    @property
    def seconds_left(self) -> int | None:
        """What remains of a timed take that is under way."""
        if self._seconds is None or self._began is None:
            return None
        return math.ceil(self._began + self._seconds - self._history.now)

    def press(self) -> None:
        """The take begins now."""
        if self._seconds is None and math.isfinite(self._history.now):
            self._began, self._released, self.active = self._history.now, None, True

    def release(self) -> None:
        """The take ends now."""
        if self._seconds is None and self._began is not None and self._released is None:
            self._released = self._history.now

    def push(self, frame: Frame) -> NewTake | None:
        """See the history's latest frame. After an error, it waits for another attempt."""
        gap = frame.time - self._last_seen
        if frame.values is not None:
            self._last_seen = frame.time
        try:
            if self._seconds is not None:
                return self._timed(frame, self._seconds)
            if self.active and gap > LONGEST_GAP:
                raise LipdriftError(OUT_OF_VIEW)
            return self._found() if self._began is None else self._marked(self._began)
        except LipdriftError:
            self._asked, self.active = frame.time, False
            self._began = self._released = None
            raise

    def _timed(self, frame: Frame, seconds: Seconds) -> NewTake | None:
        if self._began is None and frame.values is not None:
            self._began, self.active = frame.time, True
        if self._began is None or frame.time < self._began + seconds:
            return None
        return NewTake(
            cut_take(self._history.since(self._began), self._began, frame.time).recording
        )

    def _marked(self, pressed: Seconds) -> NewTake | None:
        now, released = self._history.now, self._released
        if released is None:
            _check_length(now - pressed - PAUSE)  # the page lets go first
            return None
        if released - pressed < limits.SHORTEST_WORD:
            raise LipdriftError(TOO_SHORT)
        if now < released + LEAD_OUT:
            return None
        frames = self._history.since(pressed - 2 * LEAD_IN)
        found = movements(frames)
        earlier = max((end for _, end in found if end <= pressed), default=-math.inf)
        if spans := [(start, end) for start, end in found if end > pressed and start < released]:
            return cut_take(frames, spans[0][0], spans[-1][1], earlier)
        held = [frame for frame in frames if pressed <= frame.time <= released]
        if any(hint.code == "still" for hint in diagnose(held)):
            raise LipdriftError("your lips did not move")
        return cut_take(frames, pressed, released, earlier)

    def _found(self) -> NewTake | None:
        now = self._history.now
        if now < self._last_look + _LOOK_EVERY:
            return None
        self._last_look = now
        frames = self._history.since(max(self._asked - 2 * LEAD_IN, now - _LONGEST_SEARCH))
        found = movements(frames)
        # Movement that was under way when the prompt appeared is no answer to it.
        earlier = max((end for start, end in found if start < self._asked), default=-math.inf)
        spans = [(start, end) for start, end in found if start >= self._asked]
        self.active = bool(spans)
        if not spans:
            return None
        start, end = spans[0][0], spans[-1][1]
        _check_length(end - start)
        return cut_take(frames, start, end, earlier) if now >= end + PAUSE else None


def _check_length(seconds: Seconds) -> None:
    if seconds > limits.TAKE_SECONDS:
        raise LipdriftError(f"a take is limited to {limits.TAKE_SECONDS} seconds")
