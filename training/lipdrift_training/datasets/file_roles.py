"""Telling recordings from label files. A text file may be either, so its first lines decide."""

import enum
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from lipdrift.inputs.column_names import is_bookkeeping
from lipdrift.inputs.folders import BARE_SUFFIXES
from lipdrift.inputs.matrices import TABLE_SUFFIXES
from lipdrift.inputs.sources import MEASURED_SUFFIXES
from lipdrift.inputs.tables import (
    DELIMITERS,
    clock_time,
    delimiter_of,
    is_text,
    plain_name,
    to_number,
    top_rows,
)
from lipdrift_training.datasets.label_files import LABEL_SUFFIXES
from lipdrift_training.datasets.manifest import WORD_NAMES, find_header
from lipdrift_training.datasets.spans import span_role

VIDEO_SUFFIXES = {
    *(".3g2", ".3gp", ".asf", ".avi", ".dv", ".f4v", ".flv", ".gif", ".m2t", ".m2ts", ".m2v"),
    *(".m4v", ".mkv", ".mod", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".nut", ".ogv"),
    *(".qt", ".ts", ".vob", ".webm", ".wmv", ".y4m", *BARE_SUFFIXES),
}

# Labels that are not read. They still show that a folder's name is not the word.
_FOREIGN_LABELS = {
    *(".ass", ".dfxp", ".lrc", ".sbv", ".scc", ".smi", ".ssa", ".sub", ".ttml"),  # subtitles
    *(".cha", ".ctm", ".exb", ".lab", ".mlf", ".phn", ".rttm", ".stm", ".table", ".trs"),
    *(".words", ".wrd"),
}
_NOTES = {".json", ".ods", ".xls", ".xlsx", ".xml"}  # they may hold labels, or anything else
_WIDEST_LABELS = 12  # cells: ELAN's export of a tier, a speaker, three times in three units, a text
_PATH_NAMES = {"path", "file", "filename", "file name", "file path", "video", "clip"}
_TIME = re.compile(r"\d+[.,]\d+|\d{3,}")  # seconds or milliseconds
_HEAD_CHARACTERS = 32_768  # a header and a few rows of OpenFace's 714 columns


class Role(enum.Enum):
    """What a file is to a data set."""

    RECORDING = enum.auto()
    LABELS = enum.auto()
    NOTES = enum.auto()


def label_names(entries: Iterable[Path]) -> set[str]:
    """The names that a text table would have if it labelled one of a folder's entries."""
    names: set[str] = set()
    for entry in entries:
        suffix = entry.suffix.lower()
        if suffix in (".csv", ".tsv"):  # features may have Audacity's labels
            names.add(f"{entry.stem}.txt")
        elif suffix in (VIDEO_SUFFIXES | MEASURED_SUFFIXES) - TABLE_SUFFIXES or entry.is_dir():
            names |= {name + end for name in (entry.stem, entry.name) for end in TABLE_SUFFIXES}
    return names


def role_of(file: Path, names: Collection[str]) -> Role | None:
    """A file's role, given the `label_names` of its folder. None if it has none."""
    suffix = file.suffix.lower()
    if suffix in LABEL_SUFFIXES | _FOREIGN_LABELS:
        return Role.LABELS
    if suffix in _NOTES:
        return Role.NOTES
    if suffix not in TABLE_SUFFIXES:
        return Role.RECORDING if suffix in VIDEO_SUFFIXES | MEASURED_SUFFIXES else None
    head, beside = head_of(file), file.stem + suffix in names
    if find_header(head, of_one_recording=True) or (beside and not head.strip()):
        return Role.LABELS
    rows = [cells for _, cells in top_rows(head, delimiter_of(head))]
    if rows and (_are_spans(rows, beside=beside) or lists_files(head)):
        return Role.LABELS
    if beside and rows and ("-->" in head or _time_words(rows)):
        return Role.LABELS  # in a layout that is not read, which their reader will say
    numeric = sum(2 * sum(to_number(cell) is not None for cell in row) > len(row) for row in rows)
    prose = not numeric or (numeric == 1 and len(rows) > 2)
    return Role.NOTES if suffix == ".txt" and prose else Role.RECORDING


def head_of(file: Path) -> str:
    """The top of a text file. Its faults are left for its reader to report."""
    if not file.is_file():
        return ""
    with file.open(encoding="utf-8-sig", errors="replace") as text:
        return text.read(_HEAD_CHARACTERS).replace("\0", "").lstrip("\N{REPLACEMENT CHARACTER}")


def _are_spans(rows: list[list[str]], *, beside: bool) -> bool:
    """Whether most rows are `start end label`. Labels that are digits need a recording beside."""

    def is_span(cells: list[str]) -> bool:
        start, end, label, *rest = (to_number(cell) for cell in [*cells, "", ""])
        if start is None or end is None or start > end or not any(cells[2:3]):
            return False
        return all(more is None for more in rest) and (
            label is None or (beside and cells[2].isdecimal())
        )

    headless = to_number(rows[0][0]) is not None
    return headless and 2 * sum(map(is_span, rows)) >= sum(any(cells[2:]) for cells in rows) > 0


def _time_words(rows: list[list[str]]) -> bool:
    """Whether a header names a span, or most rows hold both a word and a time.

    Notes such as LRW's `Duration: 0.42` are no words.
    """

    def is_timed(cells: list[str]) -> bool:
        words = [cell for cell in cells if any(map(str.isalpha, cell)) and is_text(cell)]
        timed = any(clock_time(cell) or _TIME.fullmatch(cell) for cell in cells)
        return timed and bool(words) and ":" not in "".join(words)

    narrow = [cells for cells in rows if len(cells) <= _WIDEST_LABELS]
    roles = [set(map(span_role, cells)) for cells in narrow]
    headed = any("start" in found and found & {"end", "duration"} for found in roles)
    return headed or 2 * sum(map(is_timed, narrow)) > len(rows)


def lists_files(head: str) -> bool:
    """Whether the header is a manifest's, or such as `filename,label`, which features have not."""
    if find_header(head):
        return True
    names = set(map(plain_name, re.split(f"[{DELIMITERS}]", head.partition("\n")[0])))
    listing = not (names.isdisjoint(_PATH_NAMES) or names.isdisjoint(WORD_NAMES))
    return listing and not any(map(is_bookkeeping, filter(None, names - {"id", "index"})))
