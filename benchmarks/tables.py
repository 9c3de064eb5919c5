"""Tables as a benchmark prints them, and as `python -m benchmarks` finds them again.

A table is a line `## TITLE`, then Markdown, and perhaps a line that says when it was measured.
"""

import re
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HEADINGS = "Measure", "Measured"

_TABLE = re.compile(r"^## (.+)\n+((?:\|.*\n)+(?:\nMeasured .*\n)?)", re.MULTILINE)


def print_table(
    title: str, headings: Sequence[str], rows: Iterable[Sequence[object]], measured: str = ""
) -> None:
    """Print a table whose first column is text, and whose others are figures.

    Args:
        measured: Ends the sentence "Measured ...", if not all figures come from this run.
    """
    rule = ["---", *["---:"] * (len(headings) - 1)]
    cells = ([str(cell).replace("|", r"\|") for cell in line] for line in (headings, rule, *rows))
    lines = "".join(f"| {' | '.join(line)} |\n" for line in cells)
    print(f"## {title}\n\n{lines}" + (f"\nMeasured {measured}.\n" if measured else ""), flush=True)


def row(measure: str, figure: float, form: str = "{:.1%}") -> tuple[str, str]:
    """A line of a table with the two HEADINGS."""
    return measure, form.format(figure)


def find_tables(output: str) -> dict[str, str]:
    """The tables in what a benchmark printed, by title."""
    return dict(_TABLE.findall(output + "\n"))


def present_commit() -> str:
    """The checkout's commit, with a `+` if code has changed since. Docs and results are no code."""

    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", "-C", ROOT, *arguments], text=True).strip()

    changed = git("status", "--porcelain", "--", ":!docs", ":!*.md", ":!benchmarks/*.json")
    return git("rev-parse", "--short=7", "HEAD") + ("+" if changed else "")
