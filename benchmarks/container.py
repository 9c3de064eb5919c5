"""Builds the image with buildah, checks it, and times its start.

    python -m benchmarks.container [VIDEO WORD] [--base FOLDER]

VIDEO must hold the digit WORD; the default is a clip of GRID. The base is a Debian tree from
debootstrap, so no image registry is needed; `--base` names one that you made before. It must run as
root. The container shares this machine's network, and listens on loopback alone.
"""

import argparse
import contextlib
import functools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.serving.servers import free_port
from benchmarks.tables import print_table
from benchmarks.tasks import DATA
from lipdrift.client import Client, Security
from lipdrift.client.channel import open_channel
from lipdrift.client.security import metadata
from lipdrift.v1 import teacher_pb2 as pb
from lipdrift.v1.teacher_pb2_grpc import TeacherStub

ROOT = Path(__file__).resolve().parents[1]
STARTS = 11


class Container:
    """A container of the image, in buildah storage of its own."""

    def __init__(self, scratch: Path, base: Path) -> None:
        self._buildah = [
            *("env", "BUILDAH_ISOLATION=chroot", "buildah", "--storage-driver=vfs"),
            *(f"--root={scratch / 'storage'}", f"--runroot={scratch / 'run'}"),
        ]
        ca = [f"--secret=id=ca,src={os.environ['PIP_CERT']}"] if "PIP_CERT" in os.environ else []
        # The OCI format would drop the health check.
        build = ["build", "--format=docker", "--pull-never", "--tag=lipdrift", *ca]
        build.append(f"--build-arg=BASE={self._import(base)}")
        subprocess.run([*self._buildah, *build, "-f", ROOT / "deploy/Dockerfile", ROOT], check=True)
        self._name = self._ask("from", "--pull-never", "lipdrift")
        self.config = json.loads(self._ask("inspect", self._name))["Docker"]["config"]
        self.files = Path(self._ask("mount", self._name))
        self.ports = {name: free_port() for name in ("PORT", "HEALTH_PORT", "METRICS_PORT")}

    def command(self, *inside: str) -> list[str]:
        """What runs `inside` as the image's user, with an empty /tmp, printing the time first."""
        settings = self.ports | {"HOST": "127.0.0.1", "MAX_IMAGE_STREAMS": 0}
        variables = [f"--env=LIPDRIFT_{name}={value}" for name, value in settings.items()]
        announce = ["sh", "-c", 'date +%s.%N; exec "$@"', "sh"]
        empty = "--mount=type=tmpfs,destination=/tmp,tmpfs-mode=1777"
        return [*self._buildah, "run", empty, *variables, self._name, "--", *announce, *inside]

    def is_healthy(self) -> bool:
        """The verdict of the image's own health check."""
        check = self.command(*self.config["Healthcheck"]["Test"][1:])
        return subprocess.run(check, capture_output=True).returncode == 0

    def _ask(self, *arguments: str | Path) -> str:
        return subprocess.check_output([*self._buildah, *arguments], text=True).strip()

    def _import(self, folder: Path) -> str:
        empty = self._ask("from", "scratch")
        self._ask("add", empty, folder, "/")
        self._ask("config", "--env=PATH=/usr/sbin:/usr/bin:/sbin:/bin", empty)
        return self._ask("commit", "--rm", empty, "base")


def debootstrap(folder: Path) -> Path:
    """Make the least Debian that can build the image."""
    packages = "--include=python3-venv,ca-certificates"
    subprocess.run(["debootstrap", "--variant=minbase", packages, "bookworm", folder], check=True)
    return folder


def require(holds: bool, claim: str) -> None:
    """Print a claim that holds, and stop at one that does not."""
    if not holds:
        sys.exit(f"FAILED: {claim}")
    print(f"ok: {claim}")


def server_under(launcher: psutil.Process) -> psutil.Process:
    """The server among the descendants of a process that this program has started.

    A pid that is printed inside a container may be that of any other process outside it.
    """
    servers = []
    for process in launcher.children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            if "/opt/lipdrift/bin/lipdrift" in process.cmdline():
                servers.append(process)
    if len(servers) != 1:
        sys.exit(f"FAILED: {len(servers)} servers run under process {launcher.pid}, not one")
    return servers[0]


@contextlib.contextmanager
def serving(container: Container, *flags: str) -> Iterator[tuple[psutil.Process, float]]:
    """Run the image's command until SIGTERM. Yields its process and the seconds to SERVING."""
    command = container.command(*container.config["Entrypoint"], *container.config["Cmd"], *flags)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        began = float(process.stdout.readline())
        for line in process.stdout:
            if '"event": "serving"' in line:
                break
        else:
            sys.exit(f"FAILED: the server did not start: {line}")
        seconds = time.time() - began
        try:
            server = server_under(psutil.Process(process.pid))
        except SystemExit:
            process.kill()  # or leaving this block would wait for it for ever
            raise
        try:
            yield server, seconds
        finally:
            server.terminate()  # buildah would not pass the signal on
            log = process.stdout.read()
    if process.returncode:
        sys.exit(f"FAILED: SIGTERM ended the server with {process.returncode}: {log}")


def teach(address: str, security: Security, video: Path) -> tuple[str, ...]:
    """Teach a person two stretches of a video as words, and return the words of their bank."""
    with (
        open_channel(address, security) as channel,
        Client(address, bank="ana", security=security) as client,
    ):
        teacher, headers = TeacherStub(channel), metadata(security, address)
        teacher.CreatePerson(pb.CreatePersonRequest(person="ana"), metadata=headers)
        for word, start in {"first": 0.7, "second": 1.3}.items():
            config = pb.AddTakesRequest(config={"person": "ana", "word": word})
            take = pb.AddTakesRequest(take={"start": start, "end": start + 0.5})
            teacher.AddTakes(
                iter([config, *[take, pb.AddTakesRequest(video=video.read_bytes())] * 3]),
                metadata=headers,
            )
        teacher.Train(pb.TrainRequest(person="ana"), metadata=headers)
        return client.get_bank().words


def check(container: Container, video: Path, word: str) -> None:
    """Stream a video through the container, and see that it keeps its promises."""
    began = time.time()
    require(not container.is_healthy(), "the health check fails while no server runs")
    with serving(container, "--max-image-streams=1", "--teach=/people") as (server, _):
        require(container.is_healthy(), "the health check passes while one does")
        process = Path("/proc", str(server.pid))
        require("Uid:\t10001" in (process / "status").read_text(), "the server is not root")
        address = f"127.0.0.1:{container.ports['PORT']}"
        recognize = [sys.executable, "-m", "lipdrift_app", "recognize", "--json", "--threshold=0"]
        lines = subprocess.check_output(
            [*recognize, "--server", address, video], text=True
        ).splitlines()
        heard = [result["word"] for result in map(json.loads, lines) if result["word"]]
        require(word in heard, f"it hears {heard} in {video.name}")
        security = Security(token_file=process / "root/tmp/.config/lipdrift-server/token")
        learned = teach(address, security, video)
        require(learned == ("first", "second"), "it learns two words from the video")
        kernels = functools.partial(Path.glob, pattern="**/*.nbc")
        built = sorted(file.name for file in kernels(container.files / "opt/lipdrift/kernels"))
        used = sorted(file.name for file in kernels(process / "root/tmp/kernels"))
        require(bool(built) and used == built, f"kernels compiled since: {set(used) - set(built)}")
    written = [
        file
        for folder in ("opt", "usr", "var", "home", "root")
        for file in (container.files / folder).rglob("*")
        if file.lstat().st_mtime > began
    ]
    require(not written, f"it exits with 0, and the files changed outside /tmp are {written}")


def time_start(container: Container) -> None:
    """Compare the time to SERVING with the time to import numba and grpc, in turns."""
    starts, imports = [], []
    for _ in range(STARTS):
        with serving(container) as (_, seconds):
            starts.append(seconds)
        code = "import numba, grpc, time; print(time.time())"
        began, ended = subprocess.check_output(container.command("python", "-c", code)).split()
        imports.append(float(ended) - float(began))
    start, peer = statistics.median(starts), statistics.median(imports)
    row = [f"{start:.2f}", f"{peer:.2f}", f"{start / peer:.2f}"]
    headings = ["To `SERVING`, s", "Importing numba and grpc, s", "Ratio"]
    print_table("Start of the container", headings, [row])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("video", type=Path, nargs="?", default=DATA / "grid/s1/bbaf3s.mp4")
    parser.add_argument("word", nargs="?", default="three")
    parser.add_argument("--base", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        built = Container(Path(scratch), given.base or debootstrap(Path(scratch, "debian")))
        check(built, given.video, given.word)
        time_start(built)
