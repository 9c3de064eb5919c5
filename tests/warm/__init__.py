"""A `lipdrift` command that starts at once, because it is forked from a process that is loaded.

A fresh process spends over a second on imports and kernels. A forked one still has its own
arguments, environment, folder, standard streams, signals and exit status.

Use `FRESH` to test start-up and shutdown: imports, memory, a variable that Python or numba reads as
it starts, or anything that needs the command's process id, such as SIGSTOP.
"""

import atexit
import functools
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

FRESH = [sys.executable, "-m", "lipdrift_app"]

_HERE = Path(__file__).parent


@functools.cache
def command():
    """The program to run in place of `lipdrift`, as a list. It has that name, for the PATH."""
    folder = Path(tempfile.mkdtemp(prefix="warm-"))
    atexit.register(shutil.rmtree, folder)
    if sys.platform == "linux":
        _start_server(folder / "socket")
        start = [sys.executable, "-I", "-S", _HERE / "client.py", folder / "socket"]
    else:  # the system's libraries do not survive a fork
        start = FRESH
    program = folder / "lipdrift"
    program.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, start))} "$@"\n')
    program.chmod(0o700)
    return FRESH if sys.platform == "win32" else [str(program)]


def _start_server(address):
    with socket.create_server(str(address), family=socket.AF_UNIX) as listener:
        server = subprocess.Popen(
            [sys.executable, "-m", "tests.warm.server", str(listener.fileno())],
            stdin=subprocess.PIPE,  # it ends when this closes, however the tests end
            pass_fds=[listener.fileno()],
            cwd=_HERE.parents[1],
            start_new_session=True,
        )
    atexit.register(server.communicate)
