"""Reads the annotation tiers of Praat's TextGrids and of ELAN's files."""

import itertools
import math
import re
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

from lipdrift.errors import LipdriftError
from lipdrift.inputs.limits import MAX_TEXT_BYTES, check_limit
from lipdrift.inputs.matrices import parsing
from lipdrift.inputs.tables import read_text
from lipdrift_training.datasets.rows import Label

_PRAAT_VALUE = re.compile(r'"((?:[^"]|"")*+)"|(?<![^\s=])([-+]?[\d.]++(?:[eE][-+]?\d+)?)(?!\S)|!.*')


def read_textgrid(file: Path) -> dict[str, list[Label]]:
    """The interval tiers. Point tiers are left out, as they give no spans.

    Praat's long and short forms hold the same texts and numbers, and the rest is comment. praatio's
    reader is of no use: it drops minus signs, fails on exponents and takes a cut file for whole.
    """
    tiers: dict[str, list[Label]] = {}
    with parsing("a TextGrid in text form"):
        found = (match for match in _PRAAT_VALUE.finditer(read_text(file)) if match.lastindex)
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
                ]
        if any(values):
            raise LipdriftError("it holds more intervals or tiers than it declares: mend its sizes")
    return tiers


def read_elan(file: Path, recording: Path) -> dict[str, list[Label]]:
    """Every tier. An annotation with no times of its own, such as a subdivision, has NaN."""
    document = _open_elan(file)
    with parsing("an ELAN file"):
        # ELAN counts from the offset at which a video was synchronised with the other media.
        offsets = (
            int(media.get("TIME_ORIGIN", 0))
            for media in document.media_descriptors
            if recording.name in [place.name for place in _places(file, media)]
        )
        offset = next(offsets, 0)
        slots = {
            slot: math.nan if time is None else (time + offset) / 1000
            for slot, time in document.timeslots.items()
        }
        texts: dict[str, str] = {}
        spans: dict[str, tuple[float, float]] = {}
        parents: dict[str, str] = {}
        for aligned, referring, *_ in document.tiers.values():
            for key, (start, end, text, _) in aligned.items():
                texts[key], spans[key] = text, (slots[start], slots[end])
            for key, (parent, text, previous, _) in referring.items():
                texts[key], parents[key] = text, parent
                if previous:  # a symbolic subdivision of its parent
                    spans[key] = spans[previous] = math.nan, math.nan
        for _ in document.tiers:  # each pass copies the parents' times one level down
            spans = {key: spans[up] for key, up in parents.items() if up in spans} | spans
        return {
            name: [
                Label(texts[key], *spans[key], f"annotation {key}")
                for key in sorted([*aligned, *referring], key=spans.__getitem__)
            ]
            for name, (aligned, referring, *_) in document.tiers.items()
        }


def linked_recordings(file: Path) -> list[Path]:
    """Where an ELAN file says that its media are. Other label files name none."""
    if file.suffix.lower() != ".eaf":
        return []
    return [place for media in _open_elan(file).media_descriptors for place in _places(file, media)]


def _open_elan(file: Path) -> Any:
    from pympi import Eaf

    check_limit(file.stat().st_size, MAX_TEXT_BYTES, "bytes of text", "split the file")
    with parsing("an ELAN file"):
        return Eaf(file, suppress_version_warning=True)


def _places(file: Path, media: dict[str, str]) -> list[Path]:
    """Where linked media may be: where the link says, or beside the file once both are moved."""
    links = (media.get(key, "") for key in ("RELATIVE_MEDIA_URL", "MEDIA_URL"))
    paths = [unquote(link).removeprefix("file:").replace("\\", "/") for link in links if link]
    return [file.parent / path for path in [*paths, *(PurePosixPath(path).name for path in paths)]]
