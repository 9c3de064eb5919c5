"""A network on disk: a safetensors file, which holds arrays and can run no code."""

from os import PathLike
from pathlib import Path

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from lipdrift.diffusion.network import Activation, Network
from lipdrift.errors import LipdriftError
from lipdrift.files.atomic import write_atomically

_VERSION = 1
_ARRAYS = ("weights", "bias", "leak", "gain", "dispersion", "initial_mean", "initial_spread")


def save(network: Network, path: str | PathLike[str]) -> None:
    """Write `network` to `path`."""
    phi = network.activation
    tensors = {name: getattr(network, name) for name in _ARRAYS} | {
        "version": np.array([_VERSION]),
        "activation": np.array([phi.offset, phi.height, phi.linear]),
        "steepness": np.asarray(phi.steepness),
        "centre": np.asarray(phi.centre),
    }
    write_atomically(Path(path), safetensors.numpy.save(tensors))


def load(path: str | PathLike[str]) -> Network:
    """Read a network that `save` wrote."""
    try:
        tensors = safetensors.numpy.load(Path(path).read_bytes())
        if tensors["version"].tolist() != [_VERSION]:
            raise LipdriftError("another version of lipdrift wrote it")
        offset, height, linear = tensors["activation"].tolist()
        phi = Activation(offset, height, tensors["steepness"], tensors["centre"], bool(linear))
        observable = tensors["bias"].size - tensors["initial_mean"].size
        return Network(observable, **{name: tensors[name] for name in _ARRAYS}, activation=phi)
    except OSError as error:
        raise LipdriftError(f"cannot read {path}: {error.strerror}") from error
    except LipdriftError as error:
        raise LipdriftError(f"cannot use {path}: {error}") from error
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise LipdriftError(f"{path} is not a saved diffusion network") from error
