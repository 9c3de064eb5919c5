"""Rerun benchmarks, and write their tables into the manual: `python -m benchmarks [NAME...]`.

The page asks for a table with the lines `<!-- table NAME: TITLE -->` and `<!-- end -->`, and
`python -m benchmarks.NAME` prints it. Arguments after `--` go to that script, as in
`python -m benchmarks accuracy -- --columns lipdrift`. A table that is not printed stays as it was.
"""

import argparse
import re
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from benchmarks.tables import ROOT, find_tables, present_commit
from lipdrift.files.atomic import write_atomically

PAGE = ROOT / "docs" / "benchmarks.md"

_PLACE = re.compile(
    r"^(?P<opening><!-- table (?P<name>[\w.]+): (?P<title>.+?) -->\n)"
    r"(?:(?!<!-- table ).*\n)*?(?=<!-- end -->)",
    re.MULTILINE,
)


def places(page: str) -> dict[str, list[str]]:
    """The titles that a page asks of each benchmark, in its order."""
    found: dict[str, list[str]] = {}
    for place in _PLACE.finditer(page):
        found.setdefault(place["name"], []).append(place["title"])
    return found


def fill(page: str, name: str, tables: Mapping[str, str], measured: str) -> str:
    """The page with one benchmark's tables. `measured` ends each that does not date itself."""

    def filled(place: re.Match[str]) -> str:
        if place["name"] != name or not (table := tables.get(place["title"])):
            return place[0]
        note = "" if "\nMeasured " in table else f"\nMeasured {measured}.\n"
        return f"{place['opening']}\n{table}{note}\n"

    return _PLACE.sub(filled, page)


def _run(name: str, arguments: Sequence[str]) -> str | None:
    """What a benchmark printed, which is also shown as it comes. None if it failed."""
    command, lines = [sys.executable, "-u", "-m", f"benchmarks.{name}", *arguments], []
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        for line in process.stdout or ():
            print(line, end="", flush=True)
            lines.append(line)
    return None if process.returncode else "".join(lines)


def _update(page: Path, name: str, arguments: Sequence[str], saved: Path | None) -> list[str]:
    """Run one benchmark and write its tables. Returns what went wrong."""
    commit = present_commit()
    output = saved.read_text(encoding="utf-8") if saved else _run(name, arguments)
    if output is None:
        return [f"{name} failed, so its tables are as they were"]
    command = shlex.join(["python", "-m", f"benchmarks.{name}", *arguments])
    text, tables = page.read_text(encoding="utf-8"), find_tables(output)
    write_atomically(page, fill(text, name, tables, f"at {commit} by `{command}`").encode())
    missing = [title for title in places(text)[name] if title not in tables]
    return [f"{name} printed no table {title!r}" for title in missing if not arguments]


def main(argv: Sequence[str]) -> str | None:
    """Run the named benchmarks, or all. One that fails does not stop the others."""
    split = argv.index("--") if "--" in argv else len(argv)
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="the benchmarks to run (default: all)")
    add("--page", type=Path, default=PAGE, help="the page to fill (default: docs/benchmarks.md)")
    add("--from", type=Path, dest="saved", metavar="FILE", help="output saved at this commit")
    options, arguments = parser.parse_args(argv[:split]), argv[split + 1 :]
    for file in filter(None, [options.page, options.saved]):
        if not file.is_file():
            parser.error(f"there is no file {file}")
    known = places(options.page.read_text(encoding="utf-8"))
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"{options.page} has no table of {unknown[0]}, only of {', '.join(known)}")
    if (arguments or options.saved) and len(options.names) != 1:
        parser.error("name the one benchmark that --from, or what follows --, is for")
    faults = [
        fault
        for name in options.names or known
        for fault in _update(options.page, name, arguments, options.saved)
    ]
    return "\n".join(f"error: {fault}" for fault in faults) or None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
