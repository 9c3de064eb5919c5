"""Generated movement: paths drawn from a bank's networks, and the measurements that they imply."""

from collections.abc import Sequence

import numpy as np

from lipdrift.arrays import Floats, Seconds
from lipdrift.bank import Bank
from lipdrift.errors import LipdriftError
from lipdrift.events import Result
from lipdrift.features.kinds import KINDS
from lipdrift.measurements import DEFAULT_FPS, Measurements
from lipdrift.recognizer import Recognizer
from lipdrift.words import spell

_REST: Seconds = 0.5
_SETTLING: Seconds = 0.25
_EMPHASES = np.linspace(1, 2, 40)  # a mean over many takes moves less than any one of them
_CLEAR = 0.7  # about twice a usual threshold, so that other words around it do not tip it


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
    inverse = KINDS[bank.kind].inverse(bank.front_end.projection)
    return np.asarray(bank.front_end.origin + path @ inverse.T, np.float32)


def generate_stream(
    bank: Bank, words: Sequence[str], rng: np.random.Generator, fps: float = DEFAULT_FPS
) -> Measurements:
    """Generated measurements of `words`, said in turn with rest around each."""
    draw = _clear_path if bank.front_end.lip_model else draw_path
    return _in_turn(bank, [draw(bank, word, rng) for word in words], fps)


def _clear_path(bank: Bank, word: str, rng: np.random.Generator) -> Floats:
    """The first of ever larger draws that the bank reads clearly, or else the clearest.

    No stream can send the outputs that were drawn for the lip model. The model works them out
    afresh from the contour, and on some draws they are no longer those of the word.
    """
    tried: list[tuple[float, Floats]] = []
    for emphasis in _EMPHASES:
        path = emphasis * draw_path(bank, word, rng)
        events = Recognizer(bank).run(_in_turn(bank, [path], DEFAULT_FPS))
        heard = [event for event in events if isinstance(event, Result)]
        right = [result.word for result in heard] == [spell(word)]
        tried.append((heard[0].confidence if right else 0.0, path))
        if tried[-1][0] >= _CLEAR:
            break
    return max(tried, key=lambda draw: draw[0])[1]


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
