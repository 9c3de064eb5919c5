"""Streaming generated words to a server of our own, as a camera would."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from lipdrift.bank import Bank
from lipdrift.client import AsyncClient
from lipdrift.events import Result
from lipdrift.generate import generate_stream, generate_untaught
from lipdrift.measurements import DEFAULT_FPS, Frame, Measurements
from lipdrift.numeric.arrays import Floats, Seconds
from lipdrift_server import Server, ServerSettings

USUAL_WORDS = 6


@dataclass(frozen=True, eq=False)
class DemoScript:
    """Words, and the movement that was generated for them.

    Attributes:
        words: In the order in which they are said. None is a movement that was never taught.
        ends: When each word's turn, with the rest after it, is over.
        movement: The measurements of all of them.
    """

    words: tuple[str | None, ...]
    ends: Floats
    movement: Measurements

    @classmethod
    def write(cls, bank: Bank, words: Sequence[str], rng: np.random.Generator) -> Self:
        """Generate `words`, or some of the bank's at random, and then an untaught movement."""
        words = words or [bank.words[i] for i in rng.permutation(len(bank.words))[:USUAL_WORDS]]
        turns = [generate_stream(bank, [word], rng).values for word in words]
        turns.append(generate_untaught(bank, rng).values)
        ends = np.cumsum([len(turn) for turn in turns]) / DEFAULT_FPS
        return cls(
            (*words, None), ends, Measurements.from_matrix(np.vstack(turns), DEFAULT_FPS, bank.kind)
        )

    @property
    def seconds(self) -> Seconds:
        """How long it takes to say."""
        return float(self.ends[-1])

    def turn(self, result: Result) -> int:
        """The index of the word in whose turn a result lies."""
        return int(self.ends[:-1].searchsorted((result.start + result.end) / 2))


async def stream_script(
    script: DemoScript, on_ready: Callable[[str], None]
) -> AsyncIterator[tuple[int, Result | None]]:
    """Serve the bundled bank on a free loopback port, and yield each final with its turn.

    A turn that passed with no final is yielded with None. `on_ready` is given the server's address
    before the first frame is sent.
    """
    settings = ServerSettings(port=0, metrics_port=None, grace=1.0)
    async with Server(settings) as server, AsyncClient(server.address) as client:
        on_ready(server.address)
        awaited = 0
        async for event in client.stream(_in_real_time(script.movement)):
            if isinstance(event, Result):
                turn = script.turn(event)
                for missed in range(awaited, turn):
                    yield missed, None
                yield turn, event
                awaited = turn + 1
        for missed in range(awaited, len(script.words)):
            yield missed, None


async def _in_real_time(movement: Measurements) -> AsyncIterator[Frame]:
    clock = asyncio.get_running_loop().time
    began = clock()
    for frame in movement:
        await asyncio.sleep(began + frame.time - clock())
        yield frame
