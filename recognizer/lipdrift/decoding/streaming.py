"""What both hands-free decoders do: hold recent ticks, decide on spans of them, and move on."""

from abc import ABC, abstractmethod

import numpy as np

from lipdrift.bank import Bank
from lipdrift.confidence.pauses import PAUSE, Movement
from lipdrift.decoding.buffer import TickBuffer
from lipdrift.decoding.checkpoints import DecoderState, pack
from lipdrift.decoding.decisions import Decider
from lipdrift.decoding.single import INTERIM_EVERY
from lipdrift.events import Activity, Checkpoint, Event
from lipdrift.numeric.arrays import Floats, Seconds

CHECKPOINT_EVERY: Seconds = 2.0  # during rest; set by hand, to bound what a client must send again
ONSET_LAG: Seconds = 0.5  # a decoder notices speech within this long of its start; set by hand


class StreamingDecoder(ABC):
    """Finds words in a stream of any length, in constant memory.

    Attributes:
        speaking: Whether a word is under way.
    """

    def __init__(
        self, bank: Bank, interim: bool, decider: Decider, resumption: DecoderState | None
    ) -> None:
        self._bank, self._decider, self._ticks = bank, decider, bank.front_end.wait_ticks
        self._buffer = TickBuffer(bank.front_end, resumption.buffer if resumption else None)
        self._interim, self._next_interim = interim, -np.inf
        self.speaking, self._changed = False, -np.inf
        # The ticks on each side of a word in which its pauses are judged.
        self._reach = round(PAUSE * bank.rate) if decider.pauses else 0
        # The ticks that stay before the next word. With one more, the buffer is never empty.
        self._history = max(bank.margin + 1, self._reach)

    @staticmethod
    def serves(bank: Bank) -> bool:
        """Whether it can find words in the measurements that a bank reads."""
        return True

    @abstractmethod
    def push(self, times: Floats, values: Floats) -> list[Event]:
        """Add frames with a face in them."""

    @abstractmethod
    def _flush(self) -> list[Event]:
        """Give the finals for what is in the buffer, as no more of it will come."""

    @abstractmethod
    def _reset(self) -> None:
        """Get ready for an empty buffer."""

    def close(self, time: Seconds) -> list[Event]:
        """End any word in progress. Frames from `time` on are a fresh run."""
        self._buffer.finish()
        events = self._flush() if len(self._buffer) else []
        events += self._set_speaking(False, len(self._buffer))
        self._buffer = TickBuffer(self._bank.front_end)
        # Whoever comes back, however much later, may finish the sentence or begin another.
        self._decider.place = self._decider.place | self._decider.grammar.start()
        self._reset()
        return [*events, self._pack(time, None, np.empty(0))]

    def _checkpoint(self, decoder: Floats) -> Checkpoint:
        return self._pack(*self._buffer.snapshot(), decoder)

    def _pack(self, resend_from: Seconds, buffer: Floats | None, decoder: Floats) -> Checkpoint:
        place, decider = self._decider.place, self._decider.snapshot()
        return pack(self._bank, DecoderState(resend_from, place, decider, buffer, decoder))

    def _set_speaking(self, speaking: bool, tick: int) -> list[Event]:
        if speaking == self.speaking:
            return []
        self.speaking, self._changed = speaking, max(self._changed, self._buffer.time(tick))
        asleep = self._decider.wake.advance(self._changed) if self._decider.wake else []
        return [*asleep, Activity("speech_begin" if speaking else "speech_end", self._changed)]

    def _decide(
        self, start: int, end: int, now: int, *, final: bool, is_word: bool = True
    ) -> list[Event]:
        """Score the ticks from `start` to `end`, by what was known at tick `now`."""
        bank, buffer, decider, movement = self._bank, self._buffer, self._decider, Movement()
        scorer = bank.networks.take_scorer(bank.rate, "found")
        scorer.push(buffer.features(max(start - bank.margin, 0), min(end + bank.margin, now)))
        if decider.pauses:
            shapes = buffer.shapes(now + bank.front_end.look_ahead)
            movement = Movement.beside(shapes, start, end, bank.rate)
        span = buffer.time(start), buffer.time(end)
        decision = decider.decide(
            scorer.evidence(), *span, final=final, movement=movement, is_word=is_word
        )
        return decider.report(decision)

    def _interims(self, start: int, end: int, now: int) -> list[Event]:
        if not self._interim or self._buffer.time(now) < self._next_interim:
            return []
        self._next_interim = self._buffer.time(now) + INTERIM_EVERY
        return self._decide(start, end, now, final=False)
