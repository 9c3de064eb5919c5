"""The commands that change or delete what has been taught."""

import json
from contextlib import suppress
from typing import Annotated

import typer

from lipdrift.errors import LipdriftError
from lipdrift_app.commands.words.location import Where, Word
from lipdrift_app.commands.words.printing import print_change, review_takes
from lipdrift_app.options.data import JsonOption
from lipdrift_app.output.terminal import show, warn

TakeId = Annotated[str, typer.Argument(metavar="TAKE", help="Its id, as `list --takes` shows it.")]
Yes = Annotated[bool, typer.Option("--yes", help="Confirm it. It cannot be undone.")]


def remove(
    where: Where,
    word: Annotated[str | None, typer.Argument(metavar="[WORD]", help="Quote a phrase.")] = None,
    take: Annotated[str | None, typer.Option(help="Remove this take.", metavar="TAKE")] = None,
    as_json: JsonOption = False,
) -> None:
    """Put a word with its takes, or one take, in the bin."""
    if (word is None) == (take is None):
        raise LipdriftError("name either a word or a --take")
    with where.opened() as teaching:
        change = teaching.remove_word(word or "") if take is None else teaching.remove_take(take)
        print_change(teaching, change, as_json, must_train=False)


def rename(
    where: Where,
    word: Word,
    text: Annotated[str, typer.Argument(metavar="NEW", help="Its new text.")],
    drop_takes: Annotated[
        bool, typer.Option("--drop-takes", help="It will be mouthed differently: bin its takes.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Give a word another text."""
    with where.opened() as teaching:
        print_change(teaching, teaching.rename_word(word, text, drop_takes=drop_takes), as_json)


def correct(where: Where, take: TakeId, word: Word, as_json: JsonOption = False) -> None:
    """Move a take to the word that it really holds."""
    with where.opened() as teaching:
        change = teaching.correct_take(take, word)
        print_change(teaching, change, as_json, advise=lambda: review_takes(teaching, [take]))


def restore(where: Where, take: TakeId, as_json: JsonOption = False) -> None:
    """Bring a take back from the bin."""
    with where.opened() as teaching:
        print_change(teaching, teaching.restore_take(take), as_json)


def undo(where: Where, as_json: JsonOption = False) -> None:
    """Take back the last change, wherever it was made."""
    with where.opened() as teaching:
        print_change(teaching, teaching.undo(), as_json, "Undone")


def redo(where: Where, as_json: JsonOption = False) -> None:
    """Make again the change that was last undone."""
    with where.opened() as teaching:
        print_change(teaching, teaching.redo(), as_json, "Redone")


def apply(
    where: Where,
    yes: Annotated[bool, typer.Option("--yes", help="Make the changes.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Show what your edits to words.csv would change. With --yes, change it."""
    if where.is_remote:
        raise LipdriftError("words.csv is in a folder: run this on the server, with --home")
    store = where.store()
    edits = store.pending_edits()
    if not as_json:
        show("\n".join(edits) or "words.csv has no edits.")
    if yes and store.edited_file.exists():
        print_change(store, store.apply_edits(), as_json)
    elif as_json:
        show(json.dumps({"edits": edits}))
    elif edits:
        show(f"\nAdd --yes to make these changes. To drop them, delete {store.edited_file}.")


def empty_bin(where: Where, yes: Yes = False, as_json: JsonOption = False) -> None:
    """Delete the bin's takes for good. Earlier changes can then not be undone."""
    _confirm(yes, f"the bin and the history of {where}")
    with where.opened() as teaching:
        print_change(teaching, teaching.empty_bin(), as_json, must_train=False)


def erase(where: Where, yes: Yes = False, as_json: JsonOption = False) -> None:
    """Delete the words, takes, settings, diary, history and bank for good."""
    _confirm(yes, f"everything in {where}")
    with where.opened() as teaching:
        with suppress(LipdriftError):  # a store that is too damaged to read is erased all the same
            if not teaching.read().created:
                warn(f"nothing has been taught in {where}: check that you meant that place")
        left = teaching.erase()
    if as_json:
        show(json.dumps({"erased": True, "left": left}))
    elif left:
        heading = f"Erased {where}. These files are not the store's and stay, so look for copies:"
        show("\n  ".join([heading, *left]))
    else:
        show(f"Nothing is left in {where}.")


def _confirm(yes: bool, what: str) -> None:
    if not yes:
        raise LipdriftError(f"this deletes {what} for good: add --yes to go on")
