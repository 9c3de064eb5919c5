"""Whole sentences among a stream's results.

A grammar only guides the decoder, which goes on past a word that it refused. Here a sentence
counts when every word that its pattern requires was accepted.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Generic, TypeVar

from lipdrift.events import ANSWER_WITHIN, Activity, Alternative, Result
from lipdrift.language.grammar import Grammar, parse_grammar
from lipdrift.language.words import Vocabulary
from lipdrift.numeric.arrays import Bools, Seconds
from lipdrift.options import StreamOptions

CLOSING_PAUSE: Seconds = 1.0
"""Ends a sentence that is whole but could go on. Set by hand, to outlast a breath."""
_MOST_REFUSALS = 1  # one may be a first try or an optional word; two may span two sentences

# A recogniser reports that speech has begun within about half a second. Its result comes within
# a second of the end of the speech, which for a long command is five seconds after its start.
_ONSET_LAG: Seconds = 0.5
_RESULT_LAG: Seconds = 1.0
_LONGEST_COMMAND: Seconds = 5.0

ResultT = TypeVar("ResultT", bound=Result)


@dataclass(frozen=True)
class Sentence(Generic[ResultT]):
    """Accepted words in a row.

    Attributes:
        patterns: The indices of the patterns that they complete. Empty for a stray word.
    """

    results: tuple[ResultT, ...]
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
        first, last = self.results[0], self.results[-1]
        best = Alternative(self.text, self.confidence)
        return Result(
            self.text, self.confidence, first.start, last.end, (best,), reason=last.reason
        )


class SentenceFinder(Generic[ResultT]):
    """Splits final results into the longest sentences that the patterns allow, and stray words.

    Args:
        patterns: Graphs over `words`, as `parse_grammar` gives them.
        timeout: The longest gap between two words of a sentence.

    Attributes:
        pending: The words of the sentence in progress.
    """

    def __init__(
        self,
        patterns: Sequence[Grammar],
        words: Sequence[str],
        timeout: Seconds = StreamOptions.sentence_timeout,
    ) -> None:
        self.pending: list[ResultT] = []
        self._patterns = [graph.one_sentence() for graph in patterns]
        self._words, self._indices = words, {word: index for index, word in enumerate(words)}
        self._timeout = timeout
        self._refusals = 0
        self._asked_until = -math.inf  # a question about the next word keeps the sentence open

    def push(self, result: ResultT) -> list[Sentence[ResultT]]:
        """Add a final result, accepted or not, and return what that decides."""
        found = self.advance(result.start)
        if result.word is not None:
            self.pending.append(result)
            self._refusals, self._asked_until = 0, -math.inf
            while self.pending and not self._next_words():
                sizes = range(len(self.pending), 0, -1)
                found.append(self._take(next(filter(self._completed, sizes), 1)))
        elif result.asked and result.alternatives[0].word in self._next_words():
            self._asked_until = result.end + ANSWER_WITHIN
        else:
            self._refusals += 1
            if self._refusals > _MOST_REFUSALS:
                found += self.close()
        return found

    def advance(self, time: Seconds) -> list[Sentence[ResultT]]:
        """Note that no further word began before `time`, and return what that decides."""
        if not self.pending or time <= self._asked_until:
            return []
        gap = time - self.pending[-1].end
        if gap > self._timeout or (gap > CLOSING_PAUSE and self._completed(len(self.pending))):
            return self.close()
        return []

    def close(self) -> list[Sentence[ResultT]]:
        """Return the sentence in progress if it is whole, and else its words as stray ones."""
        if self.pending and self._completed(len(self.pending)):
            return [self._take(len(self.pending))]
        strays, self.pending = [Sentence((result,)) for result in self.pending], []
        return strays

    def _next_words(self) -> set[str]:
        """The words that could continue the sentence in progress."""
        arcs = (each.open_arcs(self._place(each, len(self.pending))) for each in self._patterns)
        return {self._words[word] for own in arcs for word in own[:, 2]}

    def _completed(self, size: int) -> frozenset[int]:
        """The patterns that the first `size` pending words complete."""
        ends = (each.reached(self._place(each, size))[-1] for each in self._patterns)
        return frozenset(index for index, at_end in enumerate(ends) if at_end)

    def _place(self, pattern: Grammar, size: int) -> Bools:
        """Where the first `size` pending words lead in a pattern."""
        said = [self._indices.get(str(result.word), -1) for result in self.pending[:size]]
        return reduce(pattern.after, said, pattern.start())

    def _take(self, size: int) -> Sentence[ResultT]:
        sentence = Sentence(tuple(self.pending[:size]), self._completed(size))
        del self.pending[:size]
        return sentence


def grammar_patterns(words: Sequence[str], options: StreamOptions) -> list[Grammar]:
    """A stream's sentences: the grammar's, each always-on word, and a wake phrase in neither."""
    grammar, taught = parse_grammar(options.grammar, words), Vocabulary(words)
    alone = set(map(taught.find, options.always_on))
    if (wake := taught.find(options.wake)) not in {words[index] for index in grammar.arcs[:, 2]}:
        alone.add(wake)
    return [grammar, *(Grammar.loop([i]) for i, word in enumerate(words) if word in alone)]


class SpeechWatch:
    """Tells from a live stream's activity up to what time all words have been reported.

    A stream at rest reports nothing, so only a clock can end a sentence or a wait for an answer.
    It must not do so while the next word is being said.
    """

    def __init__(self) -> None:
        self._began = self._ended = -math.inf

    def note(self, activity: Activity) -> None:
        """Add an activity of the stream."""
        if activity.kind == "speech_begin":
            self._began, self._ended = activity.time, math.inf
        elif activity.kind == "speech_end":
            self._ended = activity.time

    def settled(self, now: Seconds) -> Seconds:
        """Every word that began before the returned time has been reported."""
        if now > self._ended + _RESULT_LAG:
            return now - _ONSET_LAG
        return max(self._began, now - _LONGEST_COMMAND)
