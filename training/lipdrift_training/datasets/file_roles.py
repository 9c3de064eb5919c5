"""Tells recordings from label files. A text file may be either, so its first rows decide."""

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
    delimiter_of,
    encoding_of,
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
_PATH_NAMES = {"path", "file", "filename", "file name", "file path", "video", "clip"}
_TIMES_A_WORD = re.compile(r"(?=.*\d[.,:]\d)(?=.*[^\W\d_]{2})(?!.*: )")  # but not `Duration: 0.42`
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
    rows = [cells for _, cells in top_rows(head, delimiter_of(head))]
    first = rows[0] if rows else []
    if find_header(head, of_one_recording=True) or lists_files(file) or _is_span(first, beside):
        return Role.LABELS
    # Labels in an unknown layout must not be read as features. The label reader will refuse them.
    timed = 2 * sum(bool(_TIMES_A_WORD.match(" ".join(row))) for row in rows) >= len(rows)
    if beside and (timed or "start" in map(span_role, first) or "-->" in head):
        return Role.LABELS
    numeric = sum(2 * sum(to_number(cell) is not None for cell in row) > len(row) for row in rows)
    return Role.NOTES if suffix == ".txt" and 2 * numeric < max(len(rows), 1) else Role.RECORDING


def head_of(file: Path) -> str:
    """The top of a text file. Its faults are left for its reader to report."""
    if not file.is_file():
        return ""
    with file.open(encoding=encoding_of(file), errors="replace") as text:
        return text.read(_HEAD_CHARACTERS).replace("\0", "").lstrip("\N{REPLACEMENT CHARACTER}")


def _is_span(cells: list[str], beside: bool) -> bool:
    """Whether a row is `start end label`. A label of digits, or none, needs a recording beside."""
    start, end, label, *rest = (to_number(cell) for cell in [*cells, "", "", ""])
    if start is None or end is None or start > end or any(more is not None for more in rest):
        return False
    text = "".join(cells[2:])
    return (beside and len(cells) == 3 and not text.strip("0123456789")) or (
        label is None and is_text(text)
    )


def lists_files(file: Path) -> bool:
    """Whether a file is a manifest, or a similar list with a header such as `filename,label`."""
    head = head_of(file) if file.suffix.lower() in TABLE_SUFFIXES else ""
    if find_header(head):
        return True
    names = set(map(plain_name, re.split(f"[{DELIMITERS}]", head.partition("\n")[0])))
    listing = not (names.isdisjoint(_PATH_NAMES) or names.isdisjoint(WORD_NAMES))
    return listing and not any(map(is_bookkeeping, filter(None, names - {"id", "index"})))
