"""Hands-free recognition with paced networks.

The search proposes a span, and the scorer judges it against every word. After each result, and
now and then during rest, the search starts again from that point. Nothing older can then change a
later result, so memory is constant and a stream that resumes there gives the same finals.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from lipdrift.arrays import Floats, Seconds
from lipdrift.bank import Bank
from lipdrift.decoding.checkpoints import Resumption, require
from lipdrift.decoding.endless import CHECKPOINT_EVERY, SENTENCE_TIMEOUT, EndlessDecoder
from lipdrift.decoding.verdicts import Verdicts
from lipdrift.events import Event
from lipdrift.models.paced.increments import observe
from lipdrift.models.paced.networks import PacedNetworks
from lipdrift.models.paced.search import Search, Segment

SHORTEST_WAIT: Seconds = 0.2
LONGEST_WAIT: Seconds = 1.5
SURE_LEAD = 4.0
"""Between the two waits after a word's end, its final is given once it leads by this many nats."""
PATIENT_LEAD = 6.0
"""The same where one label begins another, whose second part may still follow after a pause."""
SHORTEST_RUN: Seconds = 0.25
"""Movement that is no word is reported as no match if it lasts this long."""
_KEPT_AT_REST: Seconds = 0.6
_SPEECH_AFTER: Seconds = 0.12


class SearchingDecoder(EndlessDecoder):
    """Follows the best path through the words, rest and fillers."""

    def __init__(
        self,
        bank: Bank,
        networks: PacedNetworks,
        interim: bool,
        verdicts: Verdicts,
        resumption: Resumption | None,
    ) -> None:
        super().__init__(bank, interim, verdicts, resumption.tape if resumption else None)
        searched = networks.searched
        self._observer = searched.observer
        self._search = Search(
            searched, verdicts.graph, verdicts.log_priors, self._ticks(SHORTEST_RUN)
        )
        self._waits = max(self._ticks(SHORTEST_WAIT), bank.margin), self._ticks(LONGEST_WAIT)
        self._sure = PATIENT_LEAD if _one_begins_another(bank.words) else SURE_LEAD
        self._rest_limit = self._ticks(CHECKPOINT_EVERY + _KEPT_AT_REST) + 1
        self._kept = self._ticks(_KEPT_AT_REST)
        self._speech_after = self._ticks(_SPEECH_AFTER)
        self._longest = int(2 * networks.ticks.max()) + self._rest_limit
        self._reset()
        if resumption and resumption.tape is not None:
            require(len(resumption.decoder) == 2 and 0 <= resumption.decoder[0] <= bank.margin + 1)
            self._begin(int(resumption.decoder[0]))
            self._rested = int(resumption.decoder[1])

    def push(self, time: Seconds, values: Floats) -> list[Event]:
        """Add a frame with a face in it."""
        self._tape.append(time, values)
        return self._catch_up()

    def _reset(self) -> None:
        self._rested = 0
        self._begin(0)

    def _begin(self, lead: int) -> None:
        """Start the search `lead` ticks into the tape. Those are there for the next margin."""
        self._lead, self._next = lead, 0
        self._state = self._tape.state(0)
        self._search.restart(self._verdicts.place)

    def _catch_up(self) -> list[Event]:
        events: list[Event] = []
        while self._next < len(self._tape):
            features = self._tape.read(self._state, self._next, self._next + 1)
            self._next += 1
            if self._next > self._lead:
                segment = self._search.step(observe(self._observer, features)[0])
                if segment:
                    events += self._follow(segment)
                elif self._search.ticks >= self._rest_limit or self._speaking:
                    events += self._rest()
        return events

    def _rest(self) -> list[Event]:
        now = self._search.ticks
        events = []
        if now >= self._waits[0]:
            events += self._set_speaking(False, self._lead)
        if now >= self._rest_limit:
            self._rested += now - self._kept
            if self._rested >= self._ticks(SENTENCE_TIMEOUT):
                self._verdicts.place = self._verdicts.graph.start()
            events.append(self._restart(now - self._kept))
        return events

    def _follow(self, segment: Segment) -> list[Event]:
        now, lead = self._search.ticks, self._lead
        if segment.end is not None:
            waited = now - segment.end
            if waited >= self._waits[0 if segment.lead >= self._sure else 1]:
                return self._commit(segment, segment.end)
        elif now - segment.start >= self._longest:
            return self._commit(segment._replace(is_word=False), now - self._kept)
        if now - segment.start < self._speech_after:
            return []
        events = self._set_speaking(True, lead + segment.start)
        return events + self._interims(lead + segment.start, lead + (segment.end or now))

    def _commit(self, segment: Segment, end: int) -> list[Event]:
        start, stop = self._lead + segment.start, self._lead + end
        events = self._set_speaking(True, start)
        follows = self._lead > 0 and not self._rested and segment.start < self._speech_after
        events.append(self._judge(start, stop, final=True, sought=segment.is_word, follows=follows))
        self._rested = 0
        return [*events, self._restart(end)]

    def _restart(self, tick: int) -> Event:
        # One tick more than the margin is kept, so that the tape is never empty.
        lead = min(self._lead + tick, self._bank.margin + 1)
        self._tape.drop(self._lead + tick - lead)
        self._begin(lead)
        return self._checkpoint(np.array([lead, self._rested], np.float64))

    def _flush(self) -> list[Event]:
        events: list[Event] = []
        while self._search.ticks and (segment := self._search.conclude()):
            events += self._commit(segment, segment.end or self._search.ticks) + self._catch_up()
        return events


def _one_begins_another(words: Sequence[str]) -> bool:
    # A lone Latin letter is said by its name, which is not how words with it begin.
    return any(b.startswith(a) and len(a.encode()) > 1 for a, b in pairwise(sorted(words)))
