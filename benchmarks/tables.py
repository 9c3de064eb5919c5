"""Tables as a benchmark prints them, and as `python -m benchmarks` finds them again.

A table is a line `## TITLE`, then Markdown, and perhaps a line that says when it was measured.
"""

import re
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
HEADINGS = "Measure", "Target", "Measured"

_TABLE = re.compile(r"^## (.+)\n+((?:\|.*\n)+(?:\nMeasured .*\n)?)", re.MULTILINE)


def print_table(
    title: str, headings: Sequence[str], rows: Iterable[Sequence[object]], measured: str = ""
) -> None:
    """Print a table whose first column is text, and whose others are figures.

    Args:
        measured: Ends the sentence "Measured ...", if not all figures come from this run.
    """
    rule = ["---", *["---:"] * (len(headings) - 1)]
    cells = ([str(cell).replace("|", r"\|") for cell in row] for row in (headings, rule, *rows))
    lines = "".join(f"| {' | '.join(row)} |\n" for row in cells)
    print(f"## {title}\n\n{lines}" + (f"\nMeasured {measured}.\n" if measured else ""), flush=True)


def against(figure: str, met: bool) -> str:
    """A figure, in bold if it misses its target."""
    return figure if met else f"**{figure}**"


class Row(NamedTuple):
    """A line of a table of targets."""

    measure: str
    target: str
    measured: str


def at_least(measure: str, target: float, figure: float, form: str = "{:.1%}") -> Row:
    """The row of a figure that should be high."""
    return Row(
        measure, f"at least {_plain(form, target)}", against(form.format(figure), figure >= target)
    )


def at_most(measure: str, target: float, figure: float, form: str = "{:.1%}") -> Row:
    """The row of a figure that should be low."""
    return Row(
        measure, f"at most {_plain(form, target)}", against(form.format(figure), figure <= target)
    )


def _plain(form: str, target: float) -> str:
    return re.sub(r"\.0\b", "", form.format(target))


def find_tables(output: str) -> dict[str, str]:
    """The tables in what a benchmark printed, by title."""
    return dict(_TABLE.findall(output + "\n"))


def present_commit() -> str:
    """The checkout's commit, with a `+` if code has changed since. Docs and results are no code."""

    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", "-C", ROOT, *arguments], text=True).strip()

    changed = git("status", "--porcelain", "--", ":!docs", ":!*.md", ":!benchmarks/*.json")
    return git("rev-parse", "--short=7", "HEAD") + ("+" if changed else "")
