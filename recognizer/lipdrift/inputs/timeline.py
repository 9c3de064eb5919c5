"""Turns a video's timestamps, which may be missing, repeat or start again, into rising times."""

import statistics
from collections import deque

from lipdrift.inputs.warning import Warn
from lipdrift.numeric.arrays import Seconds

_LONGEST_JUMP: Seconds = 10.0  # FFmpeg's own dts_delta_threshold
_PAUSE: Seconds = 0.19  # four frames lost at 25 fps, which a word seldom survives
_PAUSE_STEPS = 4  # the same four frames, for slower video
_JITTER_STEPS = 1.5  # a stamp no further back than this is a repeat, and not a new start


class Timeline:
    """Gives each frame of one stream its time, from 0.

    Args:
        rate: The frames a second that the stream declares.
        splices: The format lets its clock jump, as MPEG's do, so a leap forwards may be no pause.
        warn: Receives a warning for the first jump and for the first pause.

    Attributes:
        repeats: How many frames have been given no time.
    """

    def __init__(self, rate: float, splices: bool, warn: Warn) -> None:
        self.repeats = 0
        self._splices, self._warn = splices, warn
        self._steps = deque([1 / rate], maxlen=9)
        self._latest: Seconds | None = None
        self._shift: Seconds | None = None
        self._risen = self._jumped = self._paused = False

    def place(self, stamp: Seconds | None, sound: Seconds = 0.0) -> Seconds | None:
        """A frame's time, or None if it only repeats the time before, as some of a browser's do.

        `sound` is the length of the audio so far. If it covers a leap, the picture only paused.
        """
        step = statistics.median(self._steps)
        now = 0.0 if self._latest is None else self._latest + step
        if stamp is not None and self._latest is not None and self._shift is not None:
            ahead = round(stamp + self._shift - self._latest, 8)
            leaps = min(ahead, stamp + self._shift - sound) > max(_LONGEST_JUMP, 2 * step)
            if ahead < -_JITTER_STEPS * step or (leaps and self._splices):
                self._note_jump(now, ahead)
            elif ahead > 0:
                now = stamp + self._shift
                self._note_step(self._latest, now, step)
            elif self._risen:
                self.repeats += 1
                return None
        if stamp is not None:
            self._shift = now - stamp
        self._latest = now
        return round(now, 9)

    def _note_jump(self, now: Seconds, ahead: Seconds) -> None:
        if self._risen and not self._jumped:
            self._jumped = True
            self._warn(
                f"the timestamps jump by {ahead:+.2f} s at {now:.2f} s, as where recordings were "
                "joined: times run on without the jump"
            )

    def _note_step(self, latest: Seconds, now: Seconds, usual: Seconds) -> None:
        if now - latest > max(_PAUSE, _PAUSE_STEPS * usual) and not self._paused:
            self._paused = True
            self._warn(f"there is no picture between {latest:.2f} and {now:.2f} s")
        self._risen = True
        self._steps.append(now - latest)
