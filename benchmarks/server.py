"""The server against a bare grpc.aio server: `python -m benchmarks.server [cpu|streams|memory]`.

Both run on one core and get the same load: hands-free streams of generated digits, each on its
own connection, with one `lips` frame in a message. Only the frames that have a response can be
timed from outside. They are the costliest, so their delays bound those of the others. A stream
that the server refuses for its load is one that it does not hold.
"""

import contextlib
import sys
import time

import numpy as np

from benchmarks.serving.load import Script, Streams
from benchmarks.serving.servers import Running, bare_server, lipdrift_server, spoken_digits
from benchmarks.tables import print_table

FPS = 30
FRAME_TIME = 0.033
TRIAL_FRAMES = 4 * FPS
_ANY_LOAD = ("--max-load", "inf")


def cpu_per_frame(server: Running, script: Script, streams: int) -> float:
    """Seconds of the server's CPU for each frame of live streams."""
    with Streams(server.port, script, streams) as load:
        before = server.cpu_seconds()
        played = load.play(TRIAL_FRAMES, FPS, stagger=FPS, patient=True)
        spent = server.cpu_seconds() - before
    if played.overrun or played.ended:
        print("warning: a server fell behind, so the machine is not quiet", file=sys.stderr)
    time.sleep(0.3)  # the streams' ends belong to no measurement
    return spent / played.frames


def holds(server: Running, script: Script, streams: int) -> bool:
    """Whether 99% of the frames of so many live streams are answered within a frame's time."""
    with Streams(server.port, script, streams) as load:
        played = load.play(TRIAL_FRAMES, FPS, stagger=FPS)
    time.sleep(1.0)
    failed = played.overrun or played.ended
    return not failed and bool(np.quantile(played.delays, 0.99) <= FRAME_TIME)


def most_streams(server: Running, script: Script) -> int:
    """The most streams that the server holds, to within 16, by bisection."""
    held, failed = 0, 1024
    while failed - held > 16:
        streams = (held + failed) // 2
        held, failed = (streams, failed) if holds(server, script, streams) else (held, streams)
    return held


def memory_per_stream(server: Running, script: Script) -> float:
    """Resident bytes for each of 500 open streams that are some words in."""
    frames = min(index for index in script.responses if index >= TRIAL_FRAMES)
    sizes = []
    with contextlib.ExitStack() as held:
        for _ in range(11):  # the first batch loads whatever is loaded once
            held.enter_context(Streams(server.port, script, 50)).rush(frames)
            sizes.append(server.memory())
    return (sizes[-1] - sizes[0]) / 500


def memory_over_churn(server: Running, script: Script) -> list[int]:
    """Resident bytes after each thousand of 10,000 streams that are dropped without a goodbye."""
    sizes = []
    for batch in range(1, 201):
        with Streams(server.port, script, 50) as load:
            load.rush(5)
        if batch % 20 == 0:
            sizes.append(server.memory())
    return sizes


def compare_cpu(script: Script) -> None:
    rows = []
    for name, played, streams in (
        ("20 streams", script, 20),
        ("100 streams", script, 100),
        ("100 streams, packed", spoken_digits(packed=True), 100),
    ):
        with lipdrift_server(*_ANY_LOAD) as ours, bare_server(played) as bare:
            rounds = np.array(
                [[cpu_per_frame(s, played, streams) for s in (ours, bare)] for _ in range(3)]
            )
        mine, peer = np.median(rounds, axis=0) * 1e6
        ratio = np.median(rounds[:, 0] / rounds[:, 1])
        rows.append([name, f"{mine:.0f}", f"{peer:.0f}", f"{ratio:.2f}"])
    print_table("CPU for a frame", ["Load", "lipdrift, µs", "Bare, µs", "Ratio to bare"], rows)


def compare_streams(script: Script) -> None:
    with bare_server(script) as bare:
        peer = most_streams(bare, script)
    rows = []
    for name, flags in {"Defaults": (), "`--max-load inf`": _ANY_LOAD}.items():
        with lipdrift_server(*flags) as ours:
            mine = most_streams(ours, script)
        share = f"{mine / peer:.0%}" if peer else "unknown"
        rows.append([name, mine, peer, share])
    print_table("Streams on a core", ["Server", "lipdrift", "Bare", "Share"], rows)


def compare_memory(script: Script) -> None:
    with lipdrift_server(*_ANY_LOAD) as ours, bare_server(script) as bare:
        mine, peer = (memory_per_stream(server, script) / 1e3 for server in (ours, bare))
    with lipdrift_server() as ours:
        first, *_, last = (size / 1e6 for size in memory_over_churn(ours, script))
    rows = [
        ["A stream with its connection, kB", f"{mine:.0f}"],
        ["The same, beyond gRPC's own", f"{mine - peer:.0f}"],
        ["MB after 1,000 and 10,000 dropped streams", f"{first:.0f} and {last:.0f}"],
    ]
    print_table("Memory of the server", ["Measure", "Measured"], rows)


if __name__ == "__main__":
    parts = {"cpu": compare_cpu, "streams": compare_streams, "memory": compare_memory}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    digits = spoken_digits()
    for part in sys.argv[1:] or parts:
        parts[part](digits)
