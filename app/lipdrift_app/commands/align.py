"""`lipdrift align`: find when each word of a known text was said."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from lipdrift.errors import LipdriftError
from lipdrift.words import spell
from lipdrift_app.data import FpsOption, MouthOnlyOption
from lipdrift_app.listening import BankOption, local_bank
from lipdrift_app.output import OutputFlags
from lipdrift_app.terminal import warn


def align(
    video: Annotated[Path, typer.Argument(help="A video, a frame folder or a matrix.")],
    text: Annotated[list[str], typer.Argument(metavar="TEXT", help="The words said, in order.")],
    bank: BankOption = None,
    mouth_only: MouthOnlyOption = False,
    fps: FpsOption = 30.0,
    *,
    printing: OutputFlags,
) -> None:
    """Give the start and end of each word that you know was said."""
    import lipdrift
    from lipdrift.diagnosis import diagnose

    loaded = lipdrift.load_bank(bank)
    words = split_text(" ".join(text), loaded.words)
    output = printing.open([str(video)])
    recording = local_bank(loaded).read(video, mouth_only=mouth_only, fps=fps)
    for hint in diagnose(recording, loaded.kind, loaded.rate):
        warn(f"{video}: {hint.message}")
    for result in lipdrift.align(loaded, recording, words):
        output.result(str(video), result)
    output.end(str(video), float(recording.times[-1]))
    output.close()


def split_text(text: str, words: Sequence[str]) -> list[str]:
    """A text as a bank's words and phrases, the longest first.

    Capitals and the punctuation around words count only where the bank tells words apart by them.
    """
    known = {_plain(word): word for word in words} | {word: word for word in words}
    tokens = [token for token in spell(text).split() if _plain(token) or token in known]
    if not tokens:
        raise LipdriftError("the text holds no words")
    longest = max(len(word.split()) for word in words)
    # For each place that can be reached from the start, the last word and where that began.
    reached: dict[int, tuple[str, int]] = {0: ("", 0)}
    for start in range(len(tokens)):
        for end in range(start + 1, min(start + longest, len(tokens)) + 1):
            phrase = " ".join(tokens[start:end])
            if start in reached and (word := known.get(phrase) or known.get(_plain(phrase))):
                reached.setdefault(end, (word, start))
    if (place := max(reached)) < len(tokens):
        raise LipdriftError(
            f"the bank has no word {tokens[place][:100]!r}; name one that has it with --bank"
        )
    found = []
    while place:
        word, place = reached[place]
        found.append(word)
    return found[::-1]


def _plain(text: str) -> str:
    marks = "".join(sign for sign in text if unicodedata.category(sign).startswith("P"))
    return spell(" ".join(token.strip(marks) for token in text.casefold().split()))
