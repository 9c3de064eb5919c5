import asyncio
import os
import sys
import time
from functools import partial

import pytest
from prometheus_client import CollectorRegistry

from lipdrift_server import ServerSettings
from lipdrift_server.refusal import Refusal
from lipdrift_server.teaching.metrics import TeachingMetrics
from lipdrift_server.teaching.workers import MANY_STREAMS, Workers
from tests.server.harness import Code, until


async def test_jobs_wait_in_a_bounded_queue_for_a_lowly_process_that_is_replaced_if_it_dies():
    registry = CollectorRegistry()
    workers = Workers(
        ServerSettings(teach_queue=2), TeachingMetrics(registry, ServerSettings()), lambda: 0
    )
    try:
        first = await workers.run(os.getpid)
        assert first != os.getpid()
        assert sys.platform == "win32" or os.getpriority(os.PRIO_PROCESS, first) > 0
        with pytest.raises(RuntimeError, match="ZeroDivisionError"):
            await workers.run(partial(divmod, 1, 0))

        jobs = partial(time.sleep, 600), partial(time.sleep, 600), os.getpid
        running, abandoned, last = (asyncio.create_task(workers.run(job)) for job in jobs)
        await asyncio.sleep(0.1)
        assert registry.get_sample_value("lipdrift_teaching_queue") == 2
        with pytest.raises(Refusal, match="--teach-queue") as full:
            await workers.run(os.getpid)
        abandoned.cancel()
        os.kill(first, 9)
        with pytest.raises(Refusal) as died:
            await running
        assert (full.value.code, died.value.code) == (Code.RESOURCE_EXHAUSTED, Code.UNAVAILABLE)
        second = await last
        assert second != first
    finally:
        await workers.close()
    with pytest.raises(ProcessLookupError):
        os.kill(second, 0)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a class for idle time")
async def test_a_worker_uses_only_idle_time_while_there_are_many_streams(tmp_path):
    streams = [0]
    metrics = TeachingMetrics(CollectorRegistry(), ServerSettings())
    workers = Workers(ServerSettings(), metrics, lambda: streams[0])
    try:
        pid = await workers.run(os.getpid)
        os.mkfifo(pipe := tmp_path / "pipe")
        job = asyncio.create_task(workers.run(pipe.read_bytes))
        with await asyncio.to_thread(pipe.open, "wb"):  # the job lasts as long as this is open
            assert os.sched_getscheduler(pid) == os.SCHED_OTHER
            streams[0] = MANY_STREAMS
            await until(lambda: os.sched_getscheduler(pid) == os.SCHED_IDLE)
        await job
        streams[0] = 0
        assert await workers.run(partial(os.sched_getscheduler, 0)) == os.SCHED_OTHER
    finally:
        await workers.close()
