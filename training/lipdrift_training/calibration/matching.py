"""Comparing the results of a stream with its labels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lipdrift.numeric.arrays import Seconds


class Said(NamedTuple):
    """A word and its span."""

    word: str
    start: Seconds
    end: Seconds

    def overlap(self, other: "Said") -> Seconds:
        """For how long both last; negative if they are apart."""
        return min(self.end, other.end) - max(self.start, other.start)


def match(results: Sequence[Said], labels: Sequence[Said]) -> list[bool]:
    """For each result, whether it has the word of a label that it overlaps. A label counts once."""
    free, matched = list(labels), []
    for result in results:
        found = [label for label in free if label.word == result.word and label.overlap(result) > 0]
        matched.append(bool(found))
        if found:
            free.remove(found[0])
    return matched


def word_errors(said: Sequence[str], heard: Sequence[str]) -> int:
    """The fewest substitutions, insertions and deletions that turn one list into the other."""
    steps = np.arange(len(heard) + 1)
    row, words = steps, np.array(heard, object)
    for word in said:
        row = np.concatenate([[row[0] + 1], np.minimum(row[1:] + 1, row[:-1] + (words != word))])
        row = np.minimum.accumulate(row - steps) + steps
    return int(row[-1])
