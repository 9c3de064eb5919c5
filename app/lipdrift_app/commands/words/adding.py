"""The commands that add words and takes."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lipdrift.errors import LipdriftError
from lipdrift.language.words import BACKGROUND, Vocabulary, first_of, word_key
from lipdrift_app.commands.words.location import Where
from lipdrift_app.commands.words.printing import print_change, review_takes
from lipdrift_app.options.data import JsonOption
from lipdrift_app.options.groups import GROUP
from lipdrift_app.options.ignored import warn_ignored
from lipdrift_app.options.reading import ReadingFlags
from lipdrift_app.output.terminal import counted, notify, progress_bar, show, warn

if TYPE_CHECKING:
    from lipdrift.measurements import Measurements
    from lipdrift.teaching import NewTake, Origin, Teaching


@dataclass(frozen=True)
class RecordingFlags(ReadingFlags):
    """The option group that says what recordings hold."""

    new_sitting: Annotated[
        bool, typer.Option("--new-sitting", help="They were recorded on another occasion.")
    ] = False

    def measure(self, files: Sequence[Path], teaching: "Teaching") -> list["Measurements"]:
        """Measure files. A table gets the columns and rate of the person's other takes."""
        from lipdrift.inputs import read_measurements
        from lipdrift.teaching import limits

        columns, rate = _like_the_others(teaching)
        keywords = self.keywords()
        keywords["columns"] = keywords["columns"] or columns
        recordings: list[Measurements] = []
        with progress_bar("Measuring") as progress:
            for file in files:
                progress(len(recordings), len(files))
                recording = read_measurements(
                    file,
                    **keywords,
                    warn=partial(_warn_about, file),
                    cache=False,  # so that an erase leaves nothing behind
                    max_seconds=limits.RECORDING_SECONDS,
                )
                recordings.append(recording.timed_at(rate))
        if files:
            self.warn_unused(
                first_of(list(map(str, files))), dict(zip(recordings, files, strict=True))
            )
        return recordings


Recordings = Annotated[RecordingFlags, GROUP]


def starter() -> None:
    """Print a list of everyday care phrases, to edit and give to `teach --phrases`."""
    from lipdrift.teaching.coaching import STARTER_PHRASES

    for phrase, spoken in STARTER_PHRASES.items():
        show(f"{phrase} = {spoken}" if spoken else phrase)


def add(
    where: Where,
    word: Annotated[
        str, typer.Argument(metavar="WORD", help="Or _background, for rest and other talk.")
    ],
    flags: Recordings,
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE]...", help="Each holds the word once or more, with pauses."),
    ] = None,
    count: Annotated[
        int | None,
        typer.Option("--takes", min=1, help="How many takes each file holds. Default: find out."),
    ] = None,
    attempt: Annotated[
        str | None, typer.Option(metavar="ID", help="Teach this missed attempt from the diary.")
    ] = None,
    correction: Annotated[
        bool, typer.Option("--correction", help="The files were misheard: check them afterwards.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Add a word, or takes of one."""
    from lipdrift.inputs.sources import naming
    from lipdrift.teaching.checks import check_word

    if Path(word).suffix and os.path.isfile(word):  # noqa: PTH113 (a word need be no valid path)
        raise LipdriftError(f"{word} is a file: give the word first, and then its files")
    if word != BACKGROUND:
        check_word(word)
    elif not (files or attempt):
        raise LipdriftError("name the files that hold rest or other talk")
    with where.opened() as teaching:
        if not (files or attempt):
            print_change(teaching, teaching.add_words([word]), as_json)
            return
        from lipdrift_training.store.recordings import takes_of_word

        takes = [teaching.read_attempt(attempt)] if attempt else []
        for file, recording in zip(files or (), flags.measure(files or (), teaching), strict=True):
            with naming(file):
                found = takes_of_word(recording, 1 if word == BACKGROUND else count)
            if word != BACKGROUND:
                _comment_on(file, recording, len(found))
            takes += found
        origin: Origin = "talk" if word == BACKGROUND else "prompt"
        origin = "correction" if correction or attempt else origin
        _add(teaching, [(word, take) for take in takes], origin, flags.new_sitting, as_json)


def teach(
    where: Where,
    flags: Recordings,
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[RECORDING]...",
            help="Each holds all of --phrases in order, or has subtitles of the same name.",
        ),
    ] = None,
    phrases: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A phrase on each line, as `starter` prints them."),
    ] = None,
    tier: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The tier of words, in label files that have several."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Teach many phrases from one recording. With only --phrases, add them for a lesson."""
    from lipdrift.inputs.sources import naming
    from lipdrift_training.datasets import read_dataset
    from lipdrift_training.store.recordings import read_phrases, takes_of_list, takes_of_rows

    if not (files or phrases):
        raise LipdriftError("name a recording, a list of --phrases, or both")
    if phrases:
        warn_ignored("--phrases takes the place of label files", tier=tier)
    listed = read_phrases(phrases) if phrases else []
    in_order = [phrase for phrase, _ in listed]
    spoken = {phrase: text for phrase, text in listed if text}
    data = () if phrases else files or ()
    rows = [row for file in data for row in read_dataset(file, tier=tier, warn=warn)]
    with where.opened() as teaching:
        _warn_of_other_texts(teaching, spoken)
        if not files:
            print_change(teaching, teaching.add_words(in_order, spoken=spoken), as_json)
            return
        if not phrases:
            files = list(dict.fromkeys(row.source for row in rows if isinstance(row.source, Path)))
        labelled: list[tuple[str, NewTake]] = []
        for file, recording in zip(files, flags.measure(files, teaching), strict=True):
            own = [row for row in rows if row.source == file]
            with naming(file):
                found = takes_of_rows(recording, own) if own else takes_of_list(recording, in_order)
            _comment_on(file, recording, len(found))
            labelled += found
        _add(teaching, labelled, "prompt", flags.new_sitting, as_json, spoken)


def _like_the_others(teaching: "Teaching") -> tuple[tuple[str, ...], float]:
    """The columns and the frame rate of the person's takes."""
    from lipdrift.measurements import DEFAULT_FPS

    for take in teaching.read().takes:
        with suppress(LipdriftError):
            if len(other := teaching.read_take(take.id)) > 1:
                return other.columns, (len(other) - 1) / float(other.times[-1])
    return (), DEFAULT_FPS


def _comment_on(file: Path, recording: "Measurements", count: int) -> None:
    from lipdrift.diagnosis import diagnose

    if count > 1:
        notify(f"{file}: found {count} takes.")
    for hint in diagnose(recording, recording.kind):
        _warn_about(file, hint.message)


def _warn_about(file: Path, warning: str) -> None:
    warn(f"{file}: {warning}")


def _warn_of_other_texts(teaching: "Teaching", spoken: Mapping[str, str]) -> None:
    """A list gives spoken text only to new words, so that it never replaces a later choice."""
    contents = teaching.read()
    known = Vocabulary(word.text for word in contents.words)
    for phrase, text in spoken.items():
        if (word := known.find(phrase)) and (says := contents.spoken.get(word, word)) != text:
            warn(f"“{word}” still says “{says}”: change that with `lipdrift words say`")


def _add(
    teaching: "Teaching",
    labelled: Sequence[tuple[str, "NewTake"]],
    origin: "Origin",
    new_sitting: bool,
    as_json: bool,
    spoken: Mapping[str, str] | None = None,
) -> None:
    """Add takes as one change. Then review the corrections, or each word that had no take.

    A take that its word has already is left out, as its copy would flatter the accuracy.
    """
    from lipdrift.teaching.values import NO_CHANGE
    from lipdrift_training.store.recordings import find_copies

    taught = Vocabulary([BACKGROUND, *(word.text for word in teaching.read().words if word.takes)])
    new, repeated = [], []
    for (word, take), copy in zip(labelled, find_copies(teaching, labelled), strict=True):
        if copy and word_key(copy.word) == word_key(word):
            repeated.append(copy.id)
            continue
        new.append((word, take))
        if copy:
            warn(
                f"the same recording is a take of “{copy.word}”: "
                f"if that was a mistake, run `lipdrift words remove --take {copy.id}`"
            )
    if repeated:
        notify(f"Left out {counted(len(repeated), 'take')} that you taught before.")
    words, takes = [word for word, _ in new], [take for _, take in new]
    change = NO_CHANGE
    if new:
        change = teaching.add_takes(words, takes, origin, new_sitting=new_sitting, spoken=spoken)

    def advise() -> list[str]:
        if origin == "correction":
            return review_takes(teaching, (*repeated, *change.takes))
        untaught = (word for word in dict.fromkeys(words) if not taught.find(word))
        return [teaching.review_word(word).advice for word in untaught]

    print_change(teaching, change, as_json, advise=advise)
