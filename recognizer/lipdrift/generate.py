"""Generated movement: paths drawn from a bank's networks, and the measurements that they imply."""

from collections.abc import Sequence

import numpy as np

from lipdrift.arrays import Floats, Seconds
from lipdrift.bank import Bank
from lipdrift.errors import LipdriftError
from lipdrift.measurements import DEFAULT_FPS, Measurements
from lipdrift.models.paced.clock import CELLS_PER_TICK, STEPS
from lipdrift.models.paced.networks import PacedNetworks
from lipdrift.words import spell

_NOISE = 0.25  # of the fitted noise, much of which is the difference between takes
_REST: Seconds = 0.5
_SETTLING: Seconds = 0.25
_PAPER_TAKE: Seconds = 0.5


def draw_path(bank: Bank, word: str, rng: np.random.Generator) -> Floats:
    """(ticks, components) one run of a word's network, from the usual face."""
    if spell(word) not in bank.words:
        raise LipdriftError(f"the bank has no word {word!r}; `lipdrift inspect` lists its words")
    index, networks = bank.words.index(spell(word)), bank.networks
    if isinstance(networks, PacedNetworks):
        return _draw_paced(networks, index, rng)
    ticks = max(round(_PAPER_TAKE * bank.rate), 2)
    path = networks.simulate(index, np.zeros(networks.width), ticks, bank.rate, rng)
    return path[:, : bank.front_end.components]


def to_measurements(bank: Bank, path: Floats) -> Floats:
    """(ticks, width) the plainest measurements that the front end would turn into `path`."""
    if bank.kind == "mouth":
        raise LipdriftError("a mouth-only bank keeps edges, from which no picture can be drawn")
    inverse = np.linalg.pinv(bank.front_end.projection.astype(np.float64), rtol=1e-5)
    return np.asarray(bank.front_end.origin + path @ inverse.T, np.float32)


def generate_stream(
    bank: Bank, words: Sequence[str], rng: np.random.Generator, fps: float = DEFAULT_FPS
) -> Measurements:
    """Generated measurements of `words`, said in turn with rest around each."""
    rest = np.zeros((max(round(_REST * bank.rate), 1), bank.front_end.components))
    fade = np.linspace(1, 0, round(_SETTLING * bank.rate) + 2)[1:-1, None]
    pieces: list[Floats] = [rest]
    for word in words:
        path = draw_path(bank, word, rng)
        pieces += [path, fade * path[-1], rest, rest]
    path = np.concatenate(pieces)
    places = np.arange(0, len(path) - 1, bank.rate / fps)
    resampled = np.column_stack([np.interp(places, np.arange(len(path)), c) for c in path.T])
    return Measurements.from_matrix(to_measurements(bank, resampled), fps, bank.kind)


def _draw_paced(networks: PacedNetworks, word: int, rng: np.random.Generator) -> Floats:
    grid, half = networks.lattice.grid, networks.width // 2
    # A mean over many takes is blurred, and tuning for the search restores what marks the word.
    drifts = grid.read(networks.weights + networks.searched.offsets)[grid.cells(word)]
    # The networks treat a component and its delta as two units, but one fixes the other. Each tick
    # takes the components that come nearest to the drawn increment of both.
    nearest = np.linalg.pinv(networks.whitening[:half] + networks.whitening[half:])
    features, path, cell = np.zeros(networks.width), [], 0
    while cell < len(drifts) + CELLS_PER_TICK / 2:
        noise = _NOISE * rng.standard_normal(networks.width)
        expected = networks.retention * features + networks.bias
        expected[half:] += features[:half]
        drift = drifts[min(cell, len(drifts) - 1)]
        components = (drift + noise + expected @ networks.whitening) @ nearest
        features = np.concatenate([components, components - features[:half]])
        path.append(components)
        cell += int(rng.choice(len(STEPS), p=STEPS))
    return np.array(path)
