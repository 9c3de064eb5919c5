"""The two servers that are compared, each in a process of its own on one core."""

import contextlib
import json
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

from benchmarks.serving.load import Script
from lipdrift import wire
from lipdrift.bank.file import load_bank
from lipdrift.diagnosis import Diagnosis
from lipdrift.generate import generate_stream
from lipdrift.options import StreamOptions
from lipdrift.recognizer import Recognizer
from lipdrift.v1 import recognizer_pb2 as pb
from lipdrift_server import ServerSettings
from lipdrift_server.transport import grpc_options

# macOS cannot pin a process to a core.
_CORES = psutil.Process().cpu_affinity() if hasattr(psutil.Process, "cpu_affinity") else []

_WITHOUT_MEMORY_WATCH = """
from lipdrift_app.cli import main
from lipdrift_server.limits.memory import MemoryWatch
MemoryWatch._has_overgrown = lambda _: False
main()
"""


@dataclass(frozen=True)
class Running:
    """A server that is listening on loopback."""

    port: int
    process: psutil.Process

    @property
    def address(self) -> str:
        """`host:port`."""
        return f"127.0.0.1:{self.port}"

    def cpu_seconds(self) -> float:
        """User and system time so far, of all its threads."""
        return float(sum(self.process.cpu_times()[:2]))

    def memory(self) -> int:
        """Resident bytes."""
        return int(self.process.memory_info().rss)

    def peak_memory(self) -> int:
        """The most resident bytes so far. Only Linux keeps this."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(status.partition("VmHWM:")[2].split()[0])


def spoken_digits(*, packed: bool = False, repeats: int = 1) -> Script:
    """A hands-free stream of the ten digits, generated at 30 fps, with one frame a request."""
    bank, options = load_bank(None), StreamOptions()
    recognizer, diagnosis = Recognizer(bank, options), Diagnosis(bank.kind, bank.rate)
    requests = [
        pb.StreamingRecognizeRequest(streaming_config=wire.config_message("", options, b""))
    ]
    responses = {0: pb.StreamingRecognizeResponse(bank=pb.Bank(words=bank.words))}
    for frame in generate_stream(bank, bank.words * repeats, np.random.default_rng(0)):
        events, hints = recognizer.push(*frame), diagnosis.push(*frame)
        if events or hints:
            responses[len(requests)] = wire.events_message(events, hints)
        if packed:
            one = {"packed_frames": wire.packed_message([frame.time], [frame.values])}
        else:
            one = {"frames": pb.Frames(frames=[wire.frame_message(frame)])}
        requests.append(pb.StreamingRecognizeRequest(**one))
    return Script(
        [request.SerializeToString() for request in requests],
        {index: response.SerializeToString() for index, response in responses.items()},
    )


def free_port() -> int:
    """A port on loopback that nothing listens on."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def lipdrift_server(
    *more_flags: str, watch_memory: bool = True
) -> contextlib.AbstractContextManager[Running]:
    """`lipdrift serve` as users run it, with metrics and logs, but with room for more streams."""
    port = free_port()
    flags = f"--port {port} --metrics-port 0 --max-streams 5000 --max-idle 600"
    program = ["-m", "lipdrift_app"] if watch_memory else ["-c", _WITHOUT_MEMORY_WATCH]
    return _running([*program, "serve", *flags.split(), *more_flags], port)


@contextlib.contextmanager
def bare_server(script: Script) -> Iterator[Running]:
    """The peer that scores nothing."""
    port = free_port()
    responses = {index: response.hex() for index, response in script.responses.items()}
    options = grpc_options(ServerSettings())
    given = {"port": port, "responses": responses, "options": options}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "bare.json")
        file.write_text(json.dumps(given))
        with _running([str(Path(__file__).with_name("bare.py")), str(file)], port) as running:
            yield running


@contextlib.contextmanager
def _running(arguments: list[str], port: int) -> Iterator[Running]:
    """Start a server on the last core, and leave the others to the load."""
    process = psutil.Popen([sys.executable, *arguments], stderr=subprocess.DEVNULL)
    try:
        if _CORES:
            *others, last = _CORES
            process.cpu_affinity([last])
            psutil.Process().cpu_affinity(others or [last])
        while True:
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            if process.poll() is not None:
                raise RuntimeError(f"the server did not start: python {' '.join(arguments)}")
            time.sleep(0.05)
        yield Running(port, process)
    finally:
        process.kill()
        process.wait()
        if _CORES:
            psutil.Process().cpu_affinity(_CORES)
