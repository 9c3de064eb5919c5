import asyncio

import numpy as np
import pytest

from lipdrift.errors import FrameError
from lipdrift.recognizer import Recognizer
from lipdrift_server import ServerSettings, scheduling
from lipdrift_server.load import Load
from lipdrift_server.metrics import Metrics
from lipdrift_server.scheduling import Scheduler
from tests.server.harness import digits, local_events, speech


@pytest.fixture
def batches(monkeypatch):
    """The size of each batch, on a clock that stands still."""
    sizes, score = [], scheduling.push_together
    monkeypatch.setattr(scheduling, "push_together", lambda p: sizes.append(len(p)) or score(p))
    monkeypatch.setattr(scheduling, "monotonic", lambda: 0.0)
    return sizes


@pytest.fixture
async def scheduler():
    return Scheduler(Load(), Metrics(ServerSettings()))


def push(scheduler, recognizer, time, values):
    answer = asyncio.get_running_loop().create_future()
    scheduler.push(recognizer, time, values, answer.set_result)
    return answer


async def test_streams_are_scored_together_and_each_gets_its_own_events(scheduler, batches):
    takes = [speech(word, seed)[:50] for seed, word in enumerate(["one two", "six two", "two six"])]

    async def stream(frames):
        recognizer = Recognizer(digits())
        return [await push(scheduler, recognizer, *frame) for frame in frames]

    assert await asyncio.gather(*map(stream, takes)) == [local_events(t)[:-1] for t in takes]
    assert batches == [3] * 50


async def test_a_bad_frame_harms_no_other(scheduler):
    time, values = speech("one")[0]
    bad, good = (push(scheduler, Recognizer(digits()), time, v) for v in (values * np.nan, values))
    assert await good == local_events([(time, values)])[0]
    assert isinstance(await bad, FrameError)


async def test_a_batch_closes_in_time_although_frames_keep_coming(scheduler, batches, monkeypatch):
    for number in range(40):
        monkeypatch.setattr(
            scheduling, "monotonic", lambda n=number: n * scheduling.LONGEST_WAIT / 4
        )
        last = push(scheduler, Recognizer(digits()), 0.0, None)
        await asyncio.sleep(0)
    await last
    assert sum(batches) == 40
    assert 3 <= max(batches) <= 6


async def test_a_live_frame_overtakes_the_streams_that_wait_for_a_turn(scheduler, batches):
    turns = [scheduler.turn() for _ in range(100)]
    await turns[0]
    await push(scheduler, Recognizer(digits()), 0.0, None)
    assert sum(turn.done() for turn in turns) < 6
    turns[50].cancel()
    await turns[-1]
