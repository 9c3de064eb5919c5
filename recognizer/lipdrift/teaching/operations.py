"""The operations of teaching, and the files by which other programs recognise a store.

A change to the words is written in three places: a method here, the function of the same name in
`lipdrift_training.store.plans`, and an RPC whose request has the method's arguments as its fields.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any, get_args

import platformdirs

from lipdrift.errors import LipdriftError
from lipdrift.language.words import spell
from lipdrift.measurements import Measurements
from lipdrift.teaching.checks import check_settings, check_take
from lipdrift.teaching.values import (
    Change,
    Contents,
    DiaryEntry,
    NewTake,
    Origin,
    Report,
    TakeBatch,
    TakeReview,
    WordReview,
)

BANK_FILE = "personal.bank"
"""The name of the bank in a store's folder."""
FOLDER_FILE = "folder.json"
"""The file that makes a folder a store. No two stores have the same content in it."""
ERASING_FILE = ".erasing"
"""An erase first renames that file to this. The next program that finds it finishes the erase."""


def default_home() -> Path:
    """The folder of the account's own store: `LIPDRIFT_HOME`, or the system's place for data."""
    return Path(os.environ.get("LIPDRIFT_HOME") or platformdirs.user_data_path("lipdrift"))


class Teaching(ABC):
    """One person's words and takes.

    Calls block, and any number of threads and processes may make them at once. A change is on disk
    when its call returns. A refused change raises `LipdriftError` and alters nothing. A change that
    repeats an earlier `request_id` alters nothing either, and returns what the first returned.
    A change with no effect gets no entry in the history, and has the number 0.

    Call `train` when somebody waits for the bank, and otherwise whenever `read().due` is true.
    Only `train`, `read_bank` and `review_take` wait for a training.
    """

    def add_words(
        self, words: Sequence[str], *, spoken: Mapping[str, str] | None = None, request_id: str = ""
    ) -> Change:
        """Add words that are yet to be recorded, with any spoken text. One must be new."""
        if isinstance(words, str) or not words:
            raise LipdriftError("give a list of one or more words")
        return self._change("add_words", request_id, words=list(words), spoken=dict(spoken or {}))

    def rename_word(
        self, word: str, text: str, *, drop_takes: bool = False, request_id: str = ""
    ) -> Change:
        """Give a word another text. Its takes, spoken text and settings follow it.

        If it is to be mouthed differently too, `drop_takes` puts its takes in the bin.
        """
        return self._change("rename_word", request_id, word=word, text=text, drop_takes=drop_takes)

    def remove_word(self, word: str, *, request_id: str = "") -> Change:
        """Remove a word and its spoken text, and put its takes in the bin."""
        return self._change("remove_word", request_id, word=word)

    def set_spoken(self, word: str, text: str, *, request_id: str = "") -> Change:
        """Choose what is said aloud for a word of any bank. Empty text means the word itself."""
        return self._change("set_spoken", request_id, word=word, text=text)

    def configure(self, changes: Mapping[str, object], *, request_id: str = "") -> Change:
        """Change the named fields of `Settings`. Switching the diary off deletes it for good."""
        return self._change("configure", request_id, changes=check_settings(changes))

    def add_takes(
        self,
        word: str | Sequence[str],
        takes: Sequence[NewTake],
        origin: Origin = "prompt",
        *,
        new_sitting: bool = False,
        spoken: Mapping[str, str] | None = None,
        request_id: str = "",
    ) -> Change:
        """Add takes of a word or of `_background`. `word` may also list a word for each take.

        A new word is added too, with its text from `spoken`. To correct a result, add its frames
        under what was said, with the origin `correction`.
        """
        if not takes or origin not in get_args(Origin):
            raise LipdriftError(f"give one or more takes, and an origin among {get_args(Origin)}")
        words = [word] * len(takes) if isinstance(word, str) else word
        if len(words) != len(takes):
            raise LipdriftError(f"give one word, or one for each of the {len(takes)} takes")
        labels, checked = list(map(spell, words)), list(map(check_take, takes))
        texts = {spell(label): spell(text) for label, text in (spoken or {}).items()}
        return self._add_takes(TakeBatch(labels, checked, origin, new_sitting, texts), request_id)

    def correct_take(self, take: str, word: str, *, request_id: str = "") -> Change:
        """Move a take to the word that it really holds, which may be new, or to `_background`."""
        return self._change("correct_take", request_id, take=take, word=word)

    def remove_take(self, take: str, *, request_id: str = "") -> Change:
        """Put a take in the bin. Its word stays."""
        return self._change("remove_take", request_id, take=take)

    def restore_take(self, take: str, *, request_id: str = "") -> Change:
        """Bring a take back from the bin, and its word and spoken text if they have gone."""
        return self._change("restore_take", request_id, take=take)

    def undo(self, number: int | None = None, *, request_id: str = "") -> Change:
        """Take back the last change, and return it. Given a `number`, take back no other."""
        return self._change("undo", request_id, number=number)

    def redo(self, number: int | None = None, *, request_id: str = "") -> Change:
        """Make again the change that was last undone, and return it."""
        return self._change("redo", request_id, number=number)

    @abstractmethod
    def empty_bin(self, *, request_id: str = "") -> Change:
        """Delete the bin's takes for good. Nothing from before can then be undone or redone."""

    @abstractmethod
    def erase(self) -> tuple[str, ...]:
        """Delete all that the store holds, for good. Return the other files left in its folder."""

    @abstractmethod
    def read(self) -> Contents:
        """What the store holds now."""

    @abstractmethod
    def read_take(self, take: str) -> Measurements:
        """The measurements of a take, which may be in the bin."""

    @abstractmethod
    def train(self) -> Report | None:
        """Train the bank if it is stale, and return its report: None if no word has a take."""

    @abstractmethod
    def read_bank(self) -> bytes:
        """The content of the bank's file, which is trained first if it is stale."""

    @abstractmethod
    def review_word(self, word: str) -> WordReview:
        """Say whether a word is too short, or looks like another. One take of each is enough."""

    @abstractmethod
    def review_take(self, take: str) -> TakeReview:
        """Play a take to the bank, which is trained first if it is stale."""

    @abstractmethod
    def write_diary(self, entry: DiaryEntry, attempt: NewTake | None = None) -> None:
        """Add to the diary, if it is switched on. `diary.DiaryWriter` does so for a stream."""

    @abstractmethod
    def read_diary(self) -> tuple[DiaryEntry, ...]:
        """The diary, from the oldest entry on."""

    @abstractmethod
    def read_attempt(self, entry: str) -> NewTake:
        """The attempt of a diary entry, to draw or to pass to `add_takes`."""

    @abstractmethod
    def export_to(self, file: IO[bytes]) -> None:
        """Write all that the store holds as one archive."""

    @abstractmethod
    def import_from(self, file: IO[bytes], *, replace: bool = False) -> None:
        """Load an archive. A store that holds anything refuses, unless `replace` is given."""

    @abstractmethod
    def _change(self, operation: str, request_id: str, **arguments: Any) -> Change:
        """Carry out the method that `operation` names."""

    @abstractmethod
    def _add_takes(self, batch: TakeBatch, request_id: str) -> Change:
        """Carry out `add_takes`, whose arguments have been checked."""
