"""`lipdrift align`: find when each word of a known text was said."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from lipdrift.errors import LipdriftError
from lipdrift.language.words import Vocabulary
from lipdrift_app.options.bank_choice import chosen_bank
from lipdrift_app.options.groups import GROUP
from lipdrift_app.options.listening import BankOption
from lipdrift_app.options.reading import ReadingFlags
from lipdrift_app.output.results import OutputFlags
from lipdrift_app.output.terminal import warn


def align(
    video: Annotated[Path, typer.Argument(help="A video, a frame folder or a matrix.")],
    text: Annotated[list[str], typer.Argument(metavar="TEXT", help="The words said, in order.")],
    bank: BankOption = None,
    *,
    reading: Annotated[ReadingFlags, GROUP],
    printing: Annotated[OutputFlags, GROUP],
) -> None:
    """Give the start and end of each word that you know was said."""
    import lipdrift
    from lipdrift.diagnosis import diagnose

    loaded = chosen_bank(bank)
    words = split_text(" ".join(text), loaded.words)
    output = printing.open([str(video)])
    recording = reading.read(video, loaded)
    for hint in diagnose(recording, loaded.kind, loaded.rate):
        warn(f"{video}: {hint.message}")
    for result in lipdrift.align(loaded, recording, words):
        output.result(str(video), result)
    output.end(str(video), float(recording.times[-1]))
    output.close()


def split_text(text: str, words: Sequence[str]) -> list[str]:
    """A text as a bank's words and phrases, the longest first."""
    taught = Vocabulary(words)
    # Punctuation that stands alone is skipped, unless the bank has it as a word.
    tokens = [token for token in text.split() if any(map(str.isalnum, token)) or taught.find(token)]
    if not tokens:
        raise LipdriftError("the text holds no words")
    longest = max(len(word.split()) for word in words)
    # For each place that can be reached from the start, the last word and where that began.
    reached: dict[int, tuple[str, int]] = {0: ("", 0)}
    for start in range(len(tokens)):
        for end in range(start + 1, min(start + longest, len(tokens)) + 1):
            if start in reached and (word := taught.find(" ".join(tokens[start:end]))):
                reached.setdefault(end, (word, start))
    if (place := max(reached)) < len(tokens):
        raise LipdriftError(f"{taught.lacks(tokens[place])}; --bank names another bank")
    found = []
    while place:
        word, place = reached[place]
        found.append(word)
    return found[::-1]
