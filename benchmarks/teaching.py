"""What teaching costs the streams: `python -m benchmarks.teaching [--rounds N] [--streams N]`.

The server and its worker share one core. It holds live hands-free streams of generated digits,
as in `benchmarks.server`. Quiet spells alternate with spells in which three people add a take and
train, over and over, so the worker is never without a job. Each person has five words of three
takes, from the `webcam` corpus. The takes that they add are measurements, or a 1080p video.
"""

import argparse
import contextlib
import multiprocessing
import tempfile
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection

import grpc
import numpy as np

from benchmarks.serving.load import Streams
from benchmarks.serving.servers import lipdrift_server, spoken_digits
from benchmarks.tables import print_table
from benchmarks.tasks import DATA
from lipdrift.client.security import Security, metadata
from lipdrift.client.teacher import TeacherClient
from lipdrift.teaching import NewTake, wire
from lipdrift.v1 import teacher_pb2 as pb
from lipdrift.v1.teacher_pb2_grpc import TeacherStub
from lipdrift_training import load_takes, read_dataset

FPS = 30
PEOPLE = ("ana", "bo", "cy")
SPELLS = {
    "quiet": "Nobody",
    "takes": "People add takes and train",
    "videos": "People add videos and train",
}


def upload_video(address: str, person: str, word: str, video: bytes) -> None:
    parts = (
        video[start : start + wire.PART_BYTES] for start in range(0, len(video), wire.PART_BYTES)
    )
    first = pb.AddTakesRequest(config=pb.AddTakesConfig(person=person, word=word))
    with grpc.insecure_channel(address) as channel:
        requests = iter([first, *(pb.AddTakesRequest(video=part) for part in parts)])
        TeacherStub(channel).AddTakes(requests, metadata=metadata(Security(), address))


def teach(address: str, orders: Connection) -> None:
    """Enrol the people. Then teach from each spell's name until the next message, and count."""
    takes = load_takes(read_dataset(DATA / "webcam"))
    video = (DATA / "variants" / "1080p.mp4").read_bytes()
    clients = {person: TeacherClient(address, person) for person in PEOPLE}
    for client in clients.values():
        for take in takes:
            client.add_takes(take.word, [NewTake(take.recording)])
        client.train()
    orders.send(0)
    over = threading.Event()

    def lesson(person: str, spell: str) -> int:
        client, trainings = clients[person], 0
        while not over.is_set():
            client.remove_take(client.read().words[0].takes[0].id)
            word = client.read().words[0].text
            if spell == "videos":
                upload_video(address, person, word, video)
            else:
                client.add_takes(word, [NewTake(takes[trainings % 3].recording)])
            client.train()
            trainings += not over.is_set()
        return trainings

    with ThreadPoolExecutor(len(PEOPLE)) as threads:
        while True:
            spell = orders.recv()
            over.clear()
            lessons = [threads.submit(lesson, p, spell) for p in PEOPLE if spell != "quiet"]
            orders.recv()
            over.set()
            orders.send(sum(each.result() for each in lessons))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--streams", type=int, default=100)
    given = parser.parse_args()
    script = spoken_digits()
    delays, trainings = defaultdict(list), defaultdict(int)
    # The people have a process of their own, as threads here would delay the streams' clock.
    context = multiprocessing.get_context("spawn")
    orders, theirs = context.Pipe()
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        server = stack.enter_context(lipdrift_server("--teach", folder))
        people = context.Process(target=teach, args=(f"127.0.0.1:{server.port}", theirs))
        people.start()
        stack.callback(people.kill)
        theirs.close()
        orders.recv()
        for spell in [*SPELLS] * given.rounds:
            with Streams(server.port, script, given.streams) as load:
                orders.send(spell)
                played = load.play(len(script.requests) - 1, FPS, stagger=FPS, patient=True)
                orders.send("over")
                trainings[spell] += orders.recv()
            delays[spell] += played.delays

    rows, quiet = [], np.quantile(delays["quiet"], 0.95)
    for spell, name in SPELLS.items():
        median, high = np.quantile(delays[spell], [0.5, 0.95])
        rise = "" if spell == "quiet" else f"{high / quiet - 1:+.0%}"
        rows.append([name, trainings[spell], f"{median * 1e3:.1f}", f"{high * 1e3:.1f}", rise])
    headings = ["Teaching", "Trainings", "Median, ms", "95th percentile, ms"]
    print_table("Delay while people train", [*headings, "Rise"], rows)


if __name__ == "__main__":
    main()
