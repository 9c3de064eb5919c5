import subprocess
import sys

import psutil
import pytest

from benchmarks.container import server_under

WAITS = "import sys; print(flush=True); sys.stdin.read()"
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}


def test_the_server_is_looked_for_only_among_the_descendants_of_its_launcher():
    server = [sys.executable, "-c", WAITS, "/opt/lipdrift/bin/lipdrift", "serve"]
    launch = [sys.executable, "-c", f"import subprocess; subprocess.run({server})"]
    with (
        subprocess.Popen(server, **PIPES) as stranger,
        subprocess.Popen(launch, **PIPES) as launcher,
    ):
        stranger.stdout.readline(), launcher.stdout.readline()
        assert server_under(psutil.Process(launcher.pid)).ppid() == launcher.pid
        with pytest.raises(SystemExit, match="0 servers"):
            server_under(psutil.Process(stranger.pid))
