"""From evidence to a result, under a stream's vocabulary, grammar, priors and threshold."""

from collections.abc import Sequence

import numpy as np

from lipdrift.arrays import Bools, Floats, Seconds
from lipdrift.bank.contents import DEFAULT_THRESHOLD, HANDS_FREE_THRESHOLD, Bank
from lipdrift.decoding.confidence import IMPOSTOR_SHARE, Evidence
from lipdrift.errors import LipdriftError
from lipdrift.events import Alternative, Result
from lipdrift.grammar import Graph, parse_grammar
from lipdrift.options import StreamOptions
from lipdrift.wake import allow_wake
from lipdrift.words import spell

HOPELESS = 0.02
"""A refused word this unlikely does not advance a sentence. The search may have invented it to
reach a word that the grammar does not allow yet."""
EXPECTED = 2.0
"""In the middle of a sentence, impostors are this many nats less likely than at its start."""


class Verdicts:
    """Decides what was said, and follows the stream's place in its grammar.

    Attributes:
        graph: The words that may be said, in their order.
        place: (nodes,) the nodes at which the speaker may be.
        log_priors: (words,).
    """

    def __init__(self, bank: Bank, options: StreamOptions) -> None:
        self._bank, self._alternatives = bank, options.max_alternatives
        self._calibration = bank.single if options.single else bank.hands_free
        usual = bank.threshold if options.single else bank.hands_free_threshold
        self._threshold = usual if options.threshold is None else options.threshold
        wary = options.threshold is None and not options.single
        self._after_rest = max(usual, HANDS_FREE_THRESHOLD) if wary else self._threshold
        self.graph, self.log_priors = read_options(bank.words, options)
        self.place: Bools = self.graph.start()

    def consider(
        self,
        evidence: Evidence,
        start: Seconds,
        end: Seconds,
        *,
        final: bool,
        sought: bool = True,
        follows: bool = False,
    ) -> Result:
        """The result for a span. A final one moves the place in the grammar.

        `sought` is False where the search took the span for no word. A lowered threshold does not
        turn such a span into one. `follows` is True where it begins as the last one ends. Only then
        does a bank's own leniency toward connected speech apply, or rest would give stray words.
        """
        allowed = np.bincount(self.graph.open_arcs(self.place)[:, 2]).nonzero()[0]
        expected = EXPECTED if sought and not self.place[0] else 0.0
        # The bank's other words compete as impostors: saying one must not pass for an allowed word.
        others = max(len(self.log_priors) - len(allowed), 1)
        odds = IMPOSTOR_SHARE / (1 - IMPOSTOR_SHARE) * len(allowed) / others
        log_priors = np.full(len(self.log_priors), np.log(min(odds, 1)) - expected)
        log_priors[allowed] = self.log_priors[allowed]
        chances = self._calibration.probabilities(evidence, log_priors, expected)
        if not np.isfinite(chances).all():
            raise LipdriftError("the scores overflow: the bank or the frames hold huge values")
        ranks = self._calibration.sharpness * evidence.strengths + log_priors
        leaders = allowed[np.argsort(-ranks[allowed], kind="stable")[: self._alternatives]]
        best, words = int(leaders[0]), self._bank.words
        least = self._threshold if follows else self._after_rest
        accepted = chances[best] >= (least if sought else max(least, DEFAULT_THRESHOLD))
        if final and (accepted or (sought and chances[best] >= HOPELESS)):
            # After a refusal the speaker may go on, or say the word again.
            self.place = self.graph.after(self.place, best) | (self.place & ~accepted)
        alternatives = tuple(Alternative(words[word], float(chances[word])) for word in leaders)
        word = words[best] if accepted else None
        return Result(word, float(chances[best]), start, end, alternatives, final)


def read_options(words: Sequence[str], options: StreamOptions) -> tuple[Graph, Floats]:
    """Check a stream's options against a bank's words, and return its graph and log priors."""
    if options.threshold is not None and not 0 <= options.threshold <= 1:
        raise LipdriftError(f"the threshold must be from 0 to 1, not {options.threshold}")
    if options.max_alternatives < 1:
        raise LipdriftError(f"max_alternatives must be 1 or more, not {options.max_alternatives}")
    log_priors = np.zeros(len(words))
    for word, prior in options.priors.items():
        if not 0 < prior < np.inf:
            raise LipdriftError(f"the prior of {word[:100]!r} must be above 0, not {prior}")
        log_priors[_index(words, word, "the priors")] = np.log(prior)
    return allow_wake(_graph(words, options), words, options), log_priors


def _graph(words: Sequence[str], options: StreamOptions) -> Graph:
    if options.grammar and options.vocabulary:
        raise LipdriftError("give a grammar or a vocabulary, not both")
    if options.grammar:
        return parse_grammar(options.grammar, words)
    chosen = {
        _index(words, word, f"word {position} of the vocabulary")
        for position, word in enumerate(options.vocabulary, 1)
    }
    return Graph.loop(sorted(chosen) or range(len(words)))


def _index(words: Sequence[str], word: str, where: str) -> int:
    try:
        return words.index(spell(word))
    except ValueError:
        raise LipdriftError(f"{where}: the bank has no word {word[:100]!r}") from None
