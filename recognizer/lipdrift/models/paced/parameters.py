"""The arrays of paced networks, grouped by the step of training that finds them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lipdrift.errors import LipdriftError
from lipdrift.numeric.arrays import Floats, Ints
from lipdrift.numeric.checks import finite

_LARGEST_PARAMETER = 1e9  # its products with the largest features still fit a float32


class Dynamics(NamedTuple):
    """The leak, the bias and the noise, which all networks share.

    Attributes:
        retention: (features,) 1 - rho dt.
        bias: (features,) xi dt.
        whitening: (features, features) right-multiplies an increment to give it unit noise.
    """

    retention: Floats
    bias: Floats
    whitening: Floats

    @property
    def delta_whitening(self) -> Floats:
        """(components, features) whitens a step of the components, which moves the deltas too."""
        of_components, of_deltas = np.vsplit(self.whitening, 2)
        return np.asarray(of_components + of_deltas)


class Words(NamedTuple):
    """Each word's network, with the statistics that let it learn more without its takes.

    Attributes:
        ticks: (words,) how long each word's takes were, on average.
        margin: (words,) how many of those ticks, at each end, lay outside the word.
        takes: (words,) how many takes each word was taught with.
        units: (words,) how many hidden units each word has.
        weights: (units, features) B of each word in turn, at the maximum of the posterior.
        precision: (units, 2) the diagonal of the matrix a of equation 7.19, prior included, and
            the entry right of it. It has no others, so with `weights` it is a sufficient statistic.
    """

    ticks: Floats
    margin: Floats
    takes: Ints
    units: Ints
    weights: Floats
    precision: Floats


class Tuning(NamedTuple):
    """Discriminative tuning on takes.

    Attributes:
        offsets: (units, features) added to the words' weights.
        metric: (features, features) multiplies the whitening.
        level: (1,) evidence added to every word alike, for each unit of a tick's weight. It gives
            back what tuning took from the words against rest and the fillers.
    """

    offsets: Floats
    metric: Floats
    level: Floats


class SearchTuning(NamedTuple):
    """Discriminative tuning on whole passages.

    Attributes:
        offsets: (units + fillers, features) added to the weights of both.
        metric: (features, features) multiplies the whitening.
        costs: (words,) added to the cost of entering each word.
    """

    offsets: Floats
    metric: Floats
    costs: Floats


class MeanPaths(NamedTuple):
    """Where each word's components lie as its clock runs. A network tells only how they move.

    Attributes:
        levels: (units, components) the mean of the takes at each hidden unit, as they are read.
        reading: (2, components) the share of a take's own mean that is taken from each, and then
            its scale, by which a tick of the takes has a mean square length of 1.
    """

    levels: Floats
    reading: Floats


def checked(tensors: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """All those arrays and `background`, as kernels need them, if they fit one another.

    The mean paths may be missing.
    """

    def read(name: str, *shape: int | None) -> Floats:
        if name not in tensors:
            raise LipdriftError(f"the networks lack {name}")
        value = finite(name, tensors[name], shape)
        if np.abs(value).max(initial=0) > _LARGEST_PARAMETER:
            raise LipdriftError(f"the networks' {name} is too large to compute with")
        return value

    size, words = len(read("retention", None)), len(read("ticks", None))
    units, fillers = len(read("weights", None, size)), len(read("background", None, size)) - 1
    shapes = {
        "retention bias": (size,),
        "whitening metric search_metric": (size, size),
        "ticks margin takes units search_costs": (words,),
        "weights offsets": (units, size),
        "precision": (units, 2),
        "background": (fillers + 1, size),
        "level": (1,),
        "search_offsets": (units + fillers, size),
    }
    if tensors.keys() & {"path_levels", "path_reading"}:
        shapes |= {"path_levels": (units, size // 2), "path_reading": (2, size // 2)}
    arrays = {
        name: read(name, *shape).astype(np.int64 if name in ("takes", "units") else np.float32)
        for names, shape in shapes.items()
        for name in names.split()
    }
    if not words or arrays["units"].min() < 2 or arrays["units"].sum() != units:
        raise LipdriftError("the networks' hidden units do not match their weights")
    if fillers < 1:
        raise LipdriftError("the networks lack rest or fillers")
    return arrays
