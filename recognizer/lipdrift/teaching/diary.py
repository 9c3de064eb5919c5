"""Writing a stream's results in a person's diary, without holding the stream up."""

import logging
import queue
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Self

from lipdrift.errors import LipdriftError
from lipdrift.events import REASONS, Result
from lipdrift.measurements import Frame, Kind, Measurements
from lipdrift.numeric.arrays import Seconds
from lipdrift.teaching.checks import check_take
from lipdrift.teaching.limits import LEAD_IN, LEAD_OUT
from lipdrift.teaching.operations import Teaching
from lipdrift.teaching.values import DiaryEntry, NewTake

logger = logging.getLogger(__name__)

_FRAMES_HELD = 900  # 15 s at 60 frames a second: the longest attempt, and its result's delay
_BACKLOG = 100  # entries that wait for a slow store. Any more are dropped.
_CLOSE_TIMEOUT: Seconds = 3.0  # the wait for the last entries, when the stream ends


class DiaryWriter:
    """Keeps the diary of one stream, whenever the person's settings ask for one.

    Its methods neither block nor raise, and may be called from any thread. Close it, or use it as
    a context manager.

    Args:
        teaching: The person's store, here or on a server.
        kind: The kind of the stream's measurements.
    """

    def __init__(self, teaching: Teaching, kind: Kind = "lips") -> None:
        self._teaching, self._kind = teaching, kind
        self._frames: deque[Frame] = deque(maxlen=_FRAMES_HELD)
        self._waiting: queue.SimpleQueue[tuple[DiaryEntry, NewTake | None] | None]
        self._waiting = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._write_all, name="diary", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def saw(self, frame: Frame) -> None:
        """Note a frame of the stream, so that a missed attempt can be replayed and taught."""
        if self._frames and frame.time <= self._frames[-1].time:  # its clock has begun again
            self._frames.clear()
        self._frames.append(frame)

    def heard(self, result: Result) -> None:
        """Note a result. An interim one is passed over."""
        if not result.final:
            return
        best = result.word or next((each.word for each in result.alternatives), "")
        reason, detail = (result.reason, REASONS[result.reason]) if result.reason else ("", "")
        entry = DiaryEntry(_now(), result.outcome, best, result.confidence, reason, detail)
        missed = result.outcome != "accept"
        self._add(entry, _cut(tuple(self._frames), self._kind, result) if missed else None)

    def acted(self, said: str, confidence: float, status: str, detail: str) -> None:
        """Note what became of a command."""
        self._add(DiaryEntry(_now(), "action", said, confidence, status, detail), None)

    def close(self) -> None:
        """Write what waits, for a few seconds at most."""
        self._waiting.put(None)
        self._thread.join(_CLOSE_TIMEOUT)

    def _add(self, entry: DiaryEntry, attempt: NewTake | None) -> None:
        if self._waiting.qsize() < _BACKLOG:
            self._waiting.put((entry, attempt))

    def _write_all(self) -> None:
        is_on = has_warned = False
        while item := self._waiting.get():
            try:
                # Asked first, so that no attempt is sent to a store that keeps no diary.
                if is_on := self._teaching.read().settings.diary_days > 0:
                    self._teaching.write_diary(*item)
                has_warned = False
            except LipdriftError as error:
                if is_on and not has_warned:
                    logger.warning("the diary is missing entries: %s", error)
                    has_warned = True


def _cut(frames: Sequence[Frame], kind: Kind, result: Result) -> NewTake | None:
    """The result's frames with the rest around them, or None if they could not be taught."""
    kept = (f for f in frames if result.start - LEAD_IN <= f.time <= result.end + LEAD_OUT)
    with suppress(LipdriftError):
        return check_take(NewTake(Measurements.from_frames(kind, kept), result.start, result.end))
    return None


def _now() -> str:
    return datetime.now().astimezone().isoformat(timespec="milliseconds")
