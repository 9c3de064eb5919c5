"""Generated movement: paths drawn from a bank's networks, and the measurements that they imply."""

from collections.abc import Sequence

import numpy as np

from lipdrift.arrays import Floats, Seconds
from lipdrift.bank import Bank
from lipdrift.errors import LipdriftError
from lipdrift.features.kinds import KINDS
from lipdrift.measurements import DEFAULT_FPS, Measurements
from lipdrift.words import spell

_REST: Seconds = 0.5
_SETTLING: Seconds = 0.25


def draw_path(bank: Bank, word: str, rng: np.random.Generator) -> Floats:
    """(ticks, components) one run of a word's network, from the usual face."""
    if spell(word) not in bank.words:
        raise LipdriftError(f"the bank has no word {word!r}; `lipdrift inspect` lists its words")
    path = bank.networks.draw(bank.words.index(spell(word)), bank.rate, rng)
    return path[:, : len(bank.front_end.projection)]


def to_measurements(bank: Bank, path: Floats) -> Floats:
    """(ticks, width) the plainest measurements that the front end would turn into `path`."""
    if not KINDS[bank.kind].reversible:
        raise LipdriftError("a mouth-only bank keeps edges, from which no picture can be drawn")
    inverse = np.linalg.pinv(bank.front_end.projection.astype(np.float64), rtol=1e-5)
    return np.asarray(bank.front_end.origin + path @ inverse.T, np.float32)


def generate_stream(
    bank: Bank, words: Sequence[str], rng: np.random.Generator, fps: float = DEFAULT_FPS
) -> Measurements:
    """Generated measurements of `words`, said in turn with rest around each."""
    rest = np.zeros((max(round(_REST * bank.rate), 1), len(bank.front_end.projection)))
    fade = np.linspace(1, 0, round(_SETTLING * bank.rate) + 2)[1:-1, None]
    pieces: list[Floats] = [rest]
    for word in words:
        path = draw_path(bank, word, rng)
        pieces += [path, fade * path[-1], rest, rest]
    path = np.concatenate(pieces)
    places = np.arange(0, len(path) - 1, bank.rate / fps)
    resampled = np.column_stack([np.interp(places, np.arange(len(path)), c) for c in path.T])
    return Measurements.from_matrix(to_measurements(bank, resampled), fps, bank.kind)
