"""The commands that change how a person is listened to. They apply on every device."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from lipdrift.language.words import Vocabulary
from lipdrift_app.commands.words.location import Where, Word
from lipdrift_app.commands.words.printing import describe_settings, warn_of_untaught_settings
from lipdrift_app.options.data import JsonOption
from lipdrift_app.output.terminal import show

if TYPE_CHECKING:
    from lipdrift.teaching import Contents, Teaching


def say(
    where: Where,
    word: Word,
    text: Annotated[str, typer.Argument(metavar="TEXT", help='"" for the word itself.')],
    as_json: JsonOption = False,
) -> None:
    """Choose what is said aloud for a word."""
    with where.opened() as teaching:
        contents = teaching.read()
        word = Vocabulary(contents.spoken).find(word) or _known(contents, word)
        change = teaching.set_spoken(word, text)
    show(json.dumps({"change": asdict(change)}) if as_json else f"Done: {change.description}.")


def always_on(
    where: Where,
    word: Word,
    off: Annotated[bool, typer.Option("--off", help="Take the mark away.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Mark a word, such as a call for help, that no wake phrase or grammar may silence."""
    with where.opened() as teaching:
        contents = teaching.read()
        marked = contents.settings.always_on
        word = Vocabulary(marked).find(word) or _known(contents, word)
        wanted = [other for other in marked if other != word] if off else [*marked, word]
        _configure(teaching, {"always_on": wanted}, as_json)


def change_settings(
    where: Where,
    wake: Annotated[
        str | None, typer.Option(metavar="WORD", help='The wake phrase, or "" for none.')
    ] = None,
    sentence_timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="The time allowed between parts.")
    ] = None,
    message_bar: Annotated[
        bool | None, typer.Option(help="Gather words in the page's message bar.")
    ] = None,
    speak: Annotated[
        str | None, typer.Option(metavar="WORD", help="The word that speaks the message bar.")
    ] = None,
    delete: Annotated[
        str | None, typer.Option(metavar="WORD", help="The word that deletes its last part.")
    ] = None,
    diary_days: Annotated[
        int | None, typer.Option(metavar="DAYS", help="Keep a diary this long. 0 deletes it.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Change settings, and print them all."""
    with where.opened() as teaching:
        contents = teaching.read()
        words = {"wake": wake, "speak": speak, "delete": delete}
        given = {
            **{name: word and _known(contents, word) for name, word in words.items()},
            "sentence_timeout": sentence_timeout,
            "message_bar": message_bar,
            "diary_days": diary_days,
        }
        _configure(teaching, {n: value for n, value in given.items() if value is not None}, as_json)


def _configure(teaching: "Teaching", changes: dict[str, object], as_json: bool) -> None:
    if changes:
        teaching.configure(changes)
    contents = teaching.read()
    warn_of_untaught_settings(contents)
    settings = contents.settings
    lines = (f"{name}: {value}" for name, value in describe_settings(settings).items())
    show(json.dumps(asdict(settings)) if as_json else "\n".join(lines))


def _known(contents: "Contents", word: str) -> str:
    """Refuse a misspelt word. Somebody who has no words yet may name those of any bank."""
    words = [each.text for each in contents.words]
    return Vocabulary(words).require(word, owner="the store") if words else word
