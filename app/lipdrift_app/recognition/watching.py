"""Watching a live source on its way to the recogniser: its faults, its losses and its clock."""

import bisect
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from lipdrift.diagnosis import Diagnosis
from lipdrift.measurements import Frame
from lipdrift.numeric.arrays import Seconds
from lipdrift.vision.observation import Observation
from lipdrift_app.output.terminal import notify, warn

if TYPE_CHECKING:
    from lipdrift_app.actions import Dispatcher
    from lipdrift_app.actions.presence import Subject

_FRAMES_TIMED = 1800  # half a minute at 60 fps, which is longer than any result takes to come
# A stream that gains more than this on the clock in a second is a recording, poured in at speed.
_MOST_GAIN: Seconds = 0.1
_LONGEST_STEP: Seconds = 0.5  # between the frames of any usable camera


class StreamClock:
    """Turns a live stream's times into those of `time.monotonic`.

    Frames say when they were captured. Those of a recording that comes through a pipe seem to have
    been captured as fast as they are read, which would shorten every pause in it. So while a stream
    outruns the clock, it keeps its own spacing.
    """

    def __init__(self) -> None:
        self._origins: deque[tuple[Seconds, Seconds]] = deque(maxlen=_FRAMES_TIMED)
        self._origin = -math.inf  # the clock's reading at the stream's time 0
        self._checked = -math.inf, math.inf  # a frame of about a second ago, and its own origin

    def add(self, time: Seconds, captured: Seconds) -> None:
        """Note when the frame of `time` was captured."""
        origin = captured - time
        # Times leap over a stall. That is no gain, and the backlog after it must stay old.
        leaps = bool(self._origins) and time - self._origins[-1][0] > _LONGEST_STEP
        if leaps or time >= self._checked[0] + 1:
            if leaps or origin > self._checked[1] - _MOST_GAIN:
                self._origin = origin
            self._checked = time, origin
        self._origin = max(self._origin, origin)
        self._origins.append((time, self._origin))

    def read(self, time: Seconds) -> Seconds | None:
        """The clock's reading at a recent time of the stream, or None if no frame gave one."""
        if not (origins := list(self._origins)):  # a copy, since another thread may be adding
            return None
        # A word's end lies just after its last frame, and the next frame may follow a long stall.
        before = bisect.bisect_left(origins, (time, -math.inf)) - 1
        return time + origins[max(before, 0)][1]


class LiveWatch:
    """Says what is wrong with a live source or its server, and tells the actions what is lost."""

    def __init__(
        self, diagnosis: Diagnosis, explain: Callable[[str], None], dispatcher: "Dispatcher | None"
    ) -> None:
        self.clock = StreamClock()
        self._diagnosis, self._explain, self._dispatcher = diagnosis, explain, dispatcher
        self._server_is_lost = False

    def frames(self, observations: Iterable[Observation]) -> Iterator[Frame]:
        """Pass the source's frames on."""
        for seen in observations:
            if seen.captured is not None:
                self.clock.add(seen.time, seen.captured)
            for hint in self._diagnosis.push(seen.time, seen.values, seen.problem):
                self._explain(hint.message)
            self._notice("camera", seen.problem != "no_picture")
            self._notice("face", seen.values is not None)
            yield seen.frame
            # A pipe that stalls says nothing. So both count as lost until the next frame comes.
            self._notice("camera", present=False)
            self._notice("face", present=False)

    def connection(self, is_up: bool) -> None:
        """Note that a server has taken the stream, or is lost."""
        if is_up and self._server_is_lost:
            notify("the server is back")
        elif not is_up and not self._server_is_lost:
            warn("the server is lost; trying again until it is back")
        self._server_is_lost = not is_up
        self._notice("server", is_up)

    def _notice(self, subject: "Subject", present: bool) -> None:
        if self._dispatcher:
            self._dispatcher.notice(subject, present)
