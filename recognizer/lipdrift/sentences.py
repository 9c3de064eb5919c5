"""Whole sentences among a stream's results.

A grammar only guides the decoder, which goes on past a word that it refused. Here a sentence
counts when every word that its pattern requires was accepted.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from lipdrift.arrays import Seconds
from lipdrift.events import Alternative, Result
from lipdrift.grammar import Grammar, parse_grammar
from lipdrift.options import StreamOptions
from lipdrift.words import spell

LONGEST_GAP: Seconds = 5.0
"""Between two words of a sentence. The decoder gives a sentence up after as long."""
CLOSING_PAUSE: Seconds = 1.0
"""Ends a sentence that is whole but could go on. Longer than a breath, yet a bearable wait."""
_MOST_REFUSALS = 1  # one may be a first try or an optional word; two may span two sentences
_END = -1


@dataclass(frozen=True)
class Sentence:
    """Accepted words in a row.

    Attributes:
        patterns: The indices of the patterns that they complete. Empty for a stray word.
    """

    results: tuple[Result, ...]
    patterns: frozenset[int] = frozenset()

    @property
    def words(self) -> list[str]:
        """The words, each of which may be a taught phrase."""
        return [str(result.word) for result in self.results]

    @property
    def text(self) -> str:
        """The words with spaces between them."""
        return " ".join(self.words)

    @property
    def confidence(self) -> float:
        """The probability that every word is right, were their errors independent."""
        return math.prod(result.confidence for result in self.results)

    def as_result(self) -> Result:
        """The sentence as if it were one taught phrase."""
        best = Alternative(self.text, self.confidence)
        return Result(
            self.text, self.confidence, self.results[0].start, self.results[-1].end, (best,)
        )


class SentenceFinder:
    """Splits final results into the longest sentences that the patterns allow, and stray words.

    Args:
        patterns: Graphs over `words`, as `parse_grammar` gives them.
    """

    def __init__(self, patterns: Sequence[Grammar], words: Sequence[str]) -> None:
        self._patterns = [_Pattern(graph, words) for graph in patterns]
        self._pending: list[Result] = []
        self._refusals = 0

    def push(self, result: Result) -> list[Sentence]:
        """Add a final result, accepted or not, and return what that decides."""
        gap = result.start - self._pending[-1].end if self._pending else 0.0
        self._refusals += result.word is None
        if gap > LONGEST_GAP or self._refusals > _MOST_REFUSALS:
            found = self.close()
        else:
            found = self.pause() if gap > CLOSING_PAUSE else []
        if result.word is not None:
            self._pending.append(result)
            self._refusals = 0
            while self._pending and not self._may_go_on():
                sizes = range(len(self._pending), 0, -1)
                found.append(self._take(next(filter(self._completed, sizes), 1)))
        return found

    def pause(self) -> list[Sentence]:
        """The speaker has stopped: return the sentence in progress if it is whole."""
        size = len(self._pending)
        return [self._take(size)] if size and self._completed(size) else []

    def close(self) -> list[Sentence]:
        """Like `pause`, but the words of an unfinished sentence are given up as stray ones."""
        found = self.pause() + [Sentence((result,)) for result in self._pending]
        self._pending = []
        return found

    def _may_go_on(self) -> bool:
        return any(pattern.goes_on(self._pending) for pattern in self._patterns)

    def _completed(self, size: int) -> frozenset[int]:
        said = self._pending[:size]
        return frozenset(i for i, each in enumerate(self._patterns) if _END in each.follow(said))

    def _take(self, size: int) -> Sentence:
        sentence = Sentence(tuple(self._pending[:size]), self._completed(size))
        del self._pending[:size]
        return sentence


def grammar_finder(words: Sequence[str], options: StreamOptions) -> SentenceFinder:
    """Finds a stream's sentences. A wake phrase that is in none of them is one by itself."""
    graphs = [parse_grammar(options.grammar, words)]
    wake = [index for index, word in enumerate(words) if word == spell(options.wake)]
    if wake and wake[0] not in graphs[0].arcs[:, 2]:
        graphs.append(Grammar.loop(wake))
    return SentenceFinder(graphs, words)


class _Pattern:
    """A grammar's graph for one sentence: what returned to node 0 leads to `_END` instead."""

    def __init__(self, graph: Grammar, words: Sequence[str]) -> None:
        self._arcs = [(a, b or _END, words[word]) for a, b, word in graph.arcs.tolist()]
        self._skips = [(a, b or _END) for a, b in graph.skips.tolist()]

    def follow(self, said: Sequence[Result]) -> set[int]:
        nodes = self._skip({0})
        for result in said:
            nodes = self._skip({b for a, b, w in self._arcs if a in nodes and w == result.word})
        return nodes

    def goes_on(self, said: Sequence[Result]) -> bool:
        nodes = self.follow(said)
        return any(source in nodes for source, _, _ in self._arcs)

    def _skip(self, nodes: set[int]) -> set[int]:
        for source, target in self._skips:
            if source in nodes:
                nodes.add(target)
        return nodes
