import asyncio
import threading
from multiprocessing.reduction import ForkingPickler

import pytest

from lipdrift.client.teacher import TeacherClient
from tests.server.harness import DEADLINE, server


@pytest.fixture(scope="module")
def workers_in_threads():
    """A worker process spends seconds on loading the trainer, which this process has done.

    Each job and its result are still copied, as they would be on their way through the pipe.
    """

    def sent(value):
        return ForkingPickler.loads(ForkingPickler.dumps(value))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "lipdrift_server.teaching.workers._Worker.run", lambda _, job, __: sent(sent(job)())
        )
        patch.setattr("lipdrift_training.training.warm_up", lambda: None)
        yield


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    return tmp_path_factory.mktemp("people")


@pytest.fixture(scope="module")
def replica(people, workers_in_threads):
    """A server that teaches, on a thread of its own so that a test may block."""
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    running = server(teach=people, watch_interval=0.1, metrics_port=0)
    yield asyncio.run_coroutine_threadsafe(running.__aenter__(), loop).result(DEADLINE)
    asyncio.run_coroutine_threadsafe(running.__aexit__(), loop).result(DEADLINE)
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


@pytest.fixture
def ana(replica):
    with TeacherClient(replica.address, "ana") as client:
        yield client
        client.erase()
