"""A server that is asked for more than it has: `python -m benchmarks.overload [memory|delay]`.

It runs on one core, with the default limits. Only the delay's trials raise `--max-streams`, so
that the measured load alone decides. The load is that of `benchmarks.server`. It needs Linux.
"""

import asyncio
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.serving import floods
from benchmarks.serving.load import Played, Streams
from benchmarks.serving.servers import Running, lipdrift_server, spoken_digits
from benchmarks.tables import print_table
from lipdrift_server import ServerSettings

FPS = 30
TRIAL_FRAMES = 8 * FPS
STREAMS = ServerSettings.max_streams


def stalled_uploads(server: Running) -> Counter[str]:
    """Streams that begin as cameras do, and then each send most of the largest message."""
    with Streams(server.port, spoken_digits(), STREAMS) as load:
        load.rush(3)
        load.withhold_end(ServerSettings.max_message_bytes, patience=20)
        return Counter(ended=load.ended(), open=STREAMS - load.ended())


def measure_memory() -> None:
    take = floods.long_take()

    def calls(method: str) -> Callable[[Running], Counter[str]]:
        return lambda server: asyncio.run(floods.send_calls(server.address, method, take, 300))

    def streams(server: Running) -> Counter[str]:
        return asyncio.run(floods.send_streams(server.address, STREAMS, messages=2))

    def stalls(server: Running) -> Counter[str]:
        return sum((stalled_uploads(server) for _ in range(3)), Counter())

    rows, unwatched = [], "The same with the memory watch switched off"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "tokens").write_text("unknown-to-the-flood")
        guarded = ["--token-file", str(Path(folder, "tokens"))]
        any_load = ["--max-load", "inf"]  # or the load limit may end stalled streams first
        trials = {
            "None": (lambda _: Counter(), []),
            f"{STREAMS} streams of 2,000-frame messages": (streams, []),
            "300 `Recognize` calls of 3 MB": (calls(floods.RECOGNIZE), []),
            "The same without the token": (calls(floods.RECOGNIZE), guarded),
            "300 health checks of 3 MB": (calls(floods.CHECK_HEALTH), guarded),
            f"{STREAMS} streams that stall inside a message of 4 MiB, 3 times": (stalls, any_load),
            unwatched: (stalls, any_load),
        }
        for name, (flood, flags) in trials.items():
            limited = "--max-streams", str(STREAMS), *flags
            with lipdrift_server(*limited, watch_memory=name != unwatched) as server:
                outcomes, peak = flood(server), server.peak_memory()
            told = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common())
            rows.append([name, f"{peak / 1e6:.0f}", told])
    print_table("Memory under floods", ["Traffic", "Peak MB", "Calls"], rows)


def measure_delay() -> None:
    script, long_script = spoken_digits(), spoken_digits(repeats=10)
    rows = []

    def trial(name: str, offered: int, each_tick: Callable[[], object] = lambda: None) -> int:
        with Streams(server.port, script, offered) as load:
            played = load.play(TRIAL_FRAMES, FPS, FPS, patient=True, each_tick=each_tick)
        rows.append([name, offered, offered - played.ended, *_milliseconds(played)])
        time.sleep(1)
        return offered - played.ended

    with lipdrift_server() as server:
        trial("Live streams", 100)
        with Streams(server.port, long_script, 100) as hurried:
            for _ in range(FPS):
                hurried.top_up()
                time.sleep(1 / FPS)
            trial("The same, beside 100 that send as fast as they can", 100, hurried.top_up)
        fitting = trial("Far too many", 1000)
        trial("As many as were then served", fitting)
        trial("Twice as many", 2 * fitting)
    headings = ["Load", "Offered", "Served", "Median delay, ms", "95th percentile", "99th"]
    print_table("Delay under load", headings, rows)


def _milliseconds(played: Played) -> list[str]:
    return [f"{1000 * delay:.0f}" for delay in np.quantile(played.delays, [0.5, 0.95, 0.99])]


if __name__ == "__main__":
    parts = {"memory": measure_memory, "delay": measure_delay}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    for part in sys.argv[1:] or parts:
        parts[part]()
