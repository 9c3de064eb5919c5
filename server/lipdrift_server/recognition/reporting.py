"""Counts a stream's frames, and sends its events and hints."""

import math
from collections.abc import Awaitable, Callable
from typing import TypeAlias

from lipdrift.bank import Bank
from lipdrift.diagnosis import Code, Diagnosis, Hint
from lipdrift.errors import FrameError, LipdriftError
from lipdrift.events import Activity, Event, Result
from lipdrift.measurements import Frame
from lipdrift.numeric.arrays import Seconds
from lipdrift_server.limits.admission import Slot
from lipdrift_server.metrics import Metrics
from lipdrift_server.refusal import Refusal, over_limit, shutting_down, status_of

Send: TypeAlias = Callable[[list[Event], list[Hint]], Awaitable[None]]


class Reporter:
    """Follows what one stream's recogniser has taken and decided.

    Args:
        single: The stream holds one word.
        resumed: The stream began at a checkpoint, so an earlier call may have had its words.
    """

    def __init__(
        self,
        bank: Bank,
        slot: Slot,
        send: Send,
        max_frame_rate: int,
        metrics: Metrics,
        *,
        single: bool,
        resumed: bool,
    ) -> None:
        self.single = single
        self._slot, self._send, self._metrics = slot, send, metrics
        self._max_frame_rate = max_frame_rate
        self._diagnosis = Diagnosis(bank.kind, bank.rate)
        self._has_word = resumed
        self._frames = 0
        self._second_began = -math.inf

    def count(self, time: Seconds) -> None:
        """Count a frame, whether or not the recogniser gets it, and enforce `--max-frame-rate`."""
        if self._frames % self._max_frame_rate == 0:
            if time - self._second_began < 0.999:  # not 1, since times are rounded
                what = "too many frames a second"
                raise self.refusal(over_limit(what, self._max_frame_rate, "max-frame-rate"), time)
            self._second_began = time
        self._frames += 1

    def diagnose(self, frames: list[Frame], problem: Code | None) -> list[Hint]:
        """Count frames that the recogniser has taken, and return the new hints about them."""
        hints = []
        for time, values in frames:
            self.count(time)
            hints += self._diagnosis.push(time, values, problem)
        return hints

    def refusal(self, error: LipdriftError, time: Seconds) -> Refusal:
        """The refusal of the next frame, which names its number and its time."""
        message = f"frame {self._frames} (at {time:g} s): {error}"
        # Times in another unit make a take too long before it has frames enough for a hint.
        if self.single and isinstance(error, FrameError) and "single take" in message:
            hints = self._diagnosis.push(time, None) + self._diagnosis.close()
            message += "".join(f" ({hint.message})" for hint in hints if hint.code == "time_unit")
        return Refusal(status_of(error), message)

    async def report(self, events: list[Event], hints: list[Hint]) -> None:
        """Send events and hints. If the server is stopping, end the stream after its word."""
        slot = self._slot
        in_word = slot.in_word
        for event in events:
            if isinstance(event, Activity) and event.kind not in ("awake", "asleep"):
                in_word = self.single or event.kind == "speech_begin"
        word_ended = self._count_finals(events)
        slot.in_word |= in_word  # a word that has ended is protected until its result is sent
        if events or hints:
            await self._send(events, hints)
        slot.in_word = in_word
        if slot.leaving and (word_ended or not in_word):
            raise shutting_down()

    async def report_last(self, events: list[Event]) -> None:
        """Send the events of the stream's close. If it had no word, also send the reasons."""
        self._count_finals(events)
        hints = [] if self._has_word or not self._frames else self._diagnosis.close()
        if events or hints:
            await self._send(events, hints)

    def _count_finals(self, events: list[Event]) -> int:
        finals = [event for event in events if isinstance(event, Result) and event.final]
        for final in finals:
            self._metrics.count_final(final)
            self._has_word |= final.word is not None
        return len(finals)
