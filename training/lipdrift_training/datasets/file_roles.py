"""Telling recordings from label files. A text file may be either, so its first lines decide."""

import enum
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from lipdrift.inputs.column_names import is_bookkeeping
from lipdrift.inputs.matrices import TABLE_SUFFIXES
from lipdrift.inputs.sources import MEASURED_SUFFIXES
from lipdrift.inputs.table_layout import delimiter_of
from lipdrift.inputs.tables import DELIMITERS, plain_name, to_number, top_rows
from lipdrift_training.datasets.label_files import LABEL_SUFFIXES
from lipdrift_training.datasets.manifest import WORD_NAMES, find_header

VIDEO_SUFFIXES = {
    *(".3gp", ".avi", ".flv", ".gif", ".h264", ".m2ts", ".m4v", ".mjpeg", ".mkv", ".mov"),
    *(".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".webm", ".wmv", ".y4m"),
}

# Labels that are not read. They still show that a folder's name is not the word.
_FOREIGN_LABELS = {".ass", ".ctm", ".lab", ".lrc", ".sbv", ".ssa", ".stm", ".trs", ".ttml", ".wrd"}
_NOTES = {".json", ".ods", ".xls", ".xlsx"}  # they may hold labels, or anything else
_PATH_NAMES = {"path", "file", "filename", "file name", "file path", "video", "clip"}
_HEAD_CHARACTERS = 32_768  # a header and a few rows of OpenFace's 714 columns


class Role(enum.Enum):
    """What a file is to a data set."""

    RECORDING = enum.auto()
    LABELS = enum.auto()
    NOTES = enum.auto()


def recording_stems(entries: Iterable[Path]) -> set[str]:
    """The stems of those entries of a folder that can only be recordings."""
    suffixes = (VIDEO_SUFFIXES | MEASURED_SUFFIXES) - TABLE_SUFFIXES
    return {entry.stem for entry in entries if entry.suffix.lower() in suffixes}


def role_of(file: Path, stems: Collection[str]) -> Role | None:
    """A file's role, given the `recording_stems` of its folder. None if it has none."""
    suffix = file.suffix.lower()
    if suffix in LABEL_SUFFIXES | _FOREIGN_LABELS:
        return Role.LABELS
    if suffix in _NOTES:
        return Role.NOTES
    if suffix not in TABLE_SUFFIXES:
        return Role.RECORDING if suffix in VIDEO_SUFFIXES | MEASURED_SUFFIXES else None
    head, beside = head_of(file), file.stem in stems
    if find_header(head, of_one_recording=True) or (beside and not head.strip()):
        return Role.LABELS
    rows = [cells for _, cells in top_rows(head, delimiter_of(head))]
    if rows and (_are_spans(rows, beside=beside) or _lists_files(head)):
        return Role.LABELS
    numeric = sum(2 * sum(to_number(cell) is not None for cell in row) > len(row) for row in rows)
    prose = not numeric or (numeric == 1 and len(rows) > 2)
    return Role.NOTES if suffix == ".txt" and prose else Role.RECORDING


def head_of(file: Path) -> str:
    """The top of a text file. Its faults are left for its reader to report."""
    if not file.is_file():
        return ""
    with file.open(encoding="utf-8-sig", errors="replace") as text:
        return text.read(_HEAD_CHARACTERS).replace("\0", "")


def _are_spans(rows: list[list[str]], *, beside: bool) -> bool:
    """Whether most rows are `start end label`. Labels that are numbers need a recording beside."""

    def is_span(cells: list[str]) -> bool:
        start, end, label, *rest = (to_number(cell) for cell in [*cells, "", ""])
        if start is None or end is None or start > end or not any(cells[2:3]):
            return False
        return all(more is None for more in rest) and (beside or label is None)

    headless = to_number(rows[0][0]) is not None
    return headless and 2 * sum(map(is_span, rows)) >= sum(any(cells[2:]) for cells in rows) > 0


def _lists_files(head: str) -> bool:
    """Whether the header is such as `filename,label`, which a table of features has not."""
    names = set(map(plain_name, re.split(f"[{DELIMITERS}]", head.partition("\n")[0])))
    listing = not (names.isdisjoint(_PATH_NAMES) or names.isdisjoint(WORD_NAMES))
    return listing and not any(map(is_bookkeeping, filter(None, names - {"id", "index"})))
