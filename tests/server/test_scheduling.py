import asyncio

from lipdrift_server.scheduling import Scheduler


async def test_frames_that_are_due_together_are_scored_in_a_row_and_fail_alone():
    scheduler, steps = Scheduler(), []

    async def stream(number):
        for _ in range(number):
            await asyncio.sleep(0)
        steps.append("read")
        return await scheduler.in_a_row(lambda: steps.append("score") or [1 / number])

    scheduler.in_a_row(lambda: steps.append("abandoned")).cancel()
    failed, *scored = await asyncio.gather(*map(stream, range(3)), return_exceptions=True)
    assert steps == 3 * ["read"] + 3 * ["score"]
    assert (type(failed), scored) == (ZeroDivisionError, [[1.0], [0.5]])


async def test_a_live_frame_overtakes_the_streams_that_wait_for_a_turn():
    scheduler = Scheduler()
    turns = [asyncio.create_task(scheduler.turn()) for _ in range(100)]
    await turns[0]
    await scheduler.in_a_row(list)
    assert sum(turn.done() for turn in turns) < 6
    turns[50].cancel()
    await turns[-1]
