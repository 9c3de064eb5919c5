import re
import shlex
import subprocess

import typer

from lipdrift_app.cli import app
from tests.deploy.programs import DEPLOY, rewrite

UNIT = DEPLOY / "systemd" / "lipdrift.service"


def complaints(program, unit):
    """A misspelt key is only a warning, with exit status 0, so the output is what counts."""
    done = subprocess.run([program("systemd-analyze"), "verify", unit], capture_output=True)
    return done.returncode, done.stdout + done.stderr


def test_systemd_accepts_the_unit_and_would_notice_a_misspelling(program, tmp_path):
    assert complaints(program, UNIT) == (0, b"")
    misspelt = rewrite(UNIT, tmp_path / UNIT.name, {"RestartSec": "RestartSecs"})
    assert b"RestartSecs" in complaints(program, misspelt)[1]


def test_its_command_is_one_that_lipdrift_takes():
    (line,) = re.findall("^ExecStart=(.*)", UNIT.read_text().replace("\\\n", " "), re.MULTILINE)
    _, _, name, *arguments = shlex.split(line.replace("$OPTIONS", "--wake computer"))
    given = typer.main.get_command(app).commands[name].make_context(name, arguments).params
    assert (list(given["inputs"]), given["wake"]) == (["env:SOURCE"], "computer")
    assert str(given["actions"]) == "/etc/lipdrift/actions.toml"
