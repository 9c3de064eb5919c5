"""Install lipdrift as a user would, in a fresh environment outside the checkout, and use it.

`python .ci/check_install.py [--python PYTHON] [--git] [--oldest]` needs the `dev` extra.
"""

import argparse
import contextlib
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
import tomllib
import urllib.request
from collections.abc import Iterator
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
VIDEO = CHECKOUT.parent / "shared" / "data" / "grid" / "s1" / "bbaf3s.mp4"
LOG = Path("serving.log")
PATIENCE = 600  # seconds; only a broken installation takes this long

WRITE_TAKES = """
import pathlib, numpy, lipdrift, lipdrift.generate, lipdrift.inputs
rng, bank = numpy.random.default_rng(0), lipdrift.load_bank()
for word in ("one", "two"):
    pathlib.Path("takes", word).mkdir(parents=True)
    for number in range(3):
        take = lipdrift.generate.generate_stream(bank, [word], rng)
        lipdrift.inputs.save_measurements(pathlib.Path("takes", word, f"{number}.take"), take)
"""


def run(*command: object) -> str:
    """The output of a command that must succeed."""
    print("+", *(str(part).strip().splitlines()[0] for part in command), flush=True)
    arguments = [str(part) for part in command]
    return subprocess.check_output(arguments, encoding="utf-8", timeout=PATIENCE)


def expect(wanted: str, output: str) -> None:
    """Stop unless `output` holds `wanted`."""
    if wanted not in output:
        sys.exit(f"expected {wanted!r} in:\n{output}")


def install(python: str, *, git: bool, oldest: bool) -> Path:
    """Make the environment in the current folder, and return the folder of its programs."""
    run(python, "-m", "venv", "venv")
    programs = Path("venv", "Scripts" if os.name == "nt" else "bin").absolute()
    if git:
        wanted = [f"git+{CHECKOUT.as_uri()}"]
    else:  # the wheel is built from the source distribution, which checks both
        run(sys.executable, "-m", "build", "--quiet", "--outdir", "dist", CHECKOUT)
        wanted = [str(wheel) for wheel in Path("dist").glob("*.whl")]
    if oldest:
        project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text("utf-8"))["project"]
        wanted += [requirement.replace(">=", "==") for requirement in project["dependencies"]]
    run(programs / "python", "-m", "pip", "install", "--quiet", "--no-compile", *wanted)
    return programs


@contextlib.contextmanager
def serving(*command: object) -> Iterator[str]:
    """Run a command with a free `--port`, and give its address once that is open."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    print("+", *command, flush=True)
    deadline = time.monotonic() + PATIENCE
    arguments = [*map(str, command), "--port", str(address[1])]
    with LOG.open("w") as log, subprocess.Popen(arguments, stdout=log, stderr=log) as process:
        try:
            while not _is_open(address):
                if process.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"its port never opened:\n{LOG.read_text('utf-8')}")
                time.sleep(0.2)
            yield f"{address[0]}:{address[1]}"
        finally:
            process.terminate()


def _is_open(address: tuple[str, int]) -> bool:
    with socket.socket() as client:
        return client.connect_ex(address) == 0


def _link_to(address: str) -> str:
    """The link that `live` prints, which carries the page's secret."""
    deadline = time.monotonic() + PATIENCE
    port = address.rpartition(":")[2]
    while not (link := re.search(rf"(http://\S+:{port}/\S*?)[.,]?\s", LOG.read_text("utf-8"))):
        if time.monotonic() > deadline:
            sys.exit(f"no link was printed:\n{LOG.read_text('utf-8')}")
        time.sleep(0.2)
    return link[1]


def use(programs: Path) -> None:
    """Run the commands that a newcomer does."""
    lipdrift = programs / "lipdrift"
    # Each of its six words is drawn once, so a few may be misread. By chance, one would be right.
    demo = run(lipdrift, "demo")
    if len(set(re.findall(r"^(\w+) .* s  .*\b\1\b", demo, re.MULTILINE))) < 4:
        sys.exit(f"most of the best words are wrong in:\n{demo}")
    run(programs / "python", "-c", WRITE_TAKES)
    expect("2 words from 6 takes", run(lipdrift, "train", "takes", "-o", "words.bank"))
    with serving(lipdrift, "serve", "--bank", "words.bank", "--metrics-port", 0) as server:
        report = run(lipdrift, "evaluate", "takes", "--server", server, "--report", "figures")
        expect("(6 of 6)", report)
    with serving(lipdrift, "live", "--no-browser", "--home", "home") as page:
        browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
        expect("<video", browser.open(_link_to(page)).read().decode())
    if VIDEO.is_file():  # "bin blue at f three soon"
        lines = run(lipdrift, "recognize", VIDEO, "--json").splitlines()
        expect("three", " ".join(json.loads(line)["alternatives"][0]["word"] for line in lines))
    else:
        sys.exit(f"the face tracker is unchecked, for want of {VIDEO}")


def main() -> None:
    """Install and use."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable, help="the Python to install into")
    parser.add_argument("--git", action="store_true", help="install the last commit by git URL")
    parser.add_argument("--oldest", action="store_true", help="hold dependencies at their bounds")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ.pop("PYTHONPATH", None)
        for name in ("LIPDRIFT_CACHE", "LIPDRIFT_HOME", "XDG_CONFIG_HOME"):
            os.environ[name] = str(Path(name.lower()).absolute())
        use(install(options.python, git=options.git, oldest=options.oldest))
    print("The installation works.")


if __name__ == "__main__":
    main()
