"""Watching a live source's frames on their way to the recogniser."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from lipdrift.arrays import Seconds
from lipdrift.diagnosis import Diagnosis
from lipdrift.measurements import Frame

if TYPE_CHECKING:
    from lipdrift_app.actions import Dispatcher


class LiveWatch:
    """Says what is wrong with a live source, and tells the actions what is lost."""

    def __init__(
        self, diagnosis: Diagnosis, explain: Callable[[str], None], dispatcher: "Dispatcher | None"
    ) -> None:
        self._diagnosis, self._explain, self._dispatcher = diagnosis, explain, dispatcher
        self._origin = time.monotonic()

    def frames(self, source: Iterable[Frame]) -> Iterator[Frame]:
        """Pass the frames on."""
        for frame in source:
            self._origin = time.monotonic() - frame.time
            for hint in self._diagnosis.push(*frame):
                self._explain(hint.message)
            yield frame

    def clock_time(self, frame_time: Seconds) -> Seconds:
        """When a moment of the stream was filmed, by `time.monotonic`."""
        return self._origin + frame_time

    def connection(self, is_up: bool) -> None:
        """Note that the server has taken the stream, or is lost."""
