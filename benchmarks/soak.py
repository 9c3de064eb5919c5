"""Every trial at once, on three replicas: `python -m benchmarks.soak [--rounds N] [--speakers N]`.

Speakers say generated digits at a camera's pace. In each round, one replica is killed, another
frozen and the third drained, while floods come, bank and token files change, and people are taught
and erased. Every speaker must get exactly the finals of an unbroken stream, and every take that was
acknowledged must be kept. Otherwise this exits with 1. It needs Linux.
"""

import argparse
import asyncio
import contextlib
import itertools
import signal
import sys
import tempfile
import time
import uuid
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterable
from pathlib import Path
from typing import TypeVar

import grpc
import numpy as np

from benchmarks.serving import floods
from benchmarks.serving.fleet import TOKEN, Fleet
from benchmarks.tables import print_table
from lipdrift.bank.file import load_bank, save_bank
from lipdrift.client import AsyncClient, Client, ServerError
from lipdrift.client.teacher import TeacherClient
from lipdrift.events import Event, Result
from lipdrift.files.atomic import write_atomically
from lipdrift.generate import generate_stream
from lipdrift.measurements import Frame
from lipdrift.recognizer import Recognizer
from lipdrift.teaching import NewTake

FPS = 30
PAUSE = 4.0  # seconds between one trial of a kind and the next
MOST_BYTES = 600e6
_PASSING = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.RESOURCE_EXHAUSTED)

T = TypeVar("T")


class Soak:
    """The trials, what they count, and what they find wrong."""

    def __init__(self, fleet: Fleet) -> None:
        self.counts: Counter[str] = Counter({"Finals lost": 0, "Finals repeated or changed": 0})
        self.faults: list[str] = []
        self._fleet, self._bank, self._over = fleet, load_bank(None), False

    async def run(self, rounds: int, speakers: int) -> None:
        async with asyncio.TaskGroup() as group:
            speaking = [group.create_task(self._speak(seed)) for seed in range(speakers)]
            group.create_task(self._flood())
            group.create_task(self._change_files())
            group.create_task(asyncio.to_thread(self._teach))
            try:
                await self._break_replicas(rounds)
            finally:
                self._over = True
        for sent, heard in (task.result() for task in speaking):
            right = _finals(Recognizer(self._bank).run(sent))
            self.counts["Finals heard"] += len(heard)
            self.counts["Finals lost"] += (Counter(right) - Counter(heard)).total()
            self.counts["Finals repeated or changed"] += (Counter(heard) - Counter(right)).total()
            if heard != right:
                self.faults.append("a speaker's finals are not those of an unbroken stream")

    async def _speak(self, seed: int) -> tuple[list[Frame], list[Result]]:
        rng, sent = np.random.default_rng(seed), []
        said = generate_stream(self._bank, rng.permutation(self._bank.words).tolist(), rng)

        async def camera() -> AsyncIterator[Frame]:
            began = time.monotonic()
            for number, values in enumerate(itertools.cycle(said.values)):
                await asyncio.sleep(began + number / FPS - time.monotonic())
                if self._over:
                    return
                sent.append(Frame(number / FPS, values))
                yield sent[-1]

        async with AsyncClient(self._fleet.address, security=self._fleet.security) as client:
            events = client.stream(camera(), on_hint=lambda _: None)
            return sent, _finals([event async for event in events])

    async def _break_replicas(self, rounds: int) -> None:
        for number in range(rounds):
            killed, frozen, drained = np.roll(self._fleet.replicas, number)
            for replica, ending in ((killed, signal.SIGKILL), (drained, signal.SIGTERM)):
                await asyncio.sleep(PAUSE)
                await replica.stop(ending)
                await replica.start()
            await asyncio.sleep(PAUSE)
            await frozen.freeze()
            self.counts["Replicas killed, drained and frozen, each"] += 1
        await asyncio.sleep(PAUSE)

    async def _flood(self) -> None:
        take, address = floods.long_take(), self._fleet.address
        while not self._over:
            await asyncio.sleep(PAUSE)
            refused = await floods.send_calls(address, floods.RECOGNIZE, take, 100)
            served = await floods.send_streams(address, 30, messages=1, token=TOKEN)
            self.counts["Flooding calls of 3 MB"] += refused.total() + served.total()
            if refused["OK"]:
                self.faults.append("a call without a token was served")

    async def _change_files(self) -> None:
        fleet = self._fleet
        for number in itertools.takewhile(lambda _: not self._over, itertools.count()):
            await asyncio.sleep(PAUSE)
            save_bank(self._bank, fleet.banks / "default.bank")
            write_atomically(fleet.tokens, f"{TOKEN} write: *\nother-{number}\n".encode())
            if number % 2:
                (fleet.banks / "spare.bank").write_bytes(b"half a bank")
            else:
                save_bank(self._bank, fleet.banks / "spare.bank")
            async with AsyncClient(fleet.address, bank="spare", security=fleet.security) as client:
                with contextlib.suppress(ServerError):
                    await client.get_bank()
            fleet.replicas[number % len(fleet.replicas)].reload()
            self.counts["Changes of bank and token files"] += 1

    def _teach(self) -> None:
        rng, words = np.random.default_rng(0), self._bank.words[:3]
        address, security = self._fleet.address, self._fleet.security
        for name in (f"person-{number}" for number in itertools.count()):
            if self._over:
                return
            with (
                TeacherClient(address, name, security=security) as teacher,
                Client(address, bank=name, security=security) as client,
            ):
                added = []
                for word in words * 3:
                    take, request = (
                        NewTake(generate_stream(self._bank, [word], rng)),
                        uuid.uuid4().hex,
                    )
                    added += _patiently(teacher.add_takes, word, [take], request_id=request).takes
                    time.sleep(PAUSE / 8)
                _patiently(teacher.train)
                if sorted(kept.id for kept in _patiently(teacher.read).takes) != sorted(added):
                    self.faults.append(f"the takes of {name} are not those that were acknowledged")
                if sorted(_patiently(client.get_bank).words) != sorted(words):
                    self.faults.append(f"the bank of {name} is not served")
                _patiently(teacher.erase)
                for _ in self._fleet.replicas:
                    with contextlib.suppress(ServerError):
                        client.get_bank()
                        self.faults.append(f"the bank of {name} is served after the erase")
                self.counts["Takes acknowledged"] += len(added)
                self.counts["People taught and erased"] += 1


def _finals(events: Iterable[Event]) -> list[Result]:
    return [event for event in events if isinstance(event, Result) and event.final]


def _patiently(call: Callable[..., T], *arguments: object, **options: object) -> T:
    """Try again, as an application would, while a replica is away or full."""
    for _ in range(10):
        try:
            return call(*arguments, **options)
        except ServerError as error:
            if error.code not in _PASSING:
                raise
            time.sleep(1)
    return call(*arguments, **options)


async def main(rounds: int, speakers: int) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        fleet = Fleet(Path(folder))
        soak = Soak(fleet)
        async with contextlib.AsyncExitStack() as stack:
            for replica in fleet.replicas:
                stack.push_async_callback(replica.stop, signal.SIGTERM)
                await replica.start()
            await soak.run(rounds, speakers)
    peak = max(replica.peak_memory for replica in fleet.replicas)
    if peak >= MOST_BYTES:
        soak.faults.append(f"a replica held {peak / 1e6:.0f} MB")
    rows = [("Speakers", speakers), *sorted(soak.counts.items())]
    print_table("Soak", ["", "Count"], [*rows, ("A replica's peak, MB", round(peak / 1e6))])
    return soak.faults + [fault for replica in fleet.replicas for fault in replica.faults]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="of about 45 s each")
    parser.add_argument("--speakers", type=int, default=30)
    sys.exit("\n".join(asyncio.run(main(**vars(parser.parse_args())))) or None)
