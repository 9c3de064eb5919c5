"""What both hands-free decoders do: hold recent ticks, decide on spans of them, and move on."""

from abc import ABC, abstractmethod

import numpy as np

from lipdrift.arrays import Floats, Seconds
from lipdrift.bank import Bank
from lipdrift.decoding.buffer import TickBuffer
from lipdrift.decoding.checkpoints import Resumption, pack
from lipdrift.decoding.decisions import Decider
from lipdrift.decoding.single import INTERIM_EVERY
from lipdrift.events import Activity, Checkpoint, Event, Result

CHECKPOINT_EVERY: Seconds = 2.0
SENTENCE_TIMEOUT: Seconds = 5.0
"""After this much rest, an unfinished sentence is given up."""
_SLOWEST_RATE = 10.0  # slower series get as many ticks for each wait as this rate would give


class StreamingDecoder(ABC):
    """Finds words in a stream of any length, in constant memory."""

    def __init__(
        self, bank: Bank, interim: bool, decider: Decider, resumption: Resumption | None
    ) -> None:
        self._bank, self._decider = bank, decider
        self._buffer = TickBuffer(bank.front_end, resumption.buffer if resumption else None)
        self._interim, self._next_interim = interim, -np.inf
        self._speaking, self._changed = False, -np.inf
        self._reach = decider.pauses.reach(bank.rate) if decider.pauses else 0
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
        self._decider.place = place = self._decider.place | self._decider.grammar.start()
        self._reset()
        return [*events, pack(self._bank, Resumption(time, place, None, np.empty(0)))]

    def _checkpoint(self, decoder: Floats) -> Checkpoint:
        resend_from, buffer = self._buffer.snapshot()
        return pack(self._bank, Resumption(resend_from, self._decider.place, buffer, decoder))

    def _ticks(self, duration: Seconds) -> int:
        return max(round(duration * max(self._bank.rate, _SLOWEST_RATE)), 1)

    def _set_speaking(self, speaking: bool, tick: int) -> list[Event]:
        if speaking == self._speaking:
            return []
        self._speaking, self._changed = speaking, max(self._changed, self._buffer.time(tick))
        return [Activity("speech_begin" if speaking else "speech_end", self._changed)]

    def _decide(self, start: int, end: int, now: int, *, final: bool, **how: bool) -> Result:
        """Score the ticks from `start` to `end`, by what was known at tick `now`."""
        bank, buffer, pauses = self._bank, self._buffer, (1.0, 1.0)
        scorer = bank.networks.take_scorer(bank.rate, "found")
        scorer.push(buffer.features(max(start - bank.margin, 0), min(end + bank.margin, now)))
        evidence = scorer.evidence()
        if expected := self._decider.pauses:
            shapes = buffer.shapes(now + bank.front_end.look_ahead)
            before, after = expected.chances(shapes, start, end, bank.rate)
            moved = expected.moved(evidence.cues) ** 0.5  # half on either side
            pauses = moved * before, moved * after
        span = buffer.time(start), buffer.time(end)
        return self._decider.decide(evidence, *span, final=final, pauses=pauses, **how)

    def _interims(self, start: int, end: int, now: int) -> list[Event]:
        if not self._interim or self._buffer.time(now) < self._next_interim:
            return []
        self._next_interim = self._buffer.time(now) + INTERIM_EVERY
        return [self._decide(start, end, now, final=False)]
