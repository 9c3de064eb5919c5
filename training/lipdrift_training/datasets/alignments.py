"""The GRID corpus's `.align` files: a line `start end word` for each word of a video."""

import re
from collections.abc import Mapping
from pathlib import Path

from lipdrift.errors import LipdriftError
from lipdrift.inputs.sources import naming
from lipdrift.inputs.tables import numbered_lines
from lipdrift.words import spell
from lipdrift_training.datasets.rows import MAX_ROWS, Row

_TICKS_A_SECOND = 25_000
_PAUSES = {"sil", "sp"}
_LINE = re.compile(r"(\d{1,12}) (\d{1,12}) (.+)")


def alignment_of(recording: Path) -> Path | None:
    """The `.align` file beside a recording, if there is one."""
    alignment = recording.with_suffix(".align")
    return alignment if alignment != recording and alignment.is_file() else None


def read_alignment(recording: Path, path: str, columns: Mapping[str, str]) -> list[Row]:
    """A row for each word that the alignment beside `recording` lists."""
    name = Path(path).with_suffix(".align").as_posix()
    rows = []
    with naming(name):
        for number, line in numbered_lines(recording.with_suffix(".align"), MAX_ROWS):
            match = _LINE.fullmatch(spell(line))
            if match and match[3] in _PAUSES:
                continue
            if not match or int(match[1]) >= int(match[2]):
                raise LipdriftError(f"row {number}: write start, end and word: 17750 22500 bin")
            start, end = int(match[1]) / _TICKS_A_SECOND, int(match[2]) / _TICKS_A_SECOND
            place = f"{name} row {number}"
            rows.append(Row(path, match[3], recording.absolute(), start, end, True, columns, place))
    return rows
