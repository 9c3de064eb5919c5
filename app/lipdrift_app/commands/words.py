"""`lipdrift words`: a person's words and takes, in the page's folder or on a server."""

import json
import os
from pathlib import Path
from typing import Annotated

import typer

from lipdrift.errors import LipdriftError
from lipdrift_app.data import FpsOption, JsonOption, MouthOnlyOption
from lipdrift_app.option_groups import with_option_groups
from lipdrift_app.teaching import Place, change_and_train, print_contents
from lipdrift_app.terminal import progress_bar, show, warn

words = typer.Typer(help="List and change the words that you have taught.")

Word = Annotated[str, typer.Argument(metavar="WORD", help="Quote a phrase.")]
TakeId = Annotated[str, typer.Argument(metavar="TAKE", help="Its id, as `list --takes` shows it.")]
Yes = Annotated[bool, typer.Option("--yes", help="Confirm it. It cannot be undone.")]


@words.command("list")
@with_option_groups
def list_words(
    place: Place,
    takes: Annotated[bool, typer.Option("--takes", help="List each take, and the bin.")] = False,
    as_json: JsonOption = False,
) -> None:
    """List the words. With --server and no --person, list the people."""
    print_contents(place, takes=takes, as_json=as_json)


@words.command()
@with_option_groups
def add(
    place: Place,
    word: Annotated[
        str, typer.Argument(metavar="WORD", help="Or _background, for rest and other talk.")
    ],
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE]...", help="Each holds the word once, with rest around it."),
    ] = None,
    new_sitting: Annotated[
        bool, typer.Option("--new-sitting", help="They were recorded on another occasion.")
    ] = False,
    mouth_only: MouthOnlyOption = False,
    fps: FpsOption = 30.0,
    as_json: JsonOption = False,
) -> None:
    """Add a word, or takes of one, and train."""
    from lipdrift.diagnosis import diagnose
    from lipdrift.inputs import read_measurements
    from lipdrift.inputs.sources import naming
    from lipdrift.teaching import NewTake, Origin, limits
    from lipdrift.teaching.checks import check_take, check_word
    from lipdrift.words import BACKGROUND

    if Path(word).suffix and os.path.isfile(word):  # noqa: PTH113 (a word need be no valid path)
        raise LipdriftError(f"{word} is a file: give the word first, and then its files")
    if word != BACKGROUND:
        check_word(word)
    elif not files:
        raise LipdriftError("name the files that hold rest or other talk")
    with place.opened() as teaching:
        if not files:
            change_and_train(teaching, lambda: teaching.add_words([word]), as_json=as_json)
            return
        teaching.read()  # so that a fault here shows before the files are measured
        takes: list[NewTake] = []
        with progress_bar("Measuring") as progress:
            for file in files:
                progress(len(takes), len(files))
                # They are not cached, so that an erase leaves nothing behind.
                recording = read_measurements(
                    file,
                    mouth_only=mouth_only,
                    fps=fps,
                    cache=False,
                    max_seconds=limits.TAKE_SECONDS,
                )
                with naming(file):
                    takes.append(check_take(NewTake(recording)))
                for hint in diagnose(recording, recording.kind) if word != BACKGROUND else ():
                    warn(f"{file}: {hint.message}")
        origin: Origin = "talk" if word == BACKGROUND else "prompt"
        change_and_train(
            teaching,
            lambda: teaching.add_takes(word, takes, origin, new_sitting=new_sitting),
            as_json=as_json,
        )


@words.command()
@with_option_groups
def remove(
    place: Place,
    word: Annotated[str | None, typer.Argument(metavar="[WORD]", help="Quote a phrase.")] = None,
    take: Annotated[str | None, typer.Option(help="Remove this take.", metavar="TAKE")] = None,
    as_json: JsonOption = False,
) -> None:
    """Put a word with its takes, or one take, in the bin, and train."""
    if (word is None) == (take is None):
        raise LipdriftError("name either a word or a --take")
    with place.opened() as teaching:
        if take is None:
            change_and_train(teaching, lambda: teaching.remove_word(word or ""), as_json=as_json)
        else:
            change_and_train(teaching, lambda: teaching.remove_take(take), as_json=as_json)


@words.command()
@with_option_groups
def rename(
    place: Place,
    word: Word,
    text: Annotated[str, typer.Argument(metavar="NEW", help="Its new text.")],
    as_json: JsonOption = False,
) -> None:
    """Give a word another text, and train."""
    with place.opened() as teaching:
        change_and_train(teaching, lambda: teaching.rename_word(word, text), as_json=as_json)


@words.command()
@with_option_groups
def correct(place: Place, take: TakeId, word: Word, as_json: JsonOption = False) -> None:
    """Move a take to the word that it really holds, and train."""
    with place.opened() as teaching:
        change_and_train(teaching, lambda: teaching.correct_take(take, word), as_json=as_json)


@words.command()
@with_option_groups
def restore(place: Place, take: TakeId, as_json: JsonOption = False) -> None:
    """Bring a take back from the bin, and train."""
    with place.opened() as teaching:
        change_and_train(teaching, lambda: teaching.restore_take(take), as_json=as_json)


@words.command()
@with_option_groups
def undo(place: Place, as_json: JsonOption = False) -> None:
    """Take back the last change, wherever it was made, and train."""
    with place.opened() as teaching:
        change_and_train(teaching, teaching.undo, "Undone", as_json=as_json)


@words.command()
@with_option_groups
def redo(place: Place, as_json: JsonOption = False) -> None:
    """Make again the change that was last undone, and train."""
    with place.opened() as teaching:
        change_and_train(teaching, teaching.redo, "Redone", as_json=as_json)


@words.command()
@with_option_groups
def empty_bin(place: Place, yes: Yes = False, as_json: JsonOption = False) -> None:
    """Delete the bin's takes for good. Earlier changes can then not be undone."""
    _confirm(yes, f"the bin and the history of {place}")
    with place.opened() as teaching:
        change_and_train(teaching, teaching.empty_bin, as_json=as_json)


@words.command()
@with_option_groups
def erase(place: Place, yes: Yes = False, as_json: JsonOption = False) -> None:
    """Delete the words, takes, history and bank for good."""
    _confirm(yes, f"everything in {place}")
    with place.opened() as teaching:
        teaching.erase()
    show(json.dumps({"erased": True}) if as_json else f"Nothing is left in {place}.")


def _confirm(yes: bool, what: str) -> None:
    if not yes:
        raise LipdriftError(f"this deletes {what} for good: add --yes to go on")
