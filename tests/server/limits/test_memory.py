"""The bound on requests in memory."""

import asyncio
import sys

import pytest

from benchmarks.serving import floods
from benchmarks.serving.load import Streams
from benchmarks.serving.servers import lipdrift_server, spoken_digits
from lipdrift.client import AsyncClient
from lipdrift_server.limits.budget import Budget, Claim
from lipdrift_server.refusal import Refusal
from tests.server.harness import DEADLINE, Code, finals, local_finals, speech

MIB = 2**20


async def reserving(budget, *, first):
    claim = Claim()
    task = asyncio.create_task(budget.reserve(claim, first=first))
    await asyncio.sleep(0)
    return claim, task


async def test_large_reads_wait_for_room_and_a_newcomer_goes_first():
    budget = Budget(limit=8 * MIB, largest_message=MIB)
    flood = [await reserving(budget, first=False) for _ in range(4)]
    assert [task.done() for _, task in flood] == [True, True, False, False]
    newcomers = [await reserving(budget, first=True) for _ in range(3)]
    assert [task.done() for _, task in newcomers] == [True, True, False]
    budget.hold(flood[0][0], 0)
    await newcomers[2][1]
    assert not flood[2][1].done()
    flood[2][1].cancel()
    budget.lapse()
    await flood[3][1]
    assert budget.used == MIB


def test_messages_that_were_not_expected_are_refused_at_the_limit():
    budget, claims = Budget(limit=2 * MIB, largest_message=MIB), [Claim() for _ in range(3)]
    for claim in claims[:2]:
        budget.hold(claim, MIB)
    budget.hold(claims[2], 2000)  # a camera's frame always passes
    with pytest.raises(Refusal, match="--max-buffered-bytes") as refusal:
        budget.hold(claims[2], MIB)
    assert (refusal.value.code, budget.used) == (Code.UNAVAILABLE, 2 * MIB)


async def test_a_message_that_is_larger_than_the_budget_passes_alone():
    budget, claim = Budget(limit=MIB, largest_message=4 * MIB), Claim()
    await budget.reserve(claim, first=True)
    budget.hold(claim, 4 * MIB)
    assert budget.used == 4 * MIB


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux keeps a process's peak memory")
async def test_floods_of_400_mb_each_cost_a_fraction_of_that(tmp_path):
    (tmp_path / "tokens").write_text("known")
    flags = "--max-buffered-bytes", str(32 * MIB), "--max-load", "inf"
    take = floods.long_take()
    with lipdrift_server(*flags, "--token-file", str(tmp_path / "tokens")) as running:
        before = running.peak_memory()
        refused = await floods.send_calls(running.address, floods.RECOGNIZE, take, 130)
        assert refused == {"UNAUTHENTICATED": 130}
        assert running.peak_memory() - before < 30e6
        checked = await floods.send_calls(running.address, floods.CHECK_HEALTH, take, 130)
        assert set(checked) <= {"INVALID_ARGUMENT", "UNAVAILABLE"}
        assert running.peak_memory() - before < 200e6

    with lipdrift_server(*flags) as running:
        before = running.peak_memory()
        streamed = await floods.send_streams(running.address, 30, messages=1)
        assert set(streamed) <= {"OK", "UNAVAILABLE"}
        assert streamed["OK"]
        with Streams(running.port, spoken_digits(), 100) as stalled:
            stalled.rush(3)
            stalled.withhold_end(4 * MIB, DEADLINE)
            assert stalled.ended() > 50
        assert running.peak_memory() - before < 200e6
        frames = speech("two")
        async with AsyncClient(running.address) as client:
            assert finals([event async for event in client.stream(frames)]) == local_finals(frames)
