"""Files that give the times of one recording's words: subtitles, Praat, ELAN, Audacity and GRID."""

import codecs
import html
import itertools
import logging
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import unquote

from lipdrift.arrays import Seconds
from lipdrift.errors import LipdriftError
from lipdrift.inputs.limits import MAX_TEXT_BYTES, check_limit
from lipdrift.inputs.matrices import TABLE_SUFFIXES
from lipdrift.inputs.table_layout import delimiter_of
from lipdrift.inputs.tables import filled_rows, numbered_lines, read_text, to_number
from lipdrift.words import listed, spell
from lipdrift_training.datasets.manifest import find_header, read_rows
from lipdrift_training.datasets.rows import MAX_ROWS, Row
from lipdrift_training.datasets.spans import check_span

LABEL_SUFFIXES = {".align", ".eaf", ".srt", ".textgrid", ".vtt"}
"""Besides these, a text table may hold labels."""

_GRID_TICKS_A_SECOND = 25_000
_GRID_LINE = re.compile(r"(\d{1,12}) (\d{1,12}) (.+)")
_PAUSES = {"sil", "sp", "<sil>", "<eps>", "<p:>"}  # as GRID and forced aligners mark them
_VTT_ASIDE = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)\b")
_MARKUP = {  # SubRip has no escapes, so there other brackets are text, as in <unk> or {laugh}
    "srt": re.compile(r"</? *([bius]|font|span)( [^<>]*)?>|\{\\[^{}]*\}", re.IGNORECASE),
    "vtt": re.compile(r"<[^<>]*>"),
}
_PRAAT_VALUE = re.compile(r'"((?:[^"]|"")*+)"|(?<![^\s=])([-+]?[\d.]++(?:[eE][-+]?\d+)?)(?!\S)|!.*')
_VTT_WORD_TIME = re.compile(r"<[\d:.]{9,13}>")


class Label(NamedTuple):
    """A text, its span, and its place in the file, such as `row 3`. Times may be unknown."""

    text: str
    start: Seconds | None
    end: Seconds | None
    place: str


def read_labels(file: Path, recording: Path, path: str, tier: str | None) -> list[Row]:
    """A row for each word that `file` gives for `recording`, whose name in reports is `path`."""
    check_limit(file.stat().st_size, MAX_TEXT_BYTES, "bytes of text", "split the file")
    suffix, source = file.suffix.lower(), recording.absolute()
    if suffix in TABLE_SUFFIXES and find_header(read_text(file), of_one_recording=True):
        rows = read_rows(file, path)
        if len({row.path for row in rows}) > 1:
            raise LipdriftError("it lists several recordings: give the file itself as DATA")
        return [replace(row, path=path, source=source) for row in rows_of_tier(rows, tier)]
    columns = {}
    if suffix in (".textgrid", ".eaf"):
        tiers = _elan(file, recording) if suffix == ".eaf" else _textgrid(file)
        name = _choose_tier([name for name, labels in tiers.items() if labels], tier)
        labels, columns = tiers.get(name, []), {"tier": name}
    elif suffix in _READERS:
        labels = list(_READERS[suffix](file))
    else:
        raise LipdriftError(
            "labels of this format are not read: convert them to .srt, or move them"
        )
    check_limit(len(labels), MAX_ROWS, "labels", "split the file")
    rows = [
        Row(path, word, source, *_span(label), True, columns, f"{file.name} {label.place}")
        for label in labels
        if (word := spell(label.text))
    ]
    _warn_of_overlap(file, rows)
    return rows


def rows_of_tier(rows: list[Row], tier: str | None) -> list[Row]:
    """The rows of one tier, in a table with the column `tier`, as Praat writes it."""
    if not rows or "tier" not in rows[0].columns:
        return rows
    name = _choose_tier(dict.fromkeys(row.columns["tier"] for row in rows), tier)
    return [row for row in rows if row.columns["tier"] == name]


def linked_recordings(file: Path) -> list[Path]:
    """Where an ELAN file says that its media are. Other label files name none."""
    if file.suffix.lower() != ".eaf":
        return []
    return [place for media in _open_elan(file).media_descriptors for place in _places(file, media)]


def _span(label: Label) -> tuple[Seconds, Seconds]:
    try:
        if label.start is None or label.end is None:
            raise LipdriftError(f"{label.text[:40]!r} has no times of its own: align it")
        if label.start < 0:
            raise LipdriftError("it starts before the recording")
        check_span(label.start, label.end)
    except LipdriftError as error:
        raise LipdriftError(f"{label.place}: {error}") from error
    return label.start, label.end


def _warn_of_overlap(file: Path, rows: list[Row]) -> None:
    for one, following in itertools.pairwise(sorted(rows, key=lambda row: row.start or 0)):
        if 2 * (following.start or 0) < (one.start or 0) + (one.end or 0):
            logging.getLogger(__name__).warning(
                "%s: %r and %r overlap by more than half", file, one.word, following.word
            )
            return


def _choose_tier(names: Collection[str], wanted: str | None) -> str:
    if not names or (wanted is None and len(names) == 1):
        return next(iter(names), "")
    if wanted is None:
        raise LipdriftError(f"it has the tiers {listed(names)}: choose one with --tier")
    for same in spell, lambda name: spell(name).casefold():
        for name in names:
            if same(name) == same(wanted):
                return name
    raise LipdriftError(f"--tier: no tier with labels is named {wanted!r}, only {listed(names)}")


def _grid(file: Path) -> Iterator[Label]:
    for number, line in numbered_lines(file, MAX_ROWS):
        match = _GRID_LINE.fullmatch(spell(line))
        if not match:
            raise LipdriftError(f"row {number}: write start, end and word: 17750 22500 bin")
        if match[3] not in _PAUSES:
            start, end = (int(ticks) / _GRID_TICKS_A_SECOND for ticks in match.groups()[:2])
            yield Label(match[3], start, end, f"row {number}")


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


def _subtitles(file: Path) -> Iterator[Label]:
    """pysubs2 adds whatever is no cue to the text of the cue before, so it gets each apart."""
    import pysubs2

    form = file.suffix.lower()[1:]
    lines = numbered_lines(file, 4 * MAX_ROWS)
    # Lines that no blank one parts have the same distance from their place in the list.
    for _, group in itertools.groupby(enumerate(lines), key=lambda item: item[1][0] - item[0]):
        numbers, block = zip(*(line for _, line in group), strict=True)
        arrows = sum("-->" in line for line in block)
        if form == "vtt" and not arrows and _VTT_ASIDE.match(block[0]):
            continue
        text = _VTT_WORD_TIME.sub("", "\n".join(block))
        # It takes a last line of digits for the next cue's number, so it is given one.
        cues = pysubs2.SSAFile.from_string(f"{text}\n\n0\n", form, keep_html_tags=True)
        if len(cues) != max(arrows, 1):
            raise LipdriftError(f"row {numbers[0]}: this is no cue of a start, `-->` and an end")
        for cue in cues:
            words = _MARKUP[form].sub("", cue.text).replace(r"\N", " ")  # pysubs2's line break
            words = html.unescape(words) if form == "vtt" else words
            yield Label(words, cue.start / 1000, cue.end / 1000, f"row {numbers[0]}")


_READERS: dict[str, Callable[[Path], Iterator[Label]]] = {
    ".align": _grid,
    ".srt": _subtitles,
    ".vtt": _subtitles,
    **dict.fromkeys(TABLE_SUFFIXES, _audacity),
}


@contextmanager
def _parsing(what: str) -> Iterator[None]:
    try:
        yield
    except (OSError, LipdriftError):
        raise
    except Exception as error:  # these parsers check nothing, and fail in any way
        raise LipdriftError(f"the file is damaged, or is not {what}") from error


def _textgrid(file: Path) -> dict[str, list[Label]]:
    """The interval tiers. Points have no span.

    Praat's long and short forms hold the same texts and numbers, and the rest is comment. praatio's
    reader is of no use: it drops minus signs, fails on exponents and takes a cut file for whole.
    """
    tiers: dict[str, list[Label]] = {}
    with _parsing("a TextGrid in text form"):
        # Praat writes UTF-16 as soon as a label is not ASCII.
        wide = file.read_bytes().startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE))
        text = file.read_text("utf-16") if wide else read_text(file)
        found = (match for match in _PRAAT_VALUE.finditer(text) if match.lastindex)
        values = (match[2] or match[1].replace('""', '"').strip() for match in found)
        _, _, _, _, count = itertools.islice(values, 5)
        for place in range(1, int(count) + 1):
            kind, name, _, _, size = itertools.islice(values, 5)
            width = {"IntervalTier": 3, "TextTier": 2}[kind]
            entries = [[next(values) for _ in range(width)] for _ in range(int(size))]
            if kind == "IntervalTier":
                tiers[f"{name} {place}" if name in tiers else name] = [
                    Label(label, float(start), float(end), f"interval {number}")
                    for number, (start, end, label) in enumerate(entries, 1)
                    if label and label not in _PAUSES
                ]
        if any(values):
            raise LipdriftError("it holds more intervals or tiers than it declares: mend its sizes")
    return tiers


def _open_elan(file: Path) -> Any:
    from pympi import Eaf

    check_limit(file.stat().st_size, MAX_TEXT_BYTES, "bytes of text", "split the file")
    with _parsing("an ELAN file"):
        return Eaf(file, suppress_version_warning=True)


def _places(file: Path, media: dict[str, str]) -> list[Path]:
    """Where linked media may be: where the link says, or beside the file once both are moved."""
    links = (media.get(key, "") for key in ("RELATIVE_MEDIA_URL", "MEDIA_URL"))
    paths = [unquote(link).removeprefix("file:").replace("\\", "/") for link in links if link]
    return [file.parent / path for path in [*paths, *(PurePosixPath(path).name for path in paths)]]


def _elan(file: Path, recording: Path) -> dict[str, list[Label]]:
    """Every tier. An annotation that refers to another has its times, unless it shares them."""
    document = _open_elan(file)
    with _parsing("an ELAN file"):
        # ELAN counts from the offset at which a video was synchronised with the other media.
        offsets = (
            int(media.get("TIME_ORIGIN", 0))
            for media in document.media_descriptors
            if recording.name in [place.name for place in _places(file, media)]
        )
        offset = next(offsets, 0)
        slots = {
            slot: None if time is None else (time + offset) / 1000
            for slot, time in document.timeslots.items()
        }
        texts: dict[str, str] = {}
        spans: dict[str, tuple[Seconds | None, Seconds | None]] = {}
        parents: dict[str, str] = {}
        for aligned, referring, *_ in document.tiers.values():
            for key, (start, end, text, _) in aligned.items():
                texts[key], spans[key] = text, (slots[start], slots[end])
            for key, (parent, text, previous, _) in referring.items():
                texts[key], parents[key] = text, parent
                if previous:  # a symbolic subdivision of its parent
                    spans[key] = spans[previous] = None, None
        for _ in document.tiers:  # one more level of tiers each time
            spans = {key: spans[up] for key, up in parents.items() if up in spans} | spans
        return {
            name: [
                Label(texts[key], *spans[key], f"annotation {key}")
                for key in sorted([*aligned, *referring], key=lambda key: spans[key][0] or 0)
                if texts[key].strip() not in ("", *_PAUSES)
            ]
            for name, (aligned, referring, *_) in document.tiers.items()
        }
