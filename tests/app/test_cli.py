import os
import signal
import subprocess
import sys
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import pytest

from lipdrift_app.cli import COMMANDS
from tests.app.shell import matrix, refusal, run, saved
from tests.speech import speak, taught

COMMAND = [sys.executable, "-m", "lipdrift_app"]


def test_with_no_arguments_every_command_is_listed():
    listed = run().stdout
    assert all(f" {name} " in listed for name in COMMANDS)


def test_the_version_is_the_distributions():
    assert run("--version").stdout == f"lipdrift {version('lipdrift')}\n"


def test_help_loads_none_of_the_slow_libraries():
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "train", "--help"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.split()[-1] for line in log.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"cv2", "grpc", "matplotlib", "numba", "scipy"}


@pytest.mark.parametrize(
    ("arguments", "cause", "remedy"),
    [
        (["trian"], "trian", "lipdrift --help"),
        (["train"], "DATA", "lipdrift train --help"),
        (["inspect", "--jason"], "--jason", "lipdrift inspect --help"),
        (["recognize", "a.mp4", "--fps", "fast"], "--fps", "lipdrift recognize --help"),
    ],
)
def test_a_usage_mistake_is_one_line_with_a_remedy(arguments, cause, remedy):
    line = refusal(*arguments)
    assert cause in line
    assert remedy in line


def test_a_console_that_lacks_a_letter_gets_an_escape(lipdrift, tmp_path):
    bank = saved(replace(taught(), words=("a", "b", "c", "はい")), tmp_path)
    done = lipdrift("inspect", bank, fresh=True, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert "\\u306f\\u3044" in done.stdout


def test_a_closed_pipe_ends_the_command_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    buffered = os.environ | {"PYTHONUNBUFFERED": ""}
    done = subprocess.run(
        [*COMMAND, "inspect", "digits"], stdout=writer, stderr=subprocess.PIPE, env=buffered
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /dev/full")
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_full_standard_output_is_one_line(unbuffered):
    environment = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [*COMMAND, "--version"], stdout=full, stderr=subprocess.PIPE, env=environment, text=True
        )
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert line.startswith("error: ")
    assert "standard output: No space left" in line


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
def test_ctrl_c_ends_the_command_quietly(tmp_path):
    matrix(speak(*[0.5, "up"] * 20)[0], tmp_path / "a.npy")
    # The output is more than a pipe holds, so the command cannot finish before the signal.
    with subprocess.Popen(
        [*COMMAND, "recognize", "--json", "--bank", saved(taught(), tmp_path), *["a.npy"] * 500],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as process:
        assert process.stdout.readline()
        process.send_signal(signal.SIGINT)
        _, stderr = process.communicate(timeout=60)
    assert (process.returncode, stderr) == (130, b"")
