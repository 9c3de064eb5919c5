"""`lipdrift words diary`."""

import csv
import io
import json
from collections.abc import Sequence
from dataclasses import asdict, astuple, fields
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lipdrift.errors import LipdriftError
from lipdrift.language.words import escape_cell
from lipdrift_app.commands.words.location import Where
from lipdrift_app.output.terminal import notify, show, write

if TYPE_CHECKING:
    from lipdrift.teaching import DiaryEntry, NewTake

_VERBS = {"accept": "heard", "ask": "asked", "refuse": "refused", "action": "action"}


def diary(
    where: Where,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print an object for each entry.")
    ] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print a table for a spreadsheet.")] = False,
    draw: Annotated[
        str | None, typer.Option(metavar="ATTEMPT", help="Draw this missed attempt, as a GIF.")
    ] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="The file for --draw.")] = Path(
        "attempt.gif"
    ),
) -> None:
    """Print what was heard, asked about and refused, and what became of each action."""
    if as_json and as_csv:
        raise LipdriftError("give --json or --csv, not both")
    with where.opened() as teaching:
        if draw:
            _draw(teaching.read_attempt(draw), output)
            return
        if not teaching.read().settings.diary_days:
            notify("The diary is off. `lipdrift words set --diary-days 7` switches it on.")
        entries = teaching.read_diary()
    if as_csv:
        write(_table(entries))
        return
    for entry in entries:
        show(json.dumps(asdict(entry)) if as_json else _describe(entry))


def _describe(entry: "DiaryEntry") -> str:
    time = datetime.fromisoformat(entry.time).astimezone()
    word = f"{'nearest ' * (entry.kind == 'refuse')}“{entry.word}” " if entry.word else ""
    why = f"{entry.reason}: {entry.detail}" if entry.kind == "action" else entry.detail
    attempt = f"  [attempt {entry.id}]" if entry.has_attempt else ""
    outcome = f"{_VERBS[entry.kind]:7}  {word}{entry.confidence:.0%}"
    return f"{time:%Y-%m-%d %H:%M:%S}  {outcome}  {why}{attempt}"


def _table(entries: Sequence["DiaryEntry"]) -> str:
    from lipdrift.teaching import DiaryEntry

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(field.name for field in fields(DiaryEntry))
    writer.writerows([escape_cell(str(cell)) for cell in astuple(entry)] for entry in entries)
    return text.getvalue()


def _draw(attempt: "NewTake", file: Path) -> None:
    from lipdrift.measurements import MOUTH_WIDTH
    from lipdrift_app.output.drawing import animate_contours

    recording = attempt.recording
    if recording.kind == "vector" or recording.width == MOUTH_WIDTH:
        raise LipdriftError("only tracked lips can be drawn")
    rate = (len(recording) - 1) / float(recording.times[-1])
    animate_contours(
        "A missed attempt", [recording.values[recording.seen]], rate, file, private=True
    )
    show(f"Wrote {file}.")
