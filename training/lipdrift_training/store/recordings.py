"""Turning recordings into the takes to add: of one word, of a list, or of labelled spans."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from lipdrift.errors import LipdriftError
from lipdrift.inputs.sources import naming
from lipdrift.inputs.tables import read_text
from lipdrift.language.words import word_key
from lipdrift.measurements import Measurements
from lipdrift.speaking import cut_takes
from lipdrift.teaching import KeptTake, NewTake, Teaching, limits
from lipdrift.teaching.checks import check_spoken, check_take, check_word
from lipdrift_training.datasets.loading import span_fault
from lipdrift_training.datasets.rows import Row
from lipdrift_training.datasets.splitting import spoken_takes
from lipdrift_training.store.review import distance, movement
from lipdrift_training.store.state import digest
from lipdrift_training.takes import Take

_UNLIKE = 0.5  # two takes of one phrase are nearer than this 19 times in 20, in `names`


def takes_of_word(recording: Measurements, count: int | None = None) -> list[NewTake]:
    """A take for each time that a word is said, of which there must be `count` if that is given.

    A series of the user's own features may pause anywhere, so it is split only if told a count.
    """
    if count is None:
        found = spoken_takes(Row("", "", Path()), Take("", recording))
        parts = [take.recording for take in found]
    else:
        parts = cut_takes(recording, count) if count > 1 else [recording]
    takes = [check_take(NewTake(part)) for part in parts]
    if count is None and len(takes) == 2 and distance(*map(movement, takes)) > _UNLIKE:
        raise LipdriftError(
            "it holds two movements that look unlike each other: record it again with no long "
            "pause inside the phrase. On the command line, --takes 1 or --takes 2 also settles it"
        )
    return takes


def takes_of_list(recording: Measurements, phrases: Sequence[str]) -> list[tuple[str, NewTake]]:
    """Each phrase of a list that is said in order, and its take."""
    takes = (check_take(NewTake(part)) for part in cut_takes(recording, len(phrases)))
    return list(zip(phrases, takes, strict=True))


def takes_of_rows(recording: Measurements, rows: Sequence[Row]) -> list[tuple[str, NewTake]]:
    """Each label's word and take, with as much rest around it as the other labels leave."""
    for row in rows:
        if fault := span_fault(row, recording):
            raise LipdriftError(f"{row.word!r:.80} ({row.place}): {fault}")
    found = [
        take
        for row in rows
        for take in spoken_takes(row, Take(row.word, recording, row.start, row.end, row.context))
    ]
    starts = np.array([take.start or 0.0 for take in found])
    ends = np.array([np.inf if take.end is None else take.end for take in found])
    takes = []
    for take, start, end in zip(found, starts, ends, strict=True):
        first, last = start, end
        if take.context:
            first = ends[ends <= start].max(initial=start - limits.LEAD_IN)
            last = starts[starts >= end].min(initial=end + limits.LEAD_OUT)
        try:
            cut = check_take(NewTake(take.recording.between(first, last), take.start, take.end))
        except LipdriftError as error:
            raise LipdriftError(f"{take.word!r:.80} at {start:g} s: {error}") from error
        takes.append((take.word, cut))
    return takes


def find_copies(
    teaching: Teaching, labelled: Sequence[tuple[str, NewTake]]
) -> list[KeptTake | None]:
    """For each new take, the identical one that the store holds, if there is one.

    Reading every take would be slow. It reads those of the same words, which a command that is run
    twice would repeat, and those of the last change, which may have been given the wrong word.
    """
    contents, held = teaching.read(), {}
    keys = {word_key(word) for word, _ in labelled}
    latest = [take for take in contents.takes if contents.undo and take.id in contents.undo.takes]
    for take in (*latest, *(take for take in contents.takes if word_key(take.word) in keys)):
        with suppress(LipdriftError):  # a take whose file is damaged may be taught again
            held[_fingerprint(teaching.read_take(take.id), take.start, take.end)] = take
    return [held.get(_fingerprint(*take)) for _, take in labelled]


def read_phrases(file: Path) -> list[tuple[str, str]]:
    """The phrase on each line of a list, and the spoken text that may follow `=`."""
    phrases = []
    with naming(file):
        for number, line in enumerate(read_text(file).splitlines(), 1):
            phrase, _, spoken = line.partition("=")
            try:
                if line.strip():
                    phrases.append((check_word(phrase), check_spoken(spoken)))
            except LipdriftError as error:
                raise LipdriftError(f"line {number}: {error}") from error
        if not phrases:
            raise LipdriftError("the list is empty: write a phrase on each line")
    return phrases


def _fingerprint(recording: Measurements, *span: float | None) -> tuple[object, ...]:
    return digest(recording.values[recording.seen].tobytes()), *span
