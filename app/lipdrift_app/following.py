"""Following a stream's sentences, which a pause can end."""

import threading
from collections.abc import Callable

from lipdrift.events import Activity, Event, Result
from lipdrift.sentences import CLOSING_PAUSE, LONGEST_GAP


class Follower:
    """Hands on one stream's final results and its pauses, one at a time. It never blocks.

    Args:
        push: Takes each final result.
        pause: Is told that the speaker has stopped.
        live: A stream at rest reports nothing, so a timer tells of a pause. In a recording the
            next result's time does, and the outcome does not depend on the machine's speed.
    """

    def __init__(
        self, push: Callable[[Result], None], pause: Callable[[], None], *, live: bool
    ) -> None:
        self._push, self._pause, self._live = push, pause, live
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None
        self._speaking = False

    def __call__(self, event: Event) -> None:
        with self._lock:
            match event:
                case Result(final=True):
                    self._push(event)
                case Activity(kind="speech_begin" | "speech_end"):
                    self._speaking = event.kind == "speech_begin"
                case _:
                    return
            if self._timer:
                self._timer.cancel()
            if self._live:
                patience = LONGEST_GAP if self._speaking else CLOSING_PAUSE
                self._timer = threading.Timer(patience, self.finish)
                self._timer.daemon = True
                self._timer.start()

    def finish(self) -> None:
        """End a sentence that was waiting for more words. Call it when the stream ends."""
        with self._lock:
            if self._timer:
                self._timer.cancel()
            self._pause()
