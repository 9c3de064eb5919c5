"""Hands-free recognition with the paper's networks, which have no entry or exit to chain.

The speaking detector cuts the stream at pauses, and each piece is scored as one word.
"""

import numpy as np

from lipdrift.bank import Bank
from lipdrift.decoding.checkpoints import DecoderState, require
from lipdrift.decoding.decisions import Decider
from lipdrift.decoding.streaming import CHECKPOINT_EVERY, StreamingDecoder
from lipdrift.errors import LipdriftError
from lipdrift.events import Event
from lipdrift.numeric.arrays import Floats, Seconds
from lipdrift.speaking import SpeakingDetector

# All four are set by hand, and serve only the paper's model.
PAUSE: Seconds = 0.25  # this much rest ends a word
SHORTEST_WORD: Seconds = 0.15  # a shorter movement is not reported
LONGEST_WORD: Seconds = 6.0  # a longer one is cut here, and scored
_DETECTOR_LAG: Seconds = 0.08  # how late the detector is taken to notice a start or an end


class PausingDecoder(StreamingDecoder):
    """Scores what lies between pauses."""

    _span: tuple[int, int] | None  # the first tick of the speech in progress, and its latest

    def __init__(
        self, bank: Bank, interim: bool, decider: Decider, resumption: DecoderState | None
    ) -> None:
        if not self.serves(bank):
            raise LipdriftError(
                "the paper's model needs face video to find words by itself; "
                "use single mode (--single), or train a paced bank"
            )
        super().__init__(bank, interim, decider, resumption)
        self._lag = self._ticks(_DETECTOR_LAG)
        self._pause = max(self._ticks(PAUSE), self._reach - self._lag)
        self._reset()
        if resumption and resumption.buffer is not None:
            require(len(resumption.decoder) > 2)
            self._heard, self._last_word = map(float, resumption.decoder[:2])
            self._detector = SpeakingDetector(resumption.decoder[2:])

    @staticmethod
    def serves(bank: Bank) -> bool:
        """The detector reads the shape of a tracked mouth."""
        return bank.front_end.layout.shape_map is not None

    def push(self, times: Floats, values: Floats) -> list[Event]:
        """Add frames with a face in them."""
        frames = zip(times.tolist(), values, strict=True)
        return [event for frame in frames for event in self._push(*frame)]

    def _push(self, time: Seconds, values: Floats) -> list[Event]:
        self._buffer.append(np.array([time]), values[None])
        if time <= self._heard:  # sent again after a checkpoint, for the buffer alone
            return []
        self._heard, now = time, self._buffer.due
        if self._detector.push(time, values):
            self._span = self._span[0] if self._span else max(now - 1 - self._lag, 0), now
        if self._span is None:
            rested = now - self._lag - self._history > self._ticks(CHECKPOINT_EVERY)
            return [self._move_on()] if rested else []
        start, end = self._span
        if now - end >= self._pause or now - start >= self._ticks(LONGEST_WORD):
            return self._flush()
        if end - start < self._ticks(SHORTEST_WORD) + self._lag:
            return []
        return self._set_speaking(True, start) + self._interims(start, end, len(self._buffer))

    def _reset(self) -> None:
        self._detector = SpeakingDetector()
        self._span = None
        self._heard = self._last_word = -1e14

    def _flush(self) -> list[Event]:
        span, self._span = self._span, None
        if not span or not self.speaking:
            return []
        start, end = span[0], max(span[1] - self._lag, span[0] + 1)
        events = self._decide(start, end, len(self._buffer), final=True)
        self._last_word = self._buffer.time(end)
        ended = self._set_speaking(False, end)
        return [*events, self._move_on(), *ended]

    def _move_on(self) -> Event:
        if self._heard - self._last_word > self._decider.options.sentence_timeout:
            self._decider.place = self._decider.grammar.start()
        self._buffer.drop(max(len(self._buffer) - self._lag - self._history, 0))
        times = [self._heard, self._last_word]
        return self._checkpoint(np.concatenate([times, self._detector.state()]))
