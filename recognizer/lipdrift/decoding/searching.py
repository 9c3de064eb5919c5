"""Hands-free recognition with paced networks.

The search proposes a span, and the scorer tries every word on it. After each result, and now and
then during rest, the search starts again from that point. Nothing older can then change a later
result, so memory is constant and a stream that resumes there gives the same finals.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from lipdrift.bank import Bank
from lipdrift.confidence.pauses import SPEECH_SOUND
from lipdrift.decoding.checkpoints import DecoderState, require
from lipdrift.decoding.decisions import Decider
from lipdrift.decoding.streaming import CHECKPOINT_EVERY, ONSET_LAG, StreamingDecoder
from lipdrift.events import Event, Result
from lipdrift.models.paced.networks import PacedNetworks
from lipdrift.models.paced.search import Search, Segment
from lipdrift.numeric.arrays import Floats, Seconds

# The wait for a final, and the shortest movement that is reported as no match. Waits from 0.2 to
# 0.36 s give about the same word error on GRID's training sentences.
_SYLLABLE: Seconds = 0.25
# The wait where one label begins another, as "go" begins "go home". Without it, a tenth more such
# phrases end early, in phrases joined from the panel's development rows.
_HESITATION: Seconds = 0.7
_LEAST_MOVEMENT = 0.05  # a variance, where that of the taught words is 1: a fifth of their size
_BLOCK_TICKS = 8  # those after a final are searched again, so a longer block wastes more


class SearchingDecoder(StreamingDecoder):
    """Follows the best path through the words, rest and fillers."""

    def __init__(
        self, bank: Bank, interim: bool, decider: Decider, resumption: DecoderState | None
    ) -> None:
        super().__init__(bank, interim, decider, resumption)
        networks = bank.networks
        assert isinstance(networks, PacedNetworks)
        grammar, syllable = decider.grammar, self._ticks(_SYLLABLE)
        self._search = Search(networks, grammar.arcs, grammar.skips, decider.log_priors, syllable)
        # All of these are in ticks. The look-ahead has passed before a tick is searched.
        wait = self._ticks(_HESITATION) if _one_begins_another(bank.words) else syllable
        self._wait = max(max(wait, self._reach) - bank.front_end.look_ahead, bank.margin, 1)
        self._rest_limit = self._ticks(CHECKPOINT_EVERY + ONSET_LAG) + 1
        self._kept = self._ticks(ONSET_LAG)  # searched again after a restart amid rest
        self._shortest = self._ticks(SPEECH_SOUND)
        self._longest = int(networks.longest_take) + self._rest_limit
        self._reset()
        if resumption and resumption.buffer is not None:
            require(len(resumption.decoder) == 2 and 0 <= resumption.decoder[0] <= self._history)
            self._begin(int(resumption.decoder[0]))
            self._rested = int(resumption.decoder[1])

    def push(self, times: Floats, values: Floats) -> list[Event]:
        """Add frames with a face in them."""
        self._buffer.append(times, values)
        return self._catch_up()

    def _reset(self) -> None:
        self._rested = 0
        self._begin(0)

    def _begin(self, first: int) -> None:
        """Start the search at tick `first` of the buffer. Those before it are its history."""
        self._first, self._next = first, 0
        self._state = self._buffer.state(0)
        self._search.start(self._decider.place)

    def _catch_up(self) -> list[Event]:
        """Search the ticks that have not been searched since the search last started."""
        events: list[Event] = []
        while self._next < len(self._buffer):
            is_history = self._next < self._first
            end = self._first if is_history else self._next + _BLOCK_TICKS
            features = self._bank.front_end.features(
                self._state, self._buffer.rows(self._next, end)
            )
            if is_history:
                self._next += len(features) - 1
            else:
                events += self._follow(self._search.extend(features))
        return events

    def _follow(self, tokens: list[int]) -> list[Event]:
        """Act on the best path after each tick, until the search starts again."""
        events: list[Event] = []
        for token in tokens:
            self._next += 1
            now = self._next - self._first
            if token:
                events += self._speech(Segment.unpack(token), now)
            elif now >= self._rest_limit or self.speaking:
                events += self._rest(now)
            if self._next == 0:  # it has started again
                break
        return events

    def _rest(self, now: int) -> list[Event]:
        """The best path has rested for all `now` ticks since the search started."""
        events = self._set_speaking(False, self._first) if now >= self._wait else []
        if now >= self._rest_limit:
            self._rested += now - self._kept
            if self._rested >= self._ticks(self._decider.options.sentence_timeout):
                self._decider.place = self._decider.grammar.start()
            events.append(self._restart(now - self._kept))
        return events

    def _speech(self, segment: Segment, now: int) -> list[Event]:
        """The best path holds speech. Give its final once it has ended, or has gone on too long."""
        if segment.end is not None:
            if now - segment.end >= self._wait:
                return self._commit(segment, segment.end)
        elif now - segment.start >= self._longest:
            return self._commit(segment._replace(is_word=False), now - self._kept)
        if now - segment.start < self._shortest:
            return []
        start, end = self._first + segment.start, self._first + (segment.end or now)
        return self._set_speaking(True, start) + self._interims(start, end, self._next)

    def _commit(self, segment: Segment, end: int) -> list[Event]:
        """Decide on a segment, and start the search again from its end."""
        start, stop = self._first + segment.start, self._first + end
        events = self._set_speaking(True, start)
        decided = self._decide(start, stop, self._next, final=True, is_word=segment.is_word)
        refused = all(isinstance(e, Result) and e.outcome == "refuse" for e in decided)
        if not (refused and self._is_noise(start, stop)):
            events += decided
        self._rested = 0
        return [*events, self._restart(end)]

    def _is_noise(self, start: int, end: int) -> bool:
        """Whether a span is only a sensor at rest, noisier than it was in the takes."""
        if self._bank.kind != "vector":
            return False
        # Noise has half the variance of its steps. What is left over is smooth movement.
        levels, steps = np.hsplit(self._buffer.features(start, end).var(axis=0), 2)
        return bool(np.mean(levels - steps / 2) < _LEAST_MOVEMENT)

    def _restart(self, tick: int) -> Event:
        """Start the search again from one of its ticks, and return the checkpoint there."""
        first = min(self._first + tick, self._history)
        self._buffer.drop(self._first + tick - first)
        self._begin(first)
        return self._checkpoint(np.array([first, self._rested], np.float64))

    def _flush(self) -> list[Event]:
        events = self._catch_up()
        while self._next > self._first and (token := self._search.conclude()):
            segment = Segment.unpack(token)
            events += self._commit(segment, segment.end or self._next - self._first)
            events += self._catch_up()
        return events


def _one_begins_another(words: Sequence[str]) -> bool:
    # A lone Latin letter is said by its name, which is not how words with it begin.
    return any(b.startswith(a) and len(a.encode()) > 1 for a, b in pairwise(sorted(words)))
