"""Writes words and their times in the formats of subtitle and annotation tools."""

import csv
import html
import io
import mimetypes
import os
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from lipdrift.events import Result
from lipdrift.language.words import escape_cell
from lipdrift.numeric.arrays import Seconds
from lipdrift_app.output.terminal import printable

LabelFormat: TypeAlias = Literal["srt", "vtt", "textgrid", "eaf", "audacity", "csv"]

SUFFIXES: dict[LabelFormat, str] = {
    "srt": ".srt",
    "vtt": ".vtt",
    "textgrid": ".TextGrid",
    "eaf": ".eaf",
    "audacity": ".txt",
    "csv": ".csv",
}
_TIER = "words"


class TimedWord(NamedTuple):
    """A word's place in milliseconds, which is as fine as subtitles and ELAN go."""

    start: int
    end: int
    word: str
    confidence: float


class Transcript(NamedTuple):
    """The labels of one input, in order and without overlaps."""

    source: str
    duration: Seconds
    labels: list[TimedWord]

    @classmethod
    def of(cls, source: str, duration: Seconds, results: Iterable[Result]) -> "Transcript":
        """The accepted words among final results."""
        labels, end = [], 0
        for result in results:
            if result.word is not None:
                start = max(round(1000 * result.start), end)
                end = max(round(1000 * result.end), start + 1)
                labels.append(TimedWord(start, end, printable(result.word), result.confidence))
        return cls(source, max(round(duration, 3), end / 1000, 0.001), labels)


def format_labels(kind: LabelFormat, transcripts: Sequence[Transcript], folder: Path) -> str:
    """The text of a label file that will be kept in `folder`. Only CSV holds several inputs."""
    if kind == "csv":
        return _manifest(transcripts, folder)
    (transcript,) = transcripts
    match kind:
        case "srt":
            return _subtitles(transcript, kind, str)
        case "vtt":
            return _subtitles(transcript, kind, lambda word: html.escape(word, quote=False))
        case "textgrid":
            return _text_grid(transcript)
        case "eaf":
            return _eaf(transcript, folder)
        case "audacity":
            rows = transcript.labels
            return "".join(f"{a / 1000:.6f}\t{b / 1000:.6f}\t{word}\n" for a, b, word, _ in rows)


def _subtitles(transcript: Transcript, kind: str, escape: Callable[[str], str]) -> str:
    import pysubs2

    cues = pysubs2.SSAFile()
    cues.events = [pysubs2.SSAEvent(a, b, escape(word)) for a, b, word, _ in transcript.labels]
    return cues.to_string(kind, keep_ssa_tags=True)  # or a word in braces would be dropped


def _text_grid(transcript: Transcript) -> str:
    from praatio import textgrid

    entries = [(start / 1000, end / 1000, word) for start, end, word, _ in transcript.labels]
    grid = textgrid.Textgrid()
    grid.addTier(textgrid.IntervalTier(_TIER, entries, 0, transcript.duration))
    with tempfile.TemporaryDirectory() as folder:  # praatio writes only to a named file
        grid.save(f"{folder}/grid", "long_textgrid", includeBlankSpaces=True)
        return Path(folder, "grid").read_text(encoding="utf-8")


def _eaf(transcript: Transcript, folder: Path) -> str:
    from pympi import Elan

    document = Elan.Eaf(author="lipdrift")
    document.rename_tier("default", _TIER)
    for start, end, word, _ in transcript.labels:
        document.add_annotation(_TIER, start, end, word)
    if (media := Path(transcript.source)).is_file():
        kind = mimetypes.guess_type(media)[0] or "unknown"
        relative = printable(_relative(transcript.source, folder))
        document.add_linked_file(media.absolute().as_uri(), f"./{relative}", kind)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{Elan.to_string(document)}'


def _manifest(transcripts: Sequence[Transcript], folder: Path) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["path", "word", "start", "end", "confidence"])
    for source, _, labels in transcripts:
        path = Path(source)
        name = _relative(source, folder) if path.exists() and not path.is_absolute() else source
        for start, end, word, confidence in labels:
            times = f"{start / 1000:.3f}", f"{end / 1000:.3f}"
            writer.writerow(
                [*map(escape_cell, (printable(name), word)), *times, f"{confidence:.4f}"]
            )
    return text.getvalue()


def _relative(source: str, folder: Path) -> str:
    path = Path(source)
    try:
        return Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve())).as_posix()
    except ValueError:  # on another Windows drive
        return path.absolute().as_posix()
