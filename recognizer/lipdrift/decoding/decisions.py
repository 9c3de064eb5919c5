"""From evidence to a result, under a stream's vocabulary, grammar, priors and threshold."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lipdrift.arrays import Bools, Floats, Seconds
from lipdrift.bank import Bank
from lipdrift.confidence.thresholds import StreamThresholds
from lipdrift.errors import LipdriftError
from lipdrift.events import Alternative, Result
from lipdrift.grammar import Grammar, parse_grammar
from lipdrift.models.protocol import Evidence
from lipdrift.options import StreamOptions
from lipdrift.wake import Waking, allow_wake
from lipdrift.words import spell


class Decision(NamedTuple):
    """A final result, its evidence, and the probability of the pauses that it needed."""

    result: Result
    evidence: Evidence
    paused: float


class Decider:
    """Decides what was said, and follows the stream's place in its grammar.

    Attributes:
        grammar: The words that may be said, in their order.
        place: (nodes,) the nodes at which the speaker may be.
        log_priors: (words,).
        pauses: What must stand on either side of a word, if anything must.
        waking: The wake phrase that was last accepted.
        log: If this is a list, every final decision is added to it.
    """

    def __init__(self, bank: Bank, options: StreamOptions) -> None:
        self._bank, self._options = bank, options
        self._calibration = bank.single if options.single else bank.hands_free
        usual = bank.threshold if options.single else bank.hands_free_threshold
        self._thresholds = StreamThresholds.create(
            bank.decisions, usual, options.threshold, single=options.single
        )
        self.grammar, self.log_priors = read_options(bank.words, options)
        self.place: Bools = self.grammar.start()
        self.pauses = None if options.connected or options.grammar else bank.pauses
        self._wake, self.waking = spell(options.wake), Waking()
        self.log: list[Decision] | None = None

    def decide(
        self,
        evidence: Evidence,
        start: Seconds,
        end: Seconds,
        *,
        final: bool,
        sought: bool = True,
        follows: bool = False,
        pauses: tuple[float, float] = (1.0, 1.0),
    ) -> Result:
        """The result for a span. A final one moves the place in the grammar.

        Args:
            sought: False where the search took the span for no word.
            follows: True where it begins as the last one ends.
            pauses: The probability that a pause came before it, and that one came after.
        """
        words, settings = self._bank.words, self._bank.decisions
        expected = settings.mid_sentence if sought and not self.place[0] else 0.0
        if self._wake and self.pauses and sought:
            # Phrase and command are one sentence. Between pauses each gets half of a sentence's
            # allowance, and in return the product of their confidences must reach the threshold.
            expected = settings.mid_sentence / 2 * pauses[0] * pauses[1]
        log_priors, allowed = self.log_priors, None
        if self._options.grammar or self._options.vocabulary:
            allowed = np.bincount(self.grammar.open_arcs(self.place)[:, 2], None, len(words)) > 0
            # The other words compete as impostors: saying one must not pass for an allowed word.
            odds = settings.impostor_share / (1 - settings.impostor_share)
            odds *= allowed.sum() / max((~allowed).sum(), 1)
            log_priors = np.where(allowed, log_priors, math.log(min(odds, 1)) - expected)
        chances, logits = self._calibration.probabilities(evidence, log_priors, expected)
        order = (-logits).argsort(kind="stable")
        leaders = order if allowed is None else order[allowed[order]]
        ranked = leaders[: self._options.max_alternatives].tolist()
        best, paused = ranked[0], self._paused(words[ranked[0]], start, *pauses)
        alternatives = tuple([Alternative(words[w], paused * chances.item(w)) for w in ranked])
        if math.isnan(confidence := alternatives[0].confidence):
            raise LipdriftError("the scores overflow: the bank or the frames hold huge values")
        earlier = self.waking.confidence if self.pauses and words[best] != self._wake else 1.0
        accepted = earlier * confidence >= self._thresholds.least(follows=follows, sought=sought)
        advances = accepted or (sought and confidence >= settings.least_to_advance)
        if final and advances and self.grammar.nodes > 1:
            # After a refusal the speaker may go on, or say the word again.
            self.place = self.grammar.after(self.place, best) | (self.place & (not accepted))
        if final and accepted and words[best] == self._wake:
            self.waking = Waking(end, confidence)
        result = Result(
            words[best] if accepted else None, confidence, start, end, alternatives, final
        )
        if final and self.log is not None:
            self.log.append(Decision(result, evidence, paused))
        return result

    def _paused(self, word: str, start: Seconds, before: float, after: float) -> float:
        """A command may follow its wake phrase at once, so no pause is needed between the two."""
        if word == self._wake:
            return before
        joined = self.pauses and start - self.waking.end <= self.pauses.far
        return after if joined else before * after


def read_options(words: Sequence[str], options: StreamOptions) -> tuple[Grammar, Floats]:
    """Check a stream's options against a bank's words, and return its graph and log priors."""
    if options.threshold is not None and not 0 <= options.threshold <= 1:
        raise LipdriftError(f"the threshold must be from 0 to 1, not {options.threshold}")
    if options.max_alternatives < 1:
        raise LipdriftError(f"max_alternatives must be 1 or more, not {options.max_alternatives}")
    log_priors = np.zeros(len(words))
    for word, prior in options.priors.items():
        if not 0 < prior < np.inf:
            raise LipdriftError(f"the prior of {word[:100]!r} must be above 0, not {prior}")
        log_priors[index_of(words, word, "the priors")] = np.log(prior)
    return allow_wake(_graph(words, options), words, options), log_priors


def _graph(words: Sequence[str], options: StreamOptions) -> Grammar:
    if options.grammar and options.vocabulary:
        raise LipdriftError("give a grammar or a vocabulary, not both")
    if options.grammar:
        return parse_grammar(options.grammar, words)
    chosen = {
        index_of(words, word, f"word {position} of the vocabulary")
        for position, word in enumerate(options.vocabulary, 1)
    }
    return Grammar.loop(sorted(chosen)) if chosen else _any_word(len(words))


@functools.lru_cache(32)
def _any_word(count: int) -> Grammar:
    return Grammar.loop(range(count))


def index_of(words: Sequence[str], word: str, where: str) -> int:
    """A word's place among a bank's. An error says `where` the word was given."""
    try:
        return words.index(spell(word))
    except ValueError:
        raise LipdriftError(f"{where}: the bank has no word {word[:100]!r}") from None
