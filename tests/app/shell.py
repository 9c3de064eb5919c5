"""The command line in this process, which is quicker than in its own, and data sets for it."""

import contextlib
import csv
import io
import json
from typing import NamedTuple
from unittest import mock

import numpy as np
import pytest

from lipdrift.bank.file import save_bank
from lipdrift_app.cli import main
from tests.speech import FPS

QUICKLY = ("--fps", FPS, "--jobs", 1)


class Output(NamedTuple):
    stdout: str
    stderr: str

    def notices(self):
        """The lines of standard error, less the one that says which bank is in use."""
        return [line for line in self.stderr.splitlines() if not line.startswith("Using ")]

    def json(self):
        """The object on each line of standard output."""
        return [json.loads(line) for line in self.stdout.splitlines()]


def run(*arguments, ok=True):
    stdout, stderr = io.StringIO(), io.StringIO()
    with (
        mock.patch("sys.argv", ["lipdrift", *map(str, arguments)]),
        contextlib.redirect_stdout(stdout),
        contextlib.redirect_stderr(stderr),
        pytest.raises(SystemExit) as ended,
    ):
        main()
    status = ended.value.code
    output = Output(stdout.getvalue(), stderr.getvalue() + (status if type(status) is str else ""))
    assert (not status) == ok, output.stderr
    return output


def refusal(*arguments):
    """The one line with which a command fails."""
    output = run(*arguments, ok=False)
    (line,) = output.notices()
    assert line.startswith("error: ")
    assert not output.stdout
    return line


def saved(bank, folder):
    save_bank(bank, folder / "taught.bank")
    return folder / "taught.bank"


def matrix(recording, path):
    np.save(path, recording.values)
    return path


def manifest(takes, folder):
    """Write takes as matrices and a manifest. A take whose recording is None gets a broken file."""
    names = {}
    with (folder / "words.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, ["path", "word", "start", "end", "speaker", "split"])
        writer.writeheader()
        for take in takes:
            name = names.setdefault(take.recording, f"{len(names)}.npy")
            if take.recording is None:
                (folder / name).write_text("not a matrix")
            else:
                matrix(take.recording, folder / name)
            span = {"start": take.start, "end": take.end}
            writer.writerow({"path": name, "word": take.word} | span | dict(take.columns))
    return folder / "words.csv"
