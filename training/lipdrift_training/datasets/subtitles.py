"""Reads SubRip and WebVTT subtitles, also those in which a speech recogniser marks each word."""

import html
import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from lipdrift.errors import LipdriftError
from lipdrift.inputs.limits import check_limit
from lipdrift.inputs.tables import read_text
from lipdrift.language.words import word_key
from lipdrift_training.datasets.rows import MAX_ROWS, SHORTEST_PAUSE, Label

_VTT_ASIDE = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)\b")
_VTT_WORD_TIME = re.compile(r"<[\d:.]{9,13}>")
_MARKUP = {  # SubRip has no escapes, so there other brackets are text, as in <unk> or {laugh}
    "srt": re.compile(r"(?i)(</? *(?:[bius]|em|font|mark|span|strong)(?: [^<>]*)?>|\{\\[^{}]*\})"),
    "vtt": re.compile(r"(<[^<>]*>)"),
}
_CLOSING = re.compile(r"</|\{\\(?:[bius]0|r|1?c)\}")
_SHORTEST_REPEAT = 1.0  # seconds in which to say two words, pause, and begin them again


def read_subtitles(file: Path) -> list[Label]:
    """A label for each cue: its text, or the word that it highlights in a repeated sentence."""
    form = file.suffix.lower()[1:]
    cues = []
    for cue in _cues(file, form):
        pieces = _MARKUP[form].split(cue.text)
        cues.append((cue._replace(text="".join(pieces[::2])), _highlighted(pieces)))
    runs = [list(run) for _, run in itertools.groupby(cues, lambda cue: word_key(cue[0].text))]
    # The highlight must move from word to word. One that stays or grows is mere styling.
    moves = [
        one.stop <= other.start or other.stop <= one.start
        for run in runs
        for one, other in itertools.pairwise(span for _, span in run if span)
        if one != other
    ]
    labels = []
    for run in runs:
        # A cue of the run that highlights nothing fills the pause between two words.
        words = [cue._replace(text=cue.text[span]) for cue, span in run if span]
        labels += words if words and moves and all(moves) else [cue for cue, _ in run]
    if form == "vtt":
        labels = [label._replace(text=html.unescape(label.text)) for label in labels]
    _check_not_rolling(labels)
    return labels


def _cues(file: Path, form: str) -> Iterator[Label]:
    """Parse each block apart, since pysubs2 would add a faulty one to the previous cue's text."""
    import pysubs2

    for row, block in _blocks(read_text(file)):
        if form == "vtt" and "-->" not in block and _VTT_ASIDE.match(block):
            continue
        # pysubs2 drops a last line of digits as the next cue's number, so append one to drop.
        text = f"{_VTT_WORD_TIME.sub('', block)}\n\n0\n"
        cues = pysubs2.SSAFile.from_string(text, form, keep_html_tags=True)
        if len(cues) != max(block.count("-->"), 1):
            raise LipdriftError(f"row {row}: this is no cue of a start, `-->` and an end")
        for cue in cues:
            lines = cue.text.replace(r"\N", "\n")
            yield Label(lines, cue.start / 1000, cue.end / 1000, f"row {row}")


def _blocks(text: str) -> list[tuple[int, str]]:
    """The runs of lines between blank ones, each with the number of its first."""
    check_limit(text.count("\n"), 4 * MAX_ROWS, "rows", "split the file")
    blocks: list[tuple[int, list[str]]] = []
    parted = True  # whether an empty line came since the last block
    for blank, group in itertools.groupby(
        enumerate(text.split("\n"), 1), key=lambda line: not line[1].strip()
    ):
        numbers, lines = zip(*group, strict=True)
        if blank:
            parted = "" in lines
            continue
        # A cue's text may hold a line of spaces, and converters leave an empty one at its start.
        last = blocks[-1][1] if blocks else []
        more = last and (not parted or "-->" in last[-1]) and not _VTT_ASIDE.match(lines[0])
        if more and not any("-->" in line for line in lines):
            last += map(str.strip, lines)
        else:
            blocks.append((numbers[0], [line.strip() for line in lines]))
    return [(number, "\n".join(lines)) for number, lines in blocks]


def _highlighted(pieces: list[str]) -> slice | None:
    """Where in a cue's text a part stands between two tags. `pieces` are texts and tags in turn."""
    texts, tags = pieces[::2], pieces[1::2]
    for place, (before, after) in enumerate(itertools.pairwise(tags), 1):
        enclosed = _CLOSING.match(after) and not _CLOSING.match(before)
        if enclosed and texts[place].strip() not in ("", "".join(texts).strip()):
            start = sum(map(len, texts[:place]))
            return slice(start, start + len(texts[place]))
    return None


def _check_not_rolling(labels: list[Label]) -> None:
    """Refuse captions that show a text again while it grows, scrolls or is marked word by word."""
    repeats = []
    for one, following in itertools.pairwise(labels):
        texts = one.text, one.text.rpartition("\n")[2], following.text
        before, last_line, words = (word_key(re.sub("[*_]", "", text)) for text in texts)
        if words == before:  # a phrase may be said twice in a row, but that takes time
            repeated = " " in words and abs(following.start - one.start) < _SHORTEST_REPEAT
        else:
            touching = following.start - one.end < SHORTEST_PAUSE
            repeated = touching and f"{words} ".startswith(f"{last_line} ")
        if repeated:
            repeats.append(following)
    if len(repeats) > 1 and 2 * len(repeats) >= len(labels):
        raise LipdriftError(
            f"{repeats[0].place}: the cues repeat the text before them, so their times are not "
            "those of their words: save subtitles in which each word or phrase stands once"
        )
