"""A stream's options, checked against a bank's words and turned into indices and a graph."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lipdrift.errors import LipdriftError
from lipdrift.language.grammar import Grammar, parse_grammar
from lipdrift.language.words import Vocabulary
from lipdrift.numeric.arrays import Floats
from lipdrift.options import StreamOptions


class Constraints(NamedTuple):
    """What a stream listens for. Words are indices among the bank's.

    Attributes:
        grammar: The words that may be said, in their order.
        log_priors: (words,).
        wake: The wake phrase, if there is one.
        always_on: The words that count even while the stream is asleep.
        question: The word that the take before this one was asked about, if any.
    """

    grammar: Grammar
    log_priors: Floats
    wake: int | None
    always_on: frozenset[int]
    question: int | None


def read_options(words: Sequence[str], options: StreamOptions) -> Constraints:
    """Check a stream's options against a bank's words."""
    _check(options)
    taught, log_priors = Vocabulary(words), np.zeros(len(words))
    for word, prior in options.priors.items():
        if not 0 < prior < math.inf:
            raise LipdriftError(f"the prior of {word[:100]!r} must be above 0, not {prior}")
        log_priors[taught.index(word, "the priors")] = math.log(prior)
    wake = taught.index(options.wake, "the wake phrase") if options.wake else None
    question = taught.index(options.question, "the question") if options.question else None
    always_on = frozenset(taught.index(word, "always on") for word in options.always_on)
    anywhere = sorted(always_on if wake is None else always_on | {wake})
    grammar = _allow_anywhere(_graph(taught, options), anywhere)
    return Constraints(grammar, log_priors, wake, always_on, question)


def _check(options: StreamOptions) -> None:
    if options.threshold is not None and not 0 <= options.threshold <= 1:
        raise LipdriftError(f"the threshold must be from 0 to 1, not {options.threshold}")
    if options.max_alternatives < 1:
        raise LipdriftError(f"max_alternatives must be 1 or more, not {options.max_alternatives}")
    if options.grammar and options.vocabulary:
        raise LipdriftError("give a grammar or a vocabulary, not both")
    if options.span and not options.single:
        raise LipdriftError("a span needs single mode")
    if options.question and not options.single:
        raise LipdriftError("a question needs single mode; a hands-free stream remembers its own")
    if options.wake and options.single:
        raise LipdriftError("a single take holds one word, so it cannot have a wake phrase")
    if options.wake and not 0 < options.wake_window < math.inf:
        raise LipdriftError(f"the wake window must be above 0 seconds, not {options.wake_window}")
    if not 0 < options.sentence_timeout <= 1e6:
        timeout = options.sentence_timeout
        raise LipdriftError(f"the sentence timeout must be above 0 seconds, not {timeout}")


def _graph(taught: Vocabulary, options: StreamOptions) -> Grammar:
    if options.grammar:
        return parse_grammar(options.grammar, taught.words)
    chosen = {
        taught.index(word, f"word {position} of the vocabulary")
        for position, word in enumerate(options.vocabulary, 1)
    }
    return Grammar.loop(sorted(chosen) or range(len(taught.words)))


def _allow_anywhere(grammar: Grammar, words: Sequence[int]) -> Grammar:
    """Let these words be said even in the middle of a sentence. A new sentence then begins."""
    if not words:
        return grammar
    if grammar.nodes == 1:
        return Grammar.loop(sorted({*grammar.arcs[:, 2].tolist(), *words}))
    hub = grammar.nodes
    arcs, skips = [(hub, 0, word) for word in words], [(node, hub) for node in range(hub)]
    return Grammar(hub + 1, np.vstack([grammar.arcs, arcs]), np.vstack([grammar.skips, skips]))
