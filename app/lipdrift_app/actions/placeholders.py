"""Placeholders such as `{sentence}`, through which words reach an action as data."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import unquote

from pydantic import AfterValidator, JsonValue

from lipdrift.errors import LipdriftError
from lipdrift_app.actions.commands import Command

# Braces around anything but a name are text, so JSON needs no escapes. `{{name}}` gives `{name}`.
_PLACEHOLDER = re.compile(r"\{(?P<doubled>\{)?(?P<name>(?:env:)?\w+)\}(?(doubled)\})")
_SPOKEN = re.compile(r"sentence|spoken|word|confidence|[1-9][0-9]{0,3}")
_SHORTEST_MATCH = 4  # characters of a secret: fewer are often in a text by chance


def _names(template: str) -> list[str]:
    return [found["name"] for found in _PLACEHOLDER.finditer(template) if not found["doubled"]]


def holds_words(template: str) -> bool:
    """Whether filling the template puts anything that was said in it."""
    return any(map(_SPOKEN.fullmatch, _names(template)))


def without_secrets(text: str, templates: str) -> str:
    """Hide, in another program's text, the value of each `{env:NAME}` in `templates`.

    A program may quote, escape or shorten a value. So every word of the text that holds a part of
    one is hidden too.
    """
    names = (name for name in _names(templates) if name.startswith("env:"))
    secrets = {name: os.environ.get(name[4:], "") for name in names}

    def hide(word: re.Match[str]) -> str:
        for name, secret in secrets.items():
            if _reveals(word[0], secret) or _reveals(unquote(word[0]), secret):
                return f"{{{name}}}"
        return word[0]

    return re.sub(r"\S+", hide, text)


def _reveals(word: str, secret: str) -> bool:
    for part in secret.split():  # this finds a short secret, or one of marks alone
        if re.search(rf"(?<![^\W_]){re.escape(part)}(?![^\W_])", word):
            return True
    unescaped = (re.sub(r"[\W_]", "", text).casefold() for text in (word, secret))
    return _overlap(word, secret) or _overlap(*unescaped)


def _overlap(word: str, secret: str) -> bool:
    starts = range(len(word) - _SHORTEST_MATCH + 1)
    return any(word[start : start + _SHORTEST_MATCH] in secret for start in starts)


def _check(template: str) -> str:
    for name in _names(template):
        if name.startswith("env:"):
            if name[4:] not in os.environ:
                raise LipdriftError(f"the environment variable {name[4:]} is not set")
        elif not _SPOKEN.fullmatch(name):
            raise LipdriftError(
                f"{{{name}}} is none of {{sentence}}, {{spoken}}, {{word}}, {{1}}, {{confidence}} "
                f"and {{env:NAME}}; for the braces themselves write {{{{{name}}}}}"
            )
    return template


def _map_strings(value: JsonValue, change: Callable[[str], JsonValue]) -> JsonValue:
    """A JSON value with each of its strings changed."""
    if isinstance(value, dict):
        return {key: _map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_map_strings(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


Template = Annotated[str, AfterValidator(_check)]
JsonTemplate = Annotated[JsonValue, AfterValidator(lambda value: _map_strings(value, _check))]


@dataclass(frozen=True)
class Substitution:
    """Fills templates in one pass, so a word that looks like a placeholder stays a word.

    Attributes:
        command: What was said. None leaves its placeholders as they are.
        secrets: Fill `{env:NAME}` too. Text that is to be shown leaves it.
    """

    command: Command | None = None
    secrets: bool = False

    def text(self, template: str, escape: Callable[[str], str] = str) -> str:
        """The template, with the words passed through `escape`."""

        def fill(found: re.Match[str]) -> str:
            name = found["name"]
            if found["doubled"]:
                return f"{{{name}}}"
            if name.startswith("env:"):
                return os.environ[name[4:]] if self.secrets else found[0]
            return escape(_spoken(self.command, name)) if self.command else found[0]

        return _PLACEHOLDER.sub(fill, template)

    def json(self, template: JsonValue) -> JsonValue:
        """The same for each string in a JSON value. `"{confidence}"` alone becomes a number."""

        def fill(text: str) -> JsonValue:
            number = self.command and text == "{confidence}"
            return float(self.text(text)) if number else self.text(text)

        return _map_strings(template, fill)


def _spoken(command: Command, name: str) -> str:
    words = command.words
    if not name.isdigit():
        return {
            "sentence": command.text,
            "spoken": command.spoken,
            "word": words[-1],
            "confidence": f"{command.confidence:.4f}",
        }[name]
    if int(name) > len(words):
        raise LipdriftError(f"the sentence has no word {name}; a taught phrase counts as one")
    return words[int(name) - 1]
