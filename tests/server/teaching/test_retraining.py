import asyncio
import contextlib
import itertools
import os
import threading
import time
from unittest import mock

import psutil

from lipdrift.client import Client, ServerError
from lipdrift.client.teacher import TeacherClient
from lipdrift_server.teaching.workers import Workers
from lipdrift_training.store import Store, operations
from tests.server.harness import Replica, server, until
from tests.training.store.lessons import quick_training, said, teach


async def test_after_a_kill_amid_takes_and_training_nothing_is_lost_and_the_bank_catches_up(
    tmp_path, monkeypatch, workers_in_threads
):
    acknowledged, take = {}, said("down")

    def record(ana):
        with contextlib.suppress(ServerError):
            for number in map(str, itertools.count()):
                acknowledged[number] = ana.add_takes("down", [take], request_id=number)
                time.sleep(0.02 * len(acknowledged))

    def train(ana):
        with contextlib.suppress(ServerError):
            ana.train()

    with (
        Replica("--teach", tmp_path, fresh=True) as killed,
        TeacherClient(killed.address, "ana") as ana,
    ):
        teach(ana, "up", 2)
        threads = [threading.Thread(target=job, args=[ana]) for job in (record, train)]
        for thread in threads:
            thread.start()
        await until(lambda: acknowledged and (tmp_path / "ana" / ".training.lock").exists())
        for process in (killed.process, *psutil.Process(killed.process.pid).children()):
            process.kill()
        for thread in threads:
            thread.join()
    abandoned = tmp_path / ".uploads" / "abandoned"
    abandoned.mkdir()
    os.utime(abandoned, (0, 0))
    teach(Store(tmp_path / "bo"), "up")
    (tmp_path / "bo" / "folder.json").rename(tmp_path / "bo" / ".erasing")  # as an erase begins

    quick_training(monkeypatch)
    monkeypatch.setattr(operations, "SETTLING", 0.2)
    async with server(teach=tmp_path) as running:
        with TeacherClient(running.address, "ana") as ana, Client(running.address, bank="ana") as c:
            await until(lambda: not ana.read().stale)
            assert (await asyncio.to_thread(c.get_bank)).words == ("down", "up")
            # The last request was cut off, and may or may not have been carried out.
            for number in map(str, range(len(acknowledged) + 1)):
                again = await asyncio.to_thread(ana.add_takes, "down", [take], request_id=number)
                assert acknowledged.setdefault(number, again) == again
            kept = (await asyncio.to_thread(ana.read)).words[0].takes
            assert [one.id for one in kept] == [change.takes[0] for change in acknowledged.values()]

            await asyncio.to_thread(ana.remove_word, "down")
            await until(lambda: c.get_bank().words == ("up",))  # though nobody asks for a training
    assert not abandoned.exists()
    assert not (tmp_path / "bo").exists()


async def test_the_first_take_has_a_worker_compile_training_once(tmp_path, monkeypatch):
    monkeypatch.setattr(Workers, "run", jobs := mock.AsyncMock())
    async with server(teach=tmp_path) as running:
        with TeacherClient(running.address, "ana") as ana:
            for word in ("up", "down"):
                await asyncio.to_thread(teach, ana, word)
    assert [call.args[0].__name__ for call in jobs.await_args_list] == ["_begin_compiling"]
