"""The manual's commands and snippets run, its links lead somewhere, and it names what exists."""

import contextlib
import csv
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import typer

from lipdrift_app.cli import app
from tests import warm

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
BLOCK = re.compile(r"(<!-- not run: .+ -->\n)?```(sh|python)\n((?s:.*?))```")


def flags_of(command):
    own = {flag for option in command.params for flag in option.opts + option.secondary_opts}
    return own.union(*map(flags_of, getattr(command, "commands", {}).values()))


OPTIONS = {name: flags_of(each) for name, each in typer.main.get_command(app).commands.items()}


def text(page):
    return page.read_text(encoding="utf-8")


def runnable(page):
    return [(language, code) for excuse, language, code in BLOCK.findall(text(page)) if not excuse]


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def serving(command, port):
    """Leave `lipdrift serve` or `live` running, as a reader would in another terminal."""
    quietly = ["--no-browser"] if "live" in command.split() else ["--metrics-port", "0"]
    with subprocess.Popen([*shlex.split(command), "--port", str(port), *quietly]) as process:
        try:
            while process.poll() is None:
                with socket.socket() as client:
                    if client.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            assert process.poll() is None, command
            yield
        finally:
            process.terminate()


@pytest.fixture
def desk(data, program, tmp_path, monkeypatch):
    """Work in a folder that holds the files which the manual supposes its reader to have."""
    for name in ("bash", "ffmpeg", "grpcurl"):
        program(name)
    shutil.copy(data / "grid" / "s1" / "bbaf3s.mp4", tmp_path / "clip.mp4")
    shutil.copy(ROOT / "recognizer" / "lipdrift" / "digits.bank", tmp_path / "words.bank")
    with (data / "miracl-face" / "words.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if int(row["take"]) <= 5]
    words = sorted({row["word"] for row in rows})[:3]
    with (tmp_path / "words.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["path", "word", "take", "speaker", "sitting"])
        for row in (row for row in rows if row["word"] in words):
            video, half = data / "miracl-face" / row["path"], 1 + int(row["take"]) % 2
            writer.writerow([video, row["word"], row["take"], half, half])
            (folder := tmp_path / "words" / row["word"]).mkdir(parents=True, exist_ok=True)
            shutil.copy(video, folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LIPDRIFT_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("PATH", str(Path(warm.command()[0]).parent), prepend=os.pathsep)


@each([page for page in PAGES if runnable(page)])
@pytest.mark.usefixtures("desk")
def test_a_pages_commands_and_snippets_run_in_order(page):
    names, port = {"__name__": "__main__"}, 0
    with contextlib.ExitStack() as services:
        for language, written in runnable(page):
            code = written.replace(":50051", f":{port}").replace("~/.local/share/lipdrift", ".")
            if language == "python":
                exec(code, names)
            elif re.fullmatch(r"lipdrift (serve|live).*\n", code):
                services.enter_context(serving(code, port := free_port()))
            else:
                done = subprocess.run(["bash", "-eo", "pipefail", "-c", code], timeout=600)
                assert done.returncode == 0, code


@each(PAGES)
def test_commands_use_options_that_exist_even_where_they_are_not_run(page):
    lines = text(page).replace("\\\n", " ")
    for command, rest in re.findall(rf"\blipdrift ({'|'.join(OPTIONS)})\b([^`|\n]*)", lines):
        assert set(re.findall(r" (--?[a-z][a-z-]*)", rest)) <= OPTIONS[command] | {"--help"}


def test_every_option_is_in_the_manual():
    mentioned = set(re.findall(r"--[a-z-]+", "".join(map(text, PAGES))))
    flags = {flag for own in OPTIONS.values() for flag in own if flag.startswith("--")}
    assert flags - mentioned == {"--browser"}  # the default, of which --no-browser is described


def test_the_files_that_the_architecture_names_exist():
    named = set(re.findall(r"`([\w/]+(?:/|\.py|\.js|\.proto))`", text(DOCS / "architecture.md")))
    folders = [ROOT, *(package.parent for package in ROOT.glob("*/lipdrift*/py.typed"))]
    assert not [name for name in named if not any((each / name).exists() for each in folders)]
    assert len(named) > 50


@each(PAGES)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(target).lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], path
