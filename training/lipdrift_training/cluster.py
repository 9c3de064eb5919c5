"""Sending joblib's work to a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

import joblib

from lipdrift.errors import LipdriftError

_CONNECT_SECONDS = 10


@contextmanager
def cluster(scheduler: str | None) -> Iterator[None]:
    """Within this, measuring and training run on the scheduler's workers. None changes nothing."""
    if scheduler is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise LipdriftError("a scheduler needs Dask; install lipdrift's `dask` extra") from error
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise LipdriftError(f"no Dask scheduler answers at {scheduler}") from error
    with client, joblib.parallel_config(backend="dask"):
        yield
