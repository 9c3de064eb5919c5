"""Placeholders such as `{sentence}`, through which words reach an action as data."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator, JsonValue

from lipdrift.errors import LipdriftError
from lipdrift.sentences import Sentence

# Braces around anything but a name are text, so JSON needs no escapes. `{{name}}` gives `{name}`.
_PLACEHOLDER = re.compile(r"\{(?P<doubled>\{)?(?P<name>(?:env:)?\w+)\}(?(doubled)\})")
_SPOKEN = re.compile(r"sentence|word|confidence|[1-9][0-9]{0,3}")


def _names(template: str) -> list[str]:
    return [found["name"] for found in _PLACEHOLDER.finditer(template) if not found["doubled"]]


def holds_words(template: str) -> bool:
    """Whether filling the template puts anything that was said in it."""
    return any(map(_SPOKEN.fullmatch, _names(template)))


def _check(template: str) -> str:
    for name in _names(template):
        if name.startswith("env:"):
            if name[4:] not in os.environ:
                raise LipdriftError(f"the environment variable {name[4:]} is not set")
        elif not _SPOKEN.fullmatch(name):
            raise LipdriftError(
                f"{{{name}}} is none of {{sentence}}, {{word}}, {{1}}, {{2}}, {{confidence}} and "
                f"{{env:NAME}}; for the braces themselves write {{{{{name}}}}}"
            )
    return template


def _within(value: JsonValue, change: Callable[[str], JsonValue]) -> JsonValue:
    """A JSON value with each of its strings changed."""
    if isinstance(value, dict):
        return {key: _within(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_within(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


Template = Annotated[str, AfterValidator(_check)]
JsonTemplate = Annotated[JsonValue, AfterValidator(lambda value: _within(value, _check))]


@dataclass(frozen=True)
class Substitution:
    """Fills templates in one pass, so a word that looks like a placeholder stays a word.

    Attributes:
        sentence: What was said. None leaves its placeholders as they are.
        secrets: Fill `{env:NAME}` too. Text that is to be shown leaves it.
    """

    sentence: Sentence | None = None
    secrets: bool = False

    def text(self, template: str, escape: Callable[[str], str] = str) -> str:
        """The template, with the words passed through `escape`."""

        def fill(found: re.Match[str]) -> str:
            name = found["name"]
            if found["doubled"]:
                return f"{{{name}}}"
            if name.startswith("env:"):
                return os.environ[name[4:]] if self.secrets else found[0]
            return escape(_spoken(self.sentence, name)) if self.sentence else found[0]

        return _PLACEHOLDER.sub(fill, template)

    def json(self, template: JsonValue) -> JsonValue:
        """The same for each string in a JSON value. `"{confidence}"` alone becomes a number."""

        def fill(text: str) -> JsonValue:
            number = self.sentence and text == "{confidence}"
            return float(self.text(text)) if number else self.text(text)

        return _within(template, fill)


def _spoken(sentence: Sentence, name: str) -> str:
    words = sentence.words
    if not name.isdigit():
        confidence = f"{sentence.confidence:.4f}"
        return {"sentence": sentence.text, "word": words[-1], "confidence": confidence}[name]
    if int(name) > len(words):
        raise LipdriftError(f"the sentence has no word {name}; a taught phrase counts as one")
    return words[int(name) - 1]
