"""What both hands-free decoders do: hold recent ticks, judge spans of them, and move on."""

from abc import ABC, abstractmethod

import numpy as np

from lipdrift.arrays import Floats, Seconds
from lipdrift.bank import Bank
from lipdrift.decoding.checkpoints import Resumption, pack
from lipdrift.decoding.single import INTERIM_EVERY
from lipdrift.decoding.tape import Tape
from lipdrift.decoding.verdicts import Verdicts
from lipdrift.events import Activity, Checkpoint, Event, Result
from lipdrift.models.judging import weigh_found

CHECKPOINT_EVERY: Seconds = 2.0
SENTENCE_TIMEOUT: Seconds = 5.0
"""After this much rest, an unfinished sentence is given up."""
_SLOWEST_RATE = 10.0  # slower series get as many ticks for each wait as this rate would give


class EndlessDecoder(ABC):
    """Finds words in a stream of any length, in constant memory."""

    def __init__(self, bank: Bank, interim: bool, verdicts: Verdicts, tape: Floats | None) -> None:
        self._bank, self._verdicts = bank, verdicts
        self._tape = Tape(bank.front_end, tape)
        self._interim, self._next_interim = interim, -np.inf
        self._speaking, self._changed = False, -np.inf

    @abstractmethod
    def push(self, time: Seconds, values: Floats) -> list[Event]:
        """Add a frame with a face in it."""

    @abstractmethod
    def _flush(self) -> list[Event]:
        """Give the finals for what is on the tape, as no more of it will come."""

    @abstractmethod
    def _reset(self) -> None:
        """Get ready for an empty tape."""

    def close(self, time: Seconds) -> list[Event]:
        """End any word in progress. Frames from `time` on are a fresh run."""
        events = self._flush() if len(self._tape) else []
        events += self._set_speaking(False, len(self._tape))
        self._tape = Tape(self._bank.front_end)
        # Whoever comes back, however much later, may finish the sentence or begin another.
        self._verdicts.place = place = self._verdicts.place | self._verdicts.graph.start()
        self._reset()
        return [*events, pack(self._bank, Resumption(time, place, None, np.empty(0)))]

    def _checkpoint(self, decoder: Floats) -> Checkpoint:
        resend_from, tape = self._tape.snapshot()
        return pack(self._bank, Resumption(resend_from, self._verdicts.place, tape, decoder))

    def _ticks(self, duration: Seconds) -> int:
        return max(round(duration * max(self._bank.rate, _SLOWEST_RATE)), 1)

    def _set_speaking(self, speaking: bool, tick: int) -> list[Event]:
        if speaking == self._speaking:
            return []
        self._speaking, self._changed = speaking, max(self._changed, self._tape.time(tick))
        return [Activity("speech_begin" if speaking else "speech_end", self._changed)]

    def _judge(
        self, start: int, end: int, *, final: bool, sought: bool = True, follows: bool = False
    ) -> Result:
        bank, tape = self._bank, self._tape
        features = tape.features(max(start - bank.margin, 0), end + bank.margin)
        evidence = weigh_found(bank.networks, bank.rate, features)
        span = tape.time(start), tape.time(end)
        return self._verdicts.consider(evidence, *span, final=final, sought=sought, follows=follows)

    def _interims(self, start: int, end: int) -> list[Event]:
        now = self._tape.time(len(self._tape))
        if not self._interim or now < self._next_interim:
            return []
        self._next_interim = now + INTERIM_EVERY
        return [self._judge(start, end, final=False)]
