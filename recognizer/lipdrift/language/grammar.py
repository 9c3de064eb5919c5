"""Grammars: which words may follow which.

A grammar holds one sentence pattern a line. `(a|b)` is a choice, `[a]` is optional, and both may
nest. A taught phrase is written as it is, or in double quotes where that would be ambiguous or it
holds a bracket. `#` begins a comment. When one sentence ends, any sentence may begin.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

import numpy as np

from lipdrift.errors import LipdriftError
from lipdrift.language.words import Vocabulary
from lipdrift.numeric.arrays import Bools, Ints

# Limits on the time and the stack that a client's grammar may take, set by hand.
MOST_CHARACTERS = 100_000
MOST_WORDS = 2_000
DEEPEST = 20

_TOKEN = re.compile(r'(?P<quoted>"(?:[^"]|"")*")|(?P<mark>[()\[\]|"])|#.*|(?P<bare>[^\s()\[\]|"]+)')
_CLOSING = {"(": ")", "[": "]"}


@dataclass(frozen=True, eq=False)
class Grammar:
    """Words as arcs between nodes. Every sentence starts at node 0 and returns to it.

    Attributes:
        nodes: The number of nodes.
        arcs: (arcs, 3) the source node, the target node and the word.
        skips: (skips, 2) the source and target of steps that take no word. One pass in this order
            follows any chain of them up to node 0, and a second follows those that go on from it.
    """

    nodes: int
    arcs: Ints
    skips: Ints

    @classmethod
    def loop(cls, words: Iterable[int]) -> "Grammar":
        """Any of `words`, any number of times."""
        arcs = np.array([(0, 0, word) for word in words], np.int64)
        return cls(1, arcs, np.empty((0, 2), np.int64))

    def start(self) -> Bools:
        """(nodes,) the place before any word."""
        place = np.zeros(self.nodes, bool)
        place[0] = True
        return place

    def one_sentence(self) -> "Grammar":
        """The graph of a single sentence. It ends at a new last node, and never returns to 0."""
        arcs, skips = self.arcs.copy(), self.skips.copy()
        for steps in arcs, skips:
            steps[steps[:, 1] == 0, 1] = self.nodes
        return Grammar(self.nodes + 1, arcs, skips)

    def reached(self, place: Bools) -> Bools:
        """(nodes,) the nodes marked in `place`, and those to which skips lead from them."""
        reached = place.tolist()
        for source, target in 2 * self.skips.tolist():
            reached[target] |= reached[source]
        return np.array(reached)

    def open_arcs(self, place: Bools) -> Ints:
        """The arcs that may be taken from any of the nodes marked in `place`."""
        return np.asarray(self.arcs[self.reached(place)[self.arcs[:, 0]]])

    def after(self, place: Bools, word: int) -> Bools:
        """(nodes,) where `word` leads from `place`."""
        arcs = self.open_arcs(place)
        return np.bincount(arcs[arcs[:, 2] == word, 1], minlength=self.nodes) > 0


class _Token(NamedTuple):
    kind: str
    text: str
    column: int


def parse_grammar(text: str, words: Sequence[str]) -> Grammar:
    """The graph of a grammar over a bank's words. An error gives the line and column."""
    if len(text) > MOST_CHARACTERS:
        raise LipdriftError(f"the grammar is longer than {MOST_CHARACTERS:,} characters")
    parser = _Parser(words)
    for number, line in enumerate(text.splitlines(), 1):
        parser.sentence(number, line)
    if not parser.arcs:
        raise LipdriftError("the grammar holds no words")
    skips = np.array(parser.skips, np.int64).reshape(-1, 2)
    return Grammar(parser.nodes, np.array(parser.arcs, np.int64), skips)


class _Parser:
    """Recursive descent. Each method adds a path from a given node, and returns its last node."""

    def __init__(self, words: Sequence[str]) -> None:
        self._words = Vocabulary(words)
        self._longest = max(len(word.split()) for word in words)
        self._line = 0
        self._tokens: list[_Token] = []  # the next one is last
        self.nodes = 1
        self.arcs: list[tuple[int, int, int]] = []
        self.skips: list[tuple[int, int]] = []

    def sentence(self, number: int, line: str) -> None:
        found = [match for match in _TOKEN.finditer(line) if match.lastgroup]
        if not found:
            return
        tokens = [_Token(str(match.lastgroup), match[0], match.start() + 1) for match in found]
        self._line, self._tokens = number, [_Token("end", "", len(line) + 1), *reversed(tokens)]
        self.skips.append((self._choice(0, depth=0), 0))
        if self._tokens[-1].kind != "end":
            self._fail(f"{self._tokens[-1].text} closes nothing")

    def _choice(self, source: int, depth: int, optional: bool = False) -> int:
        if depth > DEEPEST:
            self._fail(f"brackets may nest {DEEPEST} deep")
        ends = [self._sequence(source, depth)]
        while self._tokens[-1].text == "|":
            self._tokens.pop()
            ends.append(self._sequence(source, depth))
        if len(ends) == 1 and not optional:
            return ends[0]
        target = self._node()
        self.skips += [(end, target) for end in ends + [source] * optional]
        return target

    def _sequence(self, source: int, depth: int) -> int:
        node = source
        while (token := self._tokens[-1]).kind != "end" and token.text not in ("|", ")", "]"):
            node = self._group(node, depth) if token.text in _CLOSING else self._word(node)
        if node == source:
            self._fail("a word is missing")
        return node

    def _group(self, source: int, depth: int) -> int:
        opening = self._tokens.pop()
        end = self._choice(source, depth + 1, optional=opening.text == "[")
        if self._tokens[-1].text != _CLOSING[opening.text]:
            self._fail(f"{opening.text} at column {opening.column} needs {_CLOSING[opening.text]}")
        self._tokens.pop()
        return end

    def _word(self, source: int) -> int:
        token = self._tokens[-1]
        if token.kind == "mark":
            self._fail("this quotation mark is never closed")
        if len(self.arcs) == MOST_WORDS:
            self._fail(f"a grammar may hold {MOST_WORDS:,} words")
        readings = self._readings()
        words = [self._words.find(reading) for reading in readings]
        # The longest phrase wins. A token of punctuation adds nothing, and may be a word itself.
        known = [words.index(word) + 1 for word in words if word is not None]
        if not known:
            self._fail(self._words.lacks(readings[0]))
        del self._tokens[-known[-1] :]
        self.arcs.append((source, self._node(), self._words.index(readings[known[-1] - 1])))
        return self.arcs[-1][1]

    def _readings(self) -> list[str]:
        """The phrases that the next one, two or more tokens would spell."""
        if self._tokens[-1].kind == "quoted":
            return [self._tokens[-1].text[1:-1].replace('""', '"')]
        parts: list[str] = []
        for token in reversed(self._tokens[-self._longest :]):
            if token.kind != "bare":
                break
            parts.append(token.text)
        return [" ".join(parts[:size]) for size in range(1, len(parts) + 1)]

    def _node(self) -> int:
        self.nodes += 1
        return self.nodes - 1

    def _fail(self, reason: str) -> NoReturn:
        raise LipdriftError(
            f"grammar line {self._line}, column {self._tokens[-1].column}: {reason}"
        )
