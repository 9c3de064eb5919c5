"""The actions file, in TOML."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from lipdrift.errors import LipdriftError
from lipdrift.grammar import parse_grammar
from lipdrift_app.actions.effects import Program, Publication, Request, Table
from lipdrift_app.actions.placeholders import Substitution
from lipdrift_app.text_files import read_text

ANY_WORD = "*"
_LONGEST_TIMEOUT = 86_400  # a day: sockets and locks refuse a wait of centuries

Probability = Annotated[float, Field(ge=0, le=1)]


class Action(Table):
    """One `[[action]]`. Times are in seconds.

    Attributes:
        say: A pattern as in a grammar, or `ANY_WORD`.
        threshold: The least confidence of the sentence.
        cooldown: For how long after it acts it does not act again.
        confirm: A pattern that must be said next, within `confirm_within`. True asks for the
            same sentence again.
        timeout: When to give the effect up.
    """

    say: Annotated[str, Field(min_length=1)]
    http: Request | None = None
    mqtt: Publication | None = None
    run: Program | None = None
    threshold: Probability = 0.0
    cooldown: Annotated[float, Field(ge=0)] = 0.0
    confirm: Annotated[str, Field(min_length=1)] | bool = False
    confirm_within: Annotated[float, Field(gt=0)] = 10.0
    timeout: Annotated[float, Field(gt=0, le=_LONGEST_TIMEOUT)] = 10.0

    @model_validator(mode="after")
    def _sound(self) -> Self:
        if [self.http, self.mqtt, self.run].count(None) != 2:
            raise LipdriftError("give one of http, mqtt and run; several actions may share a say")
        if self.say == ANY_WORD and self.confirm:
            raise LipdriftError("an action for every word cannot be confirmed")
        return self

    @property
    def effect(self) -> Request | Publication | Program:
        """What it does."""
        return next(effect for effect in (self.http, self.mqtt, self.run) if effect)

    @property
    def description(self) -> str:
        """The effect in a line that is safe to show."""
        return self.effect.describe(Substitution())


class Actions(Table):
    """A whole file.

    Attributes:
        thresholds: The least confidence with which each of these words counts.
    """

    actions: Annotated[list[Action], Field(alias="action", min_length=1)]
    thresholds: dict[str, Probability] = Field(default_factory=dict)

    def has_sentences(self, words: Sequence[str]) -> bool:
        """Whether a pattern takes several of a bank's words in a row."""
        patterns = (action.say for action in self.actions if action.say != ANY_WORD)
        return any(parse_grammar(pattern, words).arcs[:, 0].any() for pattern in patterns)


def read_actions(path: Path) -> Actions:
    """Read and check an actions file. Its patterns are checked when a bank is known."""
    try:
        content = tomllib.loads(read_text(path, "the actions file"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise LipdriftError(f"{path} is not valid TOML: {error}") from None
    if isinstance(content.get("action"), list) and isinstance(content.get("defaults"), dict):
        defaults = content.pop("defaults")
        _check_defaults(path, defaults)
        content["action"] = [_with_defaults(action, defaults) for action in content["action"]]
    try:
        return Actions.model_validate(content)
    except ValidationError as error:
        # A misspelt key is also a missing one, and its spelling is the better clue.
        first = min(error.errors(), key=lambda mistake: mistake["type"] != "extra_forbidden")
        raise LipdriftError(f"{path}: {_explain(first)}") from None


def _check_defaults(path: Path, defaults: dict[str, Any]) -> None:
    """Defaults may lack what an action needs, but a mistake in them is theirs."""
    try:
        Action.model_validate(defaults)
    except ValidationError as error:
        for mistake in error.errors():
            if mistake["type"] != "missing" and mistake["loc"]:
                raise LipdriftError(f"{path}: defaults, {_explain(mistake)}") from None


def _with_defaults(given: Any, defaults: Any) -> Any:
    """Tables are merged. A default for an effect does not give that effect to other actions."""
    if not (isinstance(given, dict) and isinstance(defaults, dict)):
        return given
    kept = {key: value for key, value in defaults.items() if key not in ("http", "mqtt")}
    return kept | {key: _with_defaults(value, defaults.get(key)) for key, value in given.items()}


def _explain(mistake: ErrorDetails) -> str:
    match mistake["loc"]:
        case ("action",):
            return "it needs at least one table headed [[action]], with double brackets"
        case ("action", int(index), *keys):
            where = [f"action {index + 1}"]
        case keys:
            where = []
    keys = ["confirm"] if "confirm" in keys[:1] else keys  # pydantic adds which of its types failed
    where += [".".join(key for key in keys if isinstance(key, str))] if keys else []
    reasons = {
        "extra_forbidden": "there is no such key; docs/actions.md lists them",
        "missing": "it is missing",
        "model_type": "it must be a table, such as { key = value }",
        "string_too_short": "it is empty",
        "list_type": 'it must be a list, such as ["program", "argument"]',
    }
    plain = mistake["msg"].removeprefix("Value error, ").replace("Input should", "it must")
    return f"{', '.join(where)}: {reasons.get(mistake['type'], plain)}"
