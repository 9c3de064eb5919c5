"""Hands-free recognition with paced networks.

The search proposes a span, and the scorer tries every word on it. After each result, and now and
then during rest, the search starts again from that point. Nothing older can then change a later
result, so memory is constant and a stream that resumes there gives the same finals.
"""

from collections.abc import Sequence
from itertools import pairwise
from weakref import WeakValueDictionary

import numpy as np

from lipdrift.arrays import Floats, Seconds
from lipdrift.bank import Bank
from lipdrift.decoding.checkpoints import Resumption, require
from lipdrift.decoding.decisions import Decider
from lipdrift.decoding.endless import CHECKPOINT_EVERY, SENTENCE_TIMEOUT, EndlessDecoder
from lipdrift.events import Event
from lipdrift.features.kinds import KINDS
from lipdrift.models.paced.networks import PacedNetworks
from lipdrift.models.paced.search import Search, Segment

_KEPT_AT_REST: Seconds = 0.6
_SPEECH_AFTER: Seconds = 0.12
_BLOCK_TICKS = 8  # those after a final are searched again, so a longer block wastes more
_SEARCHES: WeakValueDictionary[tuple[object, ...], Search] = WeakValueDictionary()


class SearchingDecoder(EndlessDecoder):
    """Follows the best path through the words, rest and fillers.

    Attributes:
        search: One object for all streams of the same bank, grammar and priors.
    """

    def __init__(
        self, bank: Bank, interim: bool, decider: Decider, resumption: Resumption | None
    ) -> None:
        super().__init__(bank, interim, decider, resumption)
        networks = bank.networks
        assert isinstance(networks, PacedNetworks)
        settings, graph = networks.settings, (decider.grammar.arcs, decider.grammar.skips)
        key = bank, *(array.tobytes() for array in (*graph, decider.log_priors))
        self.search = _SEARCHES.get(key) or _SEARCHES.setdefault(
            key, Search(networks, *graph, decider.log_priors, self._ticks(settings.shortest_run))
        )
        wait, self._sure = settings.shortest_wait, settings.sure_lead
        if _one_begins_another(bank.words):
            wait, self._sure = settings.patient_wait, settings.patient_lead
        shortest = max(self._ticks(wait), self._reach) - bank.front_end.look_ahead
        self._waits = (
            max(shortest, bank.margin, 1),
            max(self._ticks(settings.longest_wait), shortest),
        )
        self._rest_limit = self._ticks(CHECKPOINT_EVERY + _KEPT_AT_REST) + 1
        self._kept = self._ticks(_KEPT_AT_REST)
        self._speech_after = self._ticks(_SPEECH_AFTER)
        self._longest = int(2 * networks.words.ticks.max()) + self._rest_limit
        self._reset()
        if resumption and resumption.buffer is not None:
            require(len(resumption.decoder) == 2 and 0 <= resumption.decoder[0] <= self._history)
            self._begin(int(resumption.decoder[0]))
            self._rested = int(resumption.decoder[1])

    @property
    def under_way(self) -> bool:
        """Whether its next tick will be searched, as `push_each` requires."""
        return self._next >= self._first

    def push(self, times: Floats, values: Floats) -> list[Event]:
        """Add frames with a face in them."""
        self._buffer.append(times, values)
        return self._catch_up()

    @staticmethod
    def push_each(
        decoders: Sequence["SearchingDecoder"], times: Floats, values: Floats
    ) -> list[tuple[list[int], list[float]] | None]:
        """Give a frame to each of some decoders that share a search, in one call of each kernel.

        Returns:
            What the search found for each, which must be passed to its `follow`. None for one
            that has nothing to act on.
        """
        front_end, search = decoders[0]._bank.front_end, decoders[0].search
        intakes = np.concatenate([decoder._buffer.intake for decoder in decoders])
        states = np.concatenate([decoder._state for decoder in decoders])
        paths = np.concatenate([decoder._paths for decoder in decoders])
        streams, inputs = np.arange(len(decoders) + 1), KINDS[front_end.kind].describe(values)
        rows, owners, sources = front_end.resample(intakes, streams[:-1], times, inputs)
        tokens, leads = search.extend(paths, owners, front_end.feature_pairs(states, owners, rows))
        edges, stamps = owners.searchsorted(streams).tolist(), sources.tolist()
        found: list[tuple[list[int], list[float]] | None] = []
        for decoder, intake, state, path, start, end in zip(
            decoders, intakes, states, paths, edges, edges[1:], strict=False
        ):
            decoder._buffer.intake[0] = intake
            if start == end:
                found.append(None)
                continue
            decoder._state[0], decoder._paths[0] = state, path
            decoder._buffer.extend(rows[start:end], stamps[start:end])
            calm = (
                not decoder._speaking and decoder._next + 1 - decoder._first < decoder._rest_limit
            )
            if calm and end - start == 1 and not tokens[start]:
                decoder._next += 1
                found.append(None)
            else:
                found.append((tokens[start:end], leads[start:end]))
        return found

    def follow(self, tokens: list[int], leads: list[float]) -> list[Event]:
        """Act on the ticks that `push_each` searched."""
        events = self._follow(tokens, leads)
        return events + self._catch_up() if events else events

    def _reset(self) -> None:
        self._rested = 0
        self._begin(0)

    def _begin(self, first: int) -> None:
        """Start the search at tick `first` of the buffer. Those before it are its history."""
        self._first, self._next = first, 0
        self._state = self._buffer.state(0)[None]
        self._paths = self.search.start(self._decider.place)

    def _catch_up(self) -> list[Event]:
        events: list[Event] = []
        front_end = self._bank.front_end
        while self._next < len(self._buffer):
            if self.under_way:
                rows = self._buffer.rows(self._next, self._next + _BLOCK_TICKS)
                owners = np.zeros(len(rows), np.int64)
                ticks = front_end.feature_pairs(self._state, owners, rows)
                events += self._follow(*self.search.extend(self._paths, owners, ticks))
            else:
                rows = self._buffer.rows(self._next, self._first)
                self._next += len(front_end.features(self._state[0], rows)) - 1
        return events

    def _follow(self, tokens: list[int], leads: list[float]) -> list[Event]:
        """Act on the best path after each tick, until the search starts again."""
        events: list[Event] = []
        paths = self._paths
        for token, lead in zip(tokens, leads, strict=True):
            self._next += 1
            now = self._next - self._first
            if token:
                events += self._speech(Segment.unpack(token), lead, now)
            elif now >= self._rest_limit or self._speaking:
                events += self._rest(now)
            if self._paths is not paths:
                break
        return events

    def _rest(self, now: int) -> list[Event]:
        events = self._set_speaking(False, self._first) if now >= self._waits[0] else []
        if now >= self._rest_limit:
            self._rested += now - self._kept
            if self._rested >= self._ticks(SENTENCE_TIMEOUT):
                self._decider.place = self._decider.grammar.start()
            events.append(self._restart(now - self._kept))
        return events

    def _speech(self, segment: Segment, lead: float, now: int) -> list[Event]:
        if segment.end is not None:
            if now - segment.end >= self._waits[0 if lead >= self._sure else 1]:
                return self._commit(segment, segment.end)
        elif now - segment.start >= self._longest:
            return self._commit(segment._replace(is_word=False), now - self._kept)
        if now - segment.start < self._speech_after:
            return []
        start, end = self._first + segment.start, self._first + (segment.end or now)
        return self._set_speaking(True, start) + self._interims(start, end, self._next)

    def _commit(self, segment: Segment, end: int) -> list[Event]:
        start, stop = self._first + segment.start, self._first + end
        events = self._set_speaking(True, start)
        follows = self._first > 0 and not self._rested and segment.start < self._speech_after
        how = {"sought": segment.is_word, "follows": follows}
        events.append(self._decide(start, stop, self._next, final=True, **how))
        self._rested = 0
        return [*events, self._restart(end)]

    def _restart(self, tick: int) -> Event:
        first = min(self._first + tick, self._history)
        self._buffer.drop(self._first + tick - first)
        self._begin(first)
        return self._checkpoint(np.array([first, self._rested], np.float64))

    def _flush(self) -> list[Event]:
        events = self._catch_up()
        while self._next > self._first and (token := self.search.conclude(self._paths)):
            segment = Segment.unpack(token)
            events += self._commit(segment, segment.end or self._next - self._first)
            events += self._catch_up()
        return events


def _one_begins_another(words: Sequence[str]) -> bool:
    # A lone Latin letter is said by its name, which is not how words with it begin.
    return any(b.startswith(a) and len(a.encode()) > 1 for a, b in pairwise(sorted(words)))
