"""Files that give the times of one recording's words: subtitles, Praat, ELAN, Audacity and GRID."""

import itertools
import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from lipdrift.errors import LipdriftError
from lipdrift.inputs.limits import MAX_TEXT_BYTES, check_limit
from lipdrift.inputs.matrices import TABLE_SUFFIXES
from lipdrift.inputs.tables import delimiter_of, filled_rows, numbered_lines, read_text, to_number
from lipdrift.inputs.warning import Warn
from lipdrift.language.words import Vocabulary, listed, new_word
from lipdrift_training.datasets.manifest import find_header, read_rows
from lipdrift_training.datasets.rows import MAX_ROWS, Label, Row, without_points
from lipdrift_training.datasets.subtitles import read_subtitles
from lipdrift_training.datasets.tiers import read_elan, read_textgrid

LABEL_SUFFIXES = {".align", ".eaf", ".srt", ".textgrid", ".vtt"}
"""Besides these, a text table may hold labels."""

_GRID_TICKS_A_SECOND = 25_000
_PAUSES = {"sil", "sp", "<sil>", "<eps>", "<p:>"}  # as GRID and forced aligners mark them


def read_labels(file: Path, recording: Path, path: str, tier: str | None, warn: Warn) -> list[Row]:
    """A row for each word that `file` gives for `recording`, whose name in reports is `path`."""
    check_limit(file.stat().st_size, MAX_TEXT_BYTES, "bytes of text", "split the file")
    suffix, source = file.suffix.lower(), recording.absolute()
    if suffix in TABLE_SUFFIXES and find_header(read_text(file), of_one_recording=True):
        rows = read_rows(file, warn, path)
        if len({row.path for row in rows}) > 1:
            raise LipdriftError("it lists several recordings: give the file itself as DATA")
        return [replace(row, path=path, source=source) for row in rows_of_tier(rows, tier)]
    columns, subtitles = {}, suffix in (".srt", ".vtt")
    if suffix in (".textgrid", ".eaf"):
        found = read_elan(file, recording) if suffix == ".eaf" else read_textgrid(file)
        tiers = {name: _spoken(labels) for name, labels in found.items()}
        name = _choose_tier([name for name, labels in tiers.items() if labels], tier)
        labels, columns = tiers.get(name, []), {"tier": name}
    elif suffix == ".align":
        labels = _spoken(list(_grid(file)))
    elif subtitles:
        labels = read_subtitles(file)
    elif suffix in TABLE_SUFFIXES:
        labels = list(_audacity(file))
    else:
        raise LipdriftError(
            "labels of this format are not read: convert them to .srt, or move them"
        )
    check_limit(len(labels), MAX_ROWS, "labels", "split the file")
    rows = []
    for label in labels:
        if word := new_word(label.text):
            _check_span(label)
            place = f"{file.name} {label.place}"
            rows.append(Row(path, word, source, *label[1:3], True, columns, place, subtitles))
    rows = without_points(rows, warn)
    _warn_of_overlap(file, rows, warn)
    return rows


def rows_of_tier(rows: list[Row], tier: str | None) -> list[Row]:
    """The rows of one tier, in a table with the column `tier`, as Praat writes it."""
    if not rows or "tier" not in rows[0].columns:
        return rows
    name = _choose_tier(dict.fromkeys(row.columns["tier"] for row in rows), tier)
    return [row for row in rows if row.columns["tier"] == name]


def _spoken(labels: list[Label]) -> list[Label]:
    return [label for label in labels if label.text.strip() not in ("", *_PAUSES)]


def _check_span(label: Label) -> None:
    text, start, end, place = label
    if not math.isfinite(start + end):
        raise LipdriftError(f"{place}: {text[:40]!r} has no times of its own: align it")
    if start < 0:
        raise LipdriftError(f"{place}: it starts before the recording")
    if end < start:
        raise LipdriftError(f"{place}: end {end:g} is not after start {start:g}")


def _warn_of_overlap(file: Path, rows: list[Row], warn: Warn) -> None:
    for one, following in itertools.pairwise(sorted(rows, key=lambda row: row.start or 0)):
        if 2 * (following.start or 0) < (one.start or 0) + (one.end or 0):
            warn(f"{file}: {one.word!r} and {following.word!r} overlap by more than half")
            return


def _choose_tier(names: Collection[str], wanted: str | None) -> str:
    if not names or (wanted is None and len(names) == 1):
        return next(iter(names), "")
    if wanted is None:
        raise LipdriftError(f"it has the tiers {listed(names)}: choose one with --tier")
    if name := Vocabulary(names).find(wanted):
        return name
    raise LipdriftError(f"--tier: no tier with labels is named {wanted!r}, only {listed(names)}")


def _grid(file: Path) -> Iterator[Label]:
    for number, line in numbered_lines(file, MAX_ROWS):
        cells = line.split(maxsplit=2)
        if len(cells) < 3 or not all(cell.isdecimal() for cell in cells[:2]):
            raise LipdriftError(f"row {number}: write start, end and word: 17750 22500 bin")
        start, end = (float(ticks) / _GRID_TICKS_A_SECOND for ticks in cells[:2])
        yield Label(cells[2], start, end, f"row {number}")


def _audacity(file: Path) -> Iterator[Label]:
    """Lines of start, end and label. A line that begins with a backslash holds frequencies."""
    text = read_text(file)
    delimiter = delimiter_of(text)
    rows = filled_rows(text, delimiter)
    if delimiter in "\t " and not text.startswith('"'):  # Audacity quotes nothing
        rows = ((number, line.split(maxsplit=2)) for number, line in numbered_lines(file, MAX_ROWS))
    for number, (first, *rest) in rows:
        if first == "\\":
            continue
        start, end = to_number(first), to_number(rest[0]) if rest else None
        if start is None or end is None or any(rest[2:]):
            raise LipdriftError(
                f"row {number}: write start, end and word, such as 0.9 1.08 blue, "
                "or name the columns so in a header"
            )
        yield Label("".join(rest[1:]), start, end, f"row {number}")
