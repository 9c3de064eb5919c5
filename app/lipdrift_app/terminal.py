"""Talking to a person. Results go to standard output; progress and warnings to standard error."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from lipdrift.events import Result


def warn(message: str) -> None:
    """Say that something is amiss, and go on."""
    print(f"warning: {message}", file=sys.stderr)


def counted(count: int, noun: str) -> str:
    """Such as `1 word` or `2 words`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """A bar to report (done, total) to. It shows only on a terminal."""
    console = Console(stderr=True)
    columns = label, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print rows whose first cell is text and whose others are numbers."""
    table = Table(box=None, pad_edge=False)
    for index, heading in enumerate(headings):
        table.add_column(heading, justify="right" if index else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    Console().print(table)


def describe_result(result: Result) -> str:
    """One line for a final result."""
    span = f"{result.start:6.2f}-{result.end:.2f} s"
    if result.word is not None:
        return f"{span}  {result.word}  {result.confidence:.0%}"
    nearest = "".join(f"; nearest {a.word}, {a.confidence:.0%}" for a in result.alternatives[:1])
    return f"{span}  (no match{nearest})"
