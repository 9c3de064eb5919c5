"""The server against a bare grpc.aio server: `python -m benchmarks.server [cpu|streams|memory]`.

Both run on one core and get the same load: hands-free streams of generated digits, each on its
own connection, with one `lips` frame in a message. Only the frames that have a response can be
timed from outside. They are the costliest, so their delays bound those of the others.
"""

import contextlib
import sys
import time

import numpy as np

from benchmarks.serving.load import Script, Streams
from benchmarks.serving.servers import Running, bare_server, lipdrift_server, spoken_digits

FPS = 30
FRAME_TIME = 0.033
TRIAL_FRAMES = 4 * FPS


def cpu_per_frame(server: Running, script: Script, streams: int) -> float:
    """Seconds of the server's CPU for each frame of live streams."""
    with Streams(server.port, script, streams) as load:
        before = server.cpu_seconds()
        played = load.play(TRIAL_FRAMES, FPS, stagger=FPS, patient=True)
        spent = server.cpu_seconds() - before
    if played.overrun:
        print("warning: a server fell behind, so the machine is not quiet", file=sys.stderr)
    time.sleep(0.3)  # the streams' ends belong to no measurement
    return spent / played.frames


def holds(server: Running, script: Script, streams: int) -> bool:
    """Whether 99% of the frames of so many live streams are answered within a frame's time."""
    with Streams(server.port, script, streams) as load:
        played = load.play(TRIAL_FRAMES, FPS, stagger=FPS)
    time.sleep(1.0 if played.overrun else 0.3)
    return not played.overrun and bool(np.quantile(played.delays, 0.99) <= FRAME_TIME)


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
    for streams in (20, 100):
        with (
            lipdrift_server() as ours,
            bare_server(script) as bare,
            bare_server(script, gathering=True) as gathering,
        ):
            servers = ours, bare, gathering
            rounds = np.array(
                [[cpu_per_frame(s, script, streams) for s in servers] for _ in range(3)]
            )
        mine, peer, tuned = np.median(rounds, axis=0) * 1e6
        _, ratio, tuned_ratio = np.median(rounds[:, :1] / rounds, axis=0)
        print(
            f"CPU a frame, {streams} streams: {mine:.0f} us, bare {peer:.0f} us, "
            f"ratio {ratio:.2f} (target: at most 1.5); "
            f"bare on lipdrift's event loop {tuned:.0f} us, ratio {tuned_ratio:.2f}"
        )


def compare_streams(script: Script) -> None:
    with lipdrift_server() as ours, bare_server(script) as bare:
        mine, peer = most_streams(ours, script), most_streams(bare, script)
    share = f"{mine / peer:.0%}" if peer else "unknown"
    print(f"Streams on one core: {mine}, bare {peer}, share {share} (target: at least 60%)")


def compare_memory(script: Script) -> None:
    with lipdrift_server() as ours, bare_server(script) as bare:
        mine, peer = (memory_per_stream(server, script) / 1e3 for server in (ours, bare))
    print(
        f"Memory a stream: {mine:.0f} kB, bare {peer:.0f} kB, "
        f"beyond gRPC's own {mine - peer:.0f} kB (target: under 100)"
    )
    with lipdrift_server() as ours:
        sizes = " ".join(f"{size / 1e6:.1f}" for size in memory_over_churn(ours, script))
    print(f"Resident MB after each 1,000 streams opened and dropped: {sizes} (target: flat)")


if __name__ == "__main__":
    parts = {"cpu": compare_cpu, "streams": compare_streams, "memory": compare_memory}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    digits = spoken_digits()
    for part in sys.argv[1:] or parts:
        parts[part](digits)
