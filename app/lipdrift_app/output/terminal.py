"""Prints for a person. Results go to standard output; progress and warnings to standard error."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

from lipdrift.events import REASONS, Result

# Control codes but the line feed, the marks that reorder a line, and bytes that were not UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MOST_COLUMNS = 20  # that are named: about two lines of a terminal


def printable(text: object) -> str:
    """The text with every control code escaped, as in `\\x1b`."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def write(text: str) -> None:
    """Put text on standard output as it is, at once."""
    try:
        sys.stdout.write(text)  # one write, so threads do not mix their lines
        sys.stdout.flush()
    except OSError as error:
        raise OSError(error.errno, error.strerror, "standard output") from None


def show(text: object = "") -> None:
    """Print a result at once. It may hold a user's words or file names."""
    write(f"{printable(text)}\n")


def notify(message: object) -> None:
    """Print a notice on standard error."""
    sys.stderr.write(f"{printable(message)}\n")


def warn(message: str) -> None:
    """Print a warning on standard error."""
    notify(f"warning: {message}")


def counted(count: int, noun: str) -> str:
    """Such as `1 word` or `2 words`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """A bar to report (done, total) to. It shows only on a terminal."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    console = Console(stderr=True)
    columns = label, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print rows whose first cell is text and whose others are numbers."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for index, heading in enumerate(headings):
        side: Literal["left", "right"] = "right" if index else "left"
        table.add_column(Text(printable(heading)), justify=side, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console()
    with console.capture() as captured:
        console.print(table)
    write(captured.get())


def describe_columns(names: Sequence[str]) -> str:
    """The line that says which of a table's columns are its features."""
    shown = [*names[:_MOST_COLUMNS], "...", names[-1]] if len(names) > _MOST_COLUMNS + 2 else names
    return f"Columns used ({len(names)}): {', '.join(shown)}"


def describe_result(result: Result) -> str:
    """One line for a final result, which ends with its reason if it has one."""
    span, sure = f"{result.start:6.2f}-{result.end:.2f} s", f"{result.confidence:.0%}"
    reason = REASONS[result.reason] if result.reason else ""
    if result.outcome == "accept":
        return printable(f"{span}  {result.word}  {sure}" + (reason and f"  ({reason})"))
    if result.outcome == "ask":
        what = f'did you mean "{result.alternatives[0].word}"? Say it again; {sure}'
    else:
        what = "no match" + "".join(f"; nearest {a.word}, {sure}" for a in result.alternatives[:1])
    return printable(f"{span}  ({what}{reason and ': '}{reason})")
