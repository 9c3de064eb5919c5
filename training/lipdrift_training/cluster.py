"""Sending joblib's work to a Dask cluster: clips to measure, folds, and the paper's words.

Workers need the same version of lipdrift, and the recordings at the same paths. The work of one
that dies goes to the others, and the bank is the same as from one process.

joblib's own Dask backend is not used. It waits for ever when the scheduler is lost or a task keeps
killing its workers, and it runs the work locally when the cluster has a single thread.
"""

import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import joblib
from threadpoolctl import threadpool_limits

from lipdrift.errors import LipdriftError
from lipdrift.inputs.warning import Warn, logged

_CONNECT_SECONDS = 10  # set by hand
_SLOTS = 256  # joblib submits twice this many tasks ahead; the scheduler queues what cannot run


@contextmanager
def cluster(scheduler: str | None, warn: Warn | None = None) -> Iterator[None]:
    """Within this, measuring and training run on the scheduler's workers. None changes nothing.

    If the cluster has no worker yet, `warn` receives a warning. Without `warn`, it is logged.
    """
    if scheduler is None:
        yield
        return
    try:
        import dask
        from distributed import Client
    except ImportError as error:
        raise LipdriftError("a scheduler needs Dask; install lipdrift's `dask` extra") from error
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise LipdriftError(f"no Dask scheduler answers at {scheduler}") from error
    # Takes travel inside their tasks, since data scattered to a worker would die with it.
    quiet = dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"})
    with client, quiet, joblib.parallel_config(backend=_Backend()):
        if not client.nthreads():
            (warn or logged())(f"waiting for a worker to join {scheduler}")
        yield


class _Backend(joblib.ParallelBackendBase):  # type: ignore[misc]
    """Submits through the current client, so that it serves nested work on a worker too."""

    supports_retrieve_callback = True

    def effective_n_jobs(self, n_jobs: int | None) -> int:
        return _SLOTS

    def get_nested_backend(self) -> tuple["_Backend", int]:
        return _Backend(), -1

    def submit(self, func: Any, callback: Callable[[Any], None]) -> Any:
        from distributed import get_client

        key = f"{func.items[0][0].__name__.strip('_')}-{uuid.uuid4().hex}"
        try:
            future = get_client().submit(_run, func, key=key)
        except Exception as error:  # this may be a callback's thread, where nobody would see it
            future = Future()
            future.set_exception(LipdriftError(f"cannot send work to the Dask cluster: {error}"))
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Any) -> Any:
        from distributed import KilledWorker

        try:
            return future.result()
        except KilledWorker as error:
            raise LipdriftError(
                "one task killed every Dask worker that tried it; they may need more memory"
            ) from error
        except CancelledError as error:
            raise LipdriftError("the Dask scheduler was lost; start it and try again") from error

    @contextmanager
    def retrieval_context(self) -> Iterator[None]:
        """A worker that waits for nested work gives up its thread, or all might wait at once."""
        from distributed import get_worker, worker_client

        with ExitStack() as stack:
            with suppress(ValueError):  # this is no worker
                get_worker()
                stack.enter_context(worker_client())
            yield


def _run(batch: Callable[[], Any]) -> Any:
    # More BLAS threads would reorder sums. The limit stays, as another task may be running.
    threadpool_limits(1)
    return batch()
