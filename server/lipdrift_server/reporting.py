"""What follows from the frames that a stream's recogniser has taken or refused."""

import math
from collections.abc import Awaitable, Callable
from time import monotonic
from typing import TypeAlias

from lipdrift.bank import Bank
from lipdrift.diagnosis import Code, Diagnosis, Hint
from lipdrift.errors import FrameError, LipdriftError
from lipdrift.events import Activity, Event, Result
from lipdrift.numeric.arrays import Floats, Seconds
from lipdrift_server.admission import Slot
from lipdrift_server.metrics import Metrics
from lipdrift_server.refusal import Refusal, over_limit, status_of

Send: TypeAlias = Callable[[list[Event], list[Hint]], Awaitable[None]]

_HINT_AGAIN: Seconds = 60.0  # as for the hints of `Diagnosis`


class Reporter:
    """Counts one stream's frames and finals, looks for hints, and passes its events to `send`."""

    def __init__(
        self, bank: Bank, slot: Slot, send: Send, max_frame_rate: int, metrics: Metrics
    ) -> None:
        self._slot, self._send, self._metrics = slot, send, metrics
        self._max_frame_rate = max_frame_rate
        self._diagnosis = Diagnosis(bank.kind, bank.rate)
        self._heard = slot.resumed  # its words may have come in earlier calls
        self._frames = 0
        self._second_began = self._hinted_at = -math.inf

    def count(self, time: Seconds) -> None:
        """Count a frame, whether or not the recogniser gets it."""
        if self._frames % self._max_frame_rate == 0:
            if time - self._second_began < 0.999:  # not 1, since times are rounded
                what = "too many frames a second"
                raise self.blame(over_limit(what, self._max_frame_rate, "max-frame-rate"), time)
            self._second_began = time
        self._frames += 1

    def accept(
        self, time: Seconds, values: Floats | None, problem: Code | None = None
    ) -> list[Hint]:
        """Count a frame that the recogniser has taken, and return what newly seems wrong."""
        self.count(time)
        return self._diagnosis.push(time, values, problem)

    def blame(self, error: LipdriftError, time: Seconds) -> Refusal:
        """The refusal of the next frame."""
        message = f"frame {self._frames} (at {time:g} s): {error}"
        # Times in another unit make a take too long before it has frames enough for a hint.
        if self._slot.single and isinstance(error, FrameError) and "single take" in message:
            hints = self._diagnosis.push(time, None) + self._diagnosis.close()
            message += "".join(f" ({hint.message})" for hint in hints if hint.code == "time_unit")
        return Refusal(status_of(error), message)

    async def report(self, events: list[Event], hints: list[Hint]) -> None:
        """Send what some frames have decided. A stream that is leaving may end here."""
        ended, in_word = self._note(events)
        if events or hints:
            await self._send(events, hints)
        self._slot.in_word = in_word
        self._slot.leave_if_due(word_ended=ended)

    async def hint(self, hint: Hint) -> None:
        """Send a hint of the server's own, unless one went within the last minute."""
        if monotonic() - self._hinted_at > _HINT_AGAIN:
            self._hinted_at = monotonic()
            await self._send([], [hint])

    async def report_last(self, events: list[Event]) -> None:
        """Send what the stream's close has decided, and why it had no word if it had none."""
        self._note(events)
        hints = [] if self._heard or not self._frames else self._diagnosis.close()
        if events or hints:
            await self._send(events, hints)

    def _note(self, events: list[Event]) -> tuple[bool, bool]:
        """Whether a word ended among these events, and whether one is under way after them."""
        ended, in_word = False, self._slot.in_word
        for event in events:
            if isinstance(event, Result) and event.final:
                self._metrics.count_final(event)
                self._heard |= event.word is not None
                ended = True
            elif isinstance(event, Activity) and event.kind not in ("awake", "asleep"):
                in_word = self._slot.single or event.kind == "speech_begin"
        self._slot.in_word |= in_word
        return ended, in_word
