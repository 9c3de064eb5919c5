"""Generated movement: paths drawn from a bank's networks, and the measurements that they imply."""

from collections.abc import Sequence

import numpy as np

from lipdrift.bank import Bank
from lipdrift.errors import LipdriftError
from lipdrift.features.kinds import KINDS
from lipdrift.language.words import Vocabulary
from lipdrift.measurements import DEFAULT_FPS, Measurements
from lipdrift.numeric.arrays import Floats, Seconds

# These are set by hand.
_REST: Seconds = 0.5  # before the first word; twice this follows each
_SETTLING: Seconds = 0.25  # the lips take this long to return to rest
_SWINGS = 3  # half waves in an untaught movement, about as many as in a short word


def draw_path(bank: Bank, word: str, rng: np.random.Generator) -> Floats:
    """(ticks, components) one run of a word's network, from the usual face."""
    path = bank.networks.draw(Vocabulary(bank.words).index(word), bank.rate, rng)
    return path[:, : len(bank.front_end.projection)]


def to_measurements(bank: Bank, path: Floats) -> Floats:
    """(ticks, width) smooth measurements that the front end would turn into `path`."""
    if not KINDS[bank.kind].reversible:
        raise LipdriftError("a mouth-only bank cannot be drawn")
    inverse = KINDS[bank.kind].inverse(bank.front_end.projection)
    return np.asarray(bank.front_end.origin + path @ inverse.T, np.float32)


def generate_stream(
    bank: Bank, words: Sequence[str], rng: np.random.Generator, fps: float = DEFAULT_FPS
) -> Measurements:
    """Generated measurements of `words`, said in turn with rest around each.

    Each word is drawn once, so the bank may well misread it.
    """
    return _in_turn(bank, [draw_path(bank, word, rng) for word in words], fps)


def generate_untaught(
    bank: Bank, rng: np.random.Generator, fps: float = DEFAULT_FPS
) -> Measurements:
    """Generated measurements of a smooth, random movement, as long and as large as a word."""
    word = draw_path(bank, bank.words[rng.integers(len(bank.words))], rng)
    waves = np.sin(np.pi * np.outer(np.linspace(0, 1, len(word)), np.arange(1, _SWINGS + 1)))
    sizes = np.sqrt(2 / _SWINGS * np.mean(word**2, axis=0))
    return _in_turn(bank, [waves @ rng.standard_normal((_SWINGS, len(sizes))) * sizes], fps)


def _in_turn(bank: Bank, paths: Sequence[Floats], fps: float) -> Measurements:
    rest = np.zeros((max(round(_REST * bank.rate), 1), len(bank.front_end.projection)))
    fade = np.linspace(1, 0, round(_SETTLING * bank.rate) + 2)[1:-1, None]
    pieces: list[Floats] = [rest]
    for path in paths:
        pieces += [path, fade * path[-1], rest, rest]
    path = np.concatenate(pieces)
    places = np.arange(0, len(path) - 1, bank.rate / fps)
    resampled = np.column_stack([np.interp(places, np.arange(len(path)), c) for c in path.T])
    return Measurements.from_matrix(to_measurements(bank, resampled), fps, bank.kind)
