"""A store's words, takes and settings in memory, and the patches that alter them."""

import hashlib
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Any, Self

from lipdrift.language.words import BACKGROUND, Vocabulary
from lipdrift.numeric.arrays import Seconds
from lipdrift.teaching import Contents, KeptTake, Settings, Word

SITTING_BREAK = timedelta(hours=1)  # long enough for the light or the seat to have changed
WORD_SETTINGS = ("wake", "always_on", "speak", "delete")
"""The settings that name words. A state holds each as a list of the words' ids."""


@dataclass(frozen=True)
class WordRecord:
    """A word. A removed one is remembered, since takes in the bin and settings may name it.

    Attributes:
        spoken: The spoken text that a removed word had, for when it is restored.
    """

    text: str
    removed: bool = False
    spoken: str = ""


@dataclass(frozen=True)
class TakeRecord:
    """A take, which is in the bin if it is `removed`.

    Attributes:
        path: Its file, as `words.csv` names it.
        word: The id of its word, or `_background`.
        columns: Its other cells in `words.csv`, but for the empty ones.
    """

    path: str
    word: str
    start: Seconds | None = None
    end: Seconds | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    removed: bool = False

    @property
    def sitting(self) -> int:
        """Its sitting, or 0 if that is no number."""
        cell = self.columns.get("sitting", "")
        return int(cell) if cell.isdecimal() and len(cell) < 10 else 0


@dataclass
class State:
    """Records by their keys. A patch is also a `State`, which holds only the records that it sets.

    Attributes:
        words: By id.
        takes: By id, from the oldest on.
        spoken: What to say for a word, by the word's text. Empty text means the word itself.
        columns: Whether `words.csv` has each column that is not one of the store's own.
        settings: The fields of `Settings` that have been set. None means the default.
    """

    words: dict[str, WordRecord] = field(default_factory=dict)
    takes: dict[str, TakeRecord] = field(default_factory=dict)
    spoken: dict[str, str] = field(default_factory=dict)
    columns: dict[str, bool] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def from_json(cls, tables: dict[str, Any]) -> Self:
        """The reverse of `to_json`."""
        return cls(
            {key: WordRecord(**record) for key, record in tables.get("words", {}).items()},
            {key: TakeRecord(**record) for key, record in tables.get("takes", {}).items()},
            dict(tables.get("spoken", {})),
            dict(tables.get("columns", {})),
            dict(tables.get("settings", {})),
        )

    def to_json(self) -> dict[str, Any]:
        """The tables that hold anything."""
        tables: dict[str, Any] = vars(self) | {
            "words": {key: vars(word) for key, word in self.words.items()},
            "takes": {key: vars(take) for key, take in self.takes.items()},
        }
        return {name: table for name, table in tables.items() if table}

    def apply(self, patch: "State") -> "State":
        """Apply a patch, and return the one that undoes it. An undone take stays, in the bin."""
        inverse = State(
            {k: self.words.get(k) or replace(new, removed=True) for k, new in patch.words.items()},
            {k: self.takes.get(k) or replace(new, removed=True) for k, new in patch.takes.items()},
            {word: self.spoken.get(word, "") for word in patch.spoken},
            {name: self.columns.get(name, False) for name in patch.columns},
            {name: self.settings.get(name) for name in patch.settings},
        )
        removed = {
            key: replace(word, spoken=word.spoken or self.spoken.get(word.text, ""))
            for key, word in patch.words.items()
            if word.removed
        }
        for name, table in vars(self).items():
            table.update(getattr(patch, name))
        self.words.update(removed)
        return inverse

    def patched(self, patch: "State") -> "State":
        """A copy with a patch applied."""
        return State(**{name: table | getattr(patch, name) for name, table in vars(self).items()})

    def without_bin(self) -> "State":
        """A copy that has forgotten all that was removed."""
        named = {key for name in WORD_SETTINGS for key in self.settings.get(name) or ()}
        return State(
            {key: word for key, word in self.words.items() if not word.removed or key in named},
            self.present(),
            {word: text for word, text in self.spoken.items() if text},
            {name: True for name, shown in self.columns.items() if shown},
            {name: value for name, value in self.settings.items() if value is not None},
        )

    def present(self) -> dict[str, TakeRecord]:
        """The takes that are not in the bin."""
        return {key: take for key, take in self.takes.items() if not take.removed}

    def word_ids(self) -> dict[str, str]:
        """The id of each present word, by its text."""
        return {word.text: key for key, word in self.words.items() if not word.removed}

    def find_word(self, text: str, *, removed: bool = False) -> str | None:
        """The id of the present word that a text means, or that of a `removed` one."""
        ids = {word.text: key for key, word in self.words.items() if word.removed == removed}
        return ids.get(Vocabulary(ids).find(text) or "")

    def current_settings(self) -> Settings:
        """The settings, with words named by their present texts."""
        values = {name: value for name, value in self.settings.items() if value is not None}
        for name in values.keys() & WORD_SETTINGS:
            texts = tuple(self.words[key].text for key in values[name])
            values[name] = texts if name == "always_on" else "".join(texts)
        return Settings(**values)

    def text_of(self, take: TakeRecord) -> str:
        """The label of a take."""
        return BACKGROUND if take.word == BACKGROUND else self.words[take.word].text

    def taught(self) -> set[str]:
        """The texts of the words that have a take."""
        return {self.text_of(take) for take in self.present().values()} - {BACKGROUND}

    def sitting(self, *, new: bool = False) -> int:
        """The sitting that a take would join now."""
        takes = self.present().values()
        times = [time for take in takes if (time := _time(take.columns.get("recorded", "")))]
        over = new or not times or datetime.now(UTC) - max(times) > SITTING_BREAK
        return max(max((take.sitting for take in takes), default=0) + over, 1)

    def contents(self) -> Contents:
        """The state as callers see it."""
        ids = self.word_ids()
        takes: dict[str, list[KeptTake]] = {text: [] for text in (*ids, BACKGROUND)}
        removed: list[KeptTake] = []
        for key, take in self.takes.items():
            text = self.text_of(take)
            origin, recorded = (take.columns.get(name, "") for name in ("origin", "recorded"))
            kept = KeptTake(key, text, take.start, take.end, origin, take.sitting, recorded)
            (removed if take.removed else takes[text]).append(kept)
        return Contents(
            tuple(Word(ids[text], text, tuple(takes[text])) for text in sorted(ids)),
            tuple(takes[BACKGROUND]),
            tuple(removed),
            dict(sorted(self.without_bin().spoken.items())),
            sitting=self.sitting(),
            settings=self.current_settings(),
        )


def new_id() -> str:
    """An id for a word, a take or a store."""
    return uuid.uuid4().hex


def own_path(take: str) -> str:
    """Where a store keeps the take with this id."""
    return f"takes/{take}.take"


def digest(content: bytes) -> str:
    """SHA-256, in hexadecimal."""
    return hashlib.sha256(content).hexdigest()


def now() -> str:
    """The time, in ISO 8601."""
    return datetime.now(UTC).isoformat(timespec="seconds")


def _time(cell: str) -> datetime | None:
    try:
        return datetime.fromisoformat(cell).astimezone(UTC)
    except (ValueError, OverflowError):
        return None
