"""The actions file, in TOML."""

import tomllib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from lipdrift.errors import LipdriftError
from lipdrift.language.grammar import parse_grammar
from lipdrift_app.actions.effects import Effect, FileSection, HttpRequest, MqttMessage, Program
from lipdrift_app.options.text_files import read_text

ANY_WORD = "*"
_LONGEST_WAIT = 86_400  # a day: sockets and locks refuse a wait of centuries
_KEYS_FOR_WORDS = "always_on", "threshold", "confirm", "confirm_within"  # and not for events

Probability = Annotated[float, Field(ge=0, le=1)]
Wait = Annotated[float, Field(ge=0, le=_LONGEST_WAIT)]
EventName = Literal[
    "face_lost", "face_back", "camera_lost", "camera_back", "server_lost", "server_back"
]


class EffectChoice(FileSection):
    """A table that names one effect."""

    http: HttpRequest | None = None
    mqtt: MqttMessage | None = None
    run: Program | None = None

    @model_validator(mode="after")
    def _one_effect(self) -> Self:
        if [self.http, self.mqtt, self.run].count(None) != 2:
            raise LipdriftError("give one of http, mqtt and run; several actions may share a say")
        return self

    @property
    def effect(self) -> Effect:
        """What it does."""
        return next(effect for effect in (self.http, self.mqtt, self.run) if effect)


class Action(EffectChoice):
    """One `[[action]]`, whose keys docs/actions.md describes. Times are in seconds."""

    say: Annotated[str, Field(min_length=1)] | None = None
    when: EventName | None = None
    after: Annotated[Wait, Field(ge=1)] = 30.0  # longer than a camera takes to restart
    always_on: bool = False
    threshold: Probability = 0.0
    cooldown: Annotated[float, Field(ge=0)] = 0.0
    confirm: Annotated[str, Field(min_length=1)] | bool = False
    confirm_within: Annotated[float, Field(gt=0)] = 10.0
    timeout: Annotated[Wait, Field(gt=0)] = 10.0
    # A result takes about 1 s, a closing pause 1.5 s, and a slow action before it 1 s.
    max_age: Annotated[Wait, Field(gt=0)] = 5.0
    retry_for: Wait = 0.0
    fallback: EffectChoice | None = None

    @property
    def lifetime(self) -> float:
        """The age beyond which a command is dropped."""
        return max(self.max_age, self.retry_for)

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if (self.say is None) == (self.when is None):
            raise LipdriftError("give either say, for words, or when, for an event")
        if self.say == ANY_WORD and (self.confirm or self.always_on):
            raise LipdriftError("an action for every word cannot be confirmed, or always on")
        return self


class Actions(FileSection):
    """A whole file.

    Attributes:
        thresholds: The least confidence with which each of these words acts.
    """

    actions: Annotated[list[Action], Field(alias="action", min_length=1)]
    thresholds: dict[str, Probability] = Field(default_factory=dict)

    def has_sentences(self, words: Sequence[str]) -> bool:
        """Whether a pattern takes several of a bank's words in a row."""
        patterns = (action.say for action in self.actions if action.say and action.say != ANY_WORD)
        return any(parse_grammar(pattern, words).arcs[:, 0].any() for pattern in patterns)

    def reports_loss(self, subject: str) -> bool:
        """Whether an action follows the loss of the face, the camera or the server."""
        return any(action.when == f"{subject}_lost" for action in self.actions)

    def always_on(self, words: Sequence[str]) -> tuple[str, ...]:
        """Those of a bank's words that the always-on actions need, also to be confirmed."""
        needed: set[int] = set()
        for action in self.actions:
            for pattern in (action.say, action.confirm):
                if action.always_on and isinstance(pattern, str):
                    with suppress(LipdriftError):  # `Rules` names the faults of a pattern
                        needed.update(parse_grammar(pattern, words).arcs[:, 2].tolist())
        return tuple(words[index] for index in sorted(needed))


def read_actions(path: Path) -> Actions:
    """Read and check an actions file. Its patterns are checked when a bank is known."""
    try:
        content = tomllib.loads(read_text(path, "the actions file"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise LipdriftError(f"{path} is not valid TOML: {error}") from None
    tables = content.get("action")
    if isinstance(tables, list) and isinstance(content.get("defaults"), dict):
        defaults = content.pop("defaults")
        _check_defaults(path, defaults)
        content["action"] = [_with_defaults(action, defaults) for action in tables]
    try:
        file = Actions.model_validate(content)
    except ValidationError as error:
        # A misspelt key is also a missing one, and its spelling is the better clue.
        first = min(error.errors(), key=lambda mistake: mistake["type"] != "extra_forbidden")
        raise LipdriftError(f"{path}: {_explain(first)}") from None
    for number, (action, table) in enumerate(zip(file.actions, tables or (), strict=True), 1):
        kind, unsuited = ("when", _KEYS_FOR_WORDS) if action.when else ("say", ("after",))
        if key := next((key for key in unsuited if key in table), None):  # defaults may have any
            raise LipdriftError(f"{path}: action {number}, {key}: it does not go with {kind}")
    return file


def _check_defaults(path: Path, defaults: dict[str, Any]) -> None:
    """Defaults may lack what an action needs, but any other mistake in them is reported as such."""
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
