"""The nearest neighbour under dynamic time warping."""

from collections.abc import Sequence

import numpy as np

from lipdrift.numeric.arrays import Floats, Ints
from lipdrift.numeric.compiled import kernel


def nearest_neighbour(
    train: Sequence[Floats], labels: Ints, test: Sequence[Floats], *, equalised: bool
) -> Floats:
    """(test takes, words) minus the log of the distance to each word's nearest training take.

    Takes start with the tick before their first. `equalised` gives each feature unit variance.
    """
    frames = np.concatenate([take[1:] for take in train])
    scale = 1 / np.maximum(frames.std(axis=0), 1e-6) if equalised else np.float32(1)
    frames = frames * scale
    edges = np.cumsum([0, *(len(take) - 1 for take in train)])
    squares = (frames**2).sum(axis=1)
    found = []
    for take in test:
        query = take[1:] * scale
        costs = (-2 * query) @ frames.T
        costs += squares
        costs += (query**2).sum(axis=1)[:, None]
        found.append(distances(np.sqrt(np.abs(costs, out=costs), out=costs), edges))
    nearest = [np.array(found)[:, labels == word].min(axis=1) for word in np.unique(labels)]
    return np.asarray(-np.log(np.transpose(nearest) + 1e-12))


@kernel
def distances(costs: Floats, edges: Ints) -> Floats:
    """Sakoe and Chiba's symmetric, length-normalised distance from a query to each template.

    `costs` is (query frames, the frames of all templates), and `edges` parts the templates.
    """
    found = np.empty(len(edges) - 1)
    for template in range(len(found)):
        own = costs[:, edges[template] : edges[template + 1]]
        rows, columns = own.shape
        best = np.full(columns, np.inf, np.float32)
        for i in range(rows):
            diagonal, left = np.float32(np.inf if i else 0), np.float32(np.inf)
            for j in range(columns):
                cost, above = own[i, j], best[j]
                left = min(min(diagonal + cost, above), left) + cost
                best[j], diagonal = left, above
        found[template] = best[-1] / (rows + columns)
    return found
