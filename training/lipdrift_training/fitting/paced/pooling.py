"""The prior of each word's weights: what the rest of the vocabulary says that they should be.

All words open the mouth and close it again, so each is drawn a little toward one network that is
pooled over them all. Phrases such as "lights on" and "lights off" share far more. A part that is
written in several phrases gets hidden units of its own in the pooled network, and a strong prior.
Its place in a phrase is guessed from the lengths of the parts, and alignment does the rest.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

from lipdrift.numeric.arrays import Floats, Ints

# All four are set by hand.
_WHOLE_UNITS = 10  # hidden units of the network that is pooled over whole words
_PART_UNITS = 6  # those for each shared part
_PART_LETTERS = 8  # added to each part's length, since even the shortest takes some time
_RIDGE = 1.0  # ticks; keeps a pooled unit at 0 if no take reaches it


class Pool(NamedTuple):
    """How the pooled network is read at the hidden units of a vocabulary.

    Attributes:
        outputs: (units, pooled units) the output of each pooled unit there.
        shared: (units,) how far each lies within a shared part, from 0 to 1.
    """

    outputs: scipy.sparse.csr_array
    shared: Floats

    @classmethod
    def create(cls, words: Sequence[str], units: Ints) -> "Pool":
        """The pool of `words`, which have `units` hidden units each."""
        common = {part: number for number, part in enumerate(shared_parts(words))}
        places = [np.linspace(0, 1, size) for size in units]
        whole_units, whole_outputs = _neighbours(
            np.concatenate(places) * (_WHOLE_UNITS - 1), _WHOLE_UNITS
        )
        in_parts = [
            _in_parts(_parts(word), own, common) for word, own in zip(words, places, strict=True)
        ]
        part_units, part_outputs = map(np.concatenate, zip(*in_parts, strict=True))
        # Each row of the matrix reads two units of the whole, and two of a part.
        columns = np.hstack([whole_units, part_units])
        outputs = np.hstack([whole_outputs, part_outputs])
        rows = np.arange(len(columns)).repeat(columns.shape[1])
        shape = len(columns), _WHOLE_UNITS + _PART_UNITS * len(common)
        matrix = scipy.sparse.csr_array((outputs.ravel(), (rows, columns.ravel())), shape)
        return cls(matrix, part_outputs.sum(axis=1))

    def centre(self, counts: Floats, moments: Floats) -> Floats:
        """(units, features) the pooled network that best fits the statistics of equation 7.19."""
        diagonals = counts.T[[1, 0, 1]]
        banded = scipy.sparse.diags_array(
            diagonals, offsets=[-1, 0, 1], shape=(len(counts), len(counts)), dtype=np.float64
        )
        ridge = _RIDGE * scipy.sparse.eye_array(self.outputs.shape[1])
        gram = (self.outputs.T @ (banded @ self.outputs) + ridge).tocsc()
        pooled = scipy.sparse.linalg.splu(gram).solve(self.outputs.T @ moments)
        return np.asarray(self.outputs @ pooled)


def shared_parts(words: Iterable[str]) -> list[str]:
    """The parts that are written in more than one of the words."""
    uses = Counter(part for word in set(words) for part in set(_parts(word)))
    return sorted(part for part, count in uses.items() if count > 1)


def _parts(word: str) -> list[str]:
    return word.split(" ")


def _neighbours(along: Floats, count: int) -> tuple[Ints, Floats]:
    """(places, 2) the two of `count` units on either side of each place, and their outputs."""
    lower = np.clip(along.astype(np.int64), 0, count - 2)
    upper = np.clip(along - lower, 0, 1)
    return lower[:, None] + np.arange(2), np.column_stack([1 - upper, upper])


def _in_parts(parts: list[str], places: Floats, common: dict[str, int]) -> tuple[Ints, Floats]:
    """The same within one phrase, for the units of its shared parts. The others give 0."""
    edges = np.cumsum([0, *(len(part) + _PART_LETTERS for part in parts)])
    along = np.interp(places * edges[-1], edges, np.arange(len(edges))) * _PART_UNITS - 0.5
    unit, outputs = _neighbours(along, _PART_UNITS * len(parts))
    number = np.array([common.get(part, -1) for part in parts])[unit // _PART_UNITS]
    shared = number >= 0
    return shared * (_WHOLE_UNITS + number * _PART_UNITS + unit % _PART_UNITS), shared * outputs
