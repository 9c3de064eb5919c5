"""The operations of teaching."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Protocol

import platformdirs

from lipdrift.measurements import Measurements
from lipdrift.teaching.values import (
    Change,
    Contents,
    DiaryEntry,
    NewTake,
    Origin,
    Report,
    TakeReview,
    WordReview,
)

BANK_FILE = "personal.bank"
"""The name of the bank in a store's folder."""
FOLDER_FILE = "folder.json"
"""The file that makes a folder a store. No two stores have the same content in it."""
ERASING_FILE = ".erasing"
"""What that file is renamed to when an erase begins. Whoever finds it finishes the erase."""


def default_home() -> Path:
    """The folder of the account's own store: `LIPDRIFT_HOME`, or the system's place for data."""
    return Path(os.environ.get("LIPDRIFT_HOME") or platformdirs.user_data_path("lipdrift"))


class Teaching(Protocol):
    """One person's words and takes.

    Calls block, and any number of threads and processes may make them at once. A change is on disk
    when its call returns. One that is refused raises `LipdriftError` and alters nothing. One that
    repeats an earlier `request_id` alters nothing either, and returns what the first returned.
    One that would alter nothing gets no entry in the history, and has the number 0.

    When to train is the same everywhere. Call `train` when somebody waits for the bank, and
    otherwise whenever `read().due` is true. Only `train`, `read_bank` and `review_take` wait for a
    training.
    """

    def read(self) -> Contents:
        """What is held now."""

    def read_take(self, take: str) -> Measurements:
        """The measurements of a take, which may be in the bin."""

    def add_words(
        self, words: Sequence[str], *, spoken: Mapping[str, str] | None = None, request_id: str = ""
    ) -> Change:
        """Add words that are yet to be recorded, with any spoken text. One must be new."""

    def rename_word(
        self, word: str, text: str, *, drop_takes: bool = False, request_id: str = ""
    ) -> Change:
        """Give a word another text. Its takes, spoken text and settings follow it.

        If it is to be mouthed differently too, `drop_takes` puts its takes in the bin.
        """

    def remove_word(self, word: str, *, request_id: str = "") -> Change:
        """Remove a word and its spoken text, and put its takes in the bin."""

    def set_spoken(self, word: str, text: str, *, request_id: str = "") -> Change:
        """Choose what is said aloud for a word of any bank. Empty text means the word itself."""

    def configure(self, changes: Mapping[str, object], *, request_id: str = "") -> Change:
        """Change the named fields of `Settings`. Switching the diary off deletes it for good."""

    def add_takes(
        self,
        word: str | Sequence[str],
        takes: Sequence[NewTake],
        origin: Origin = "prompt",
        *,
        new_sitting: bool = False,
        request_id: str = "",
    ) -> Change:
        """Add takes of a word, which may be new, or of `_background`. Or give each its word.

        To correct a result, add its frames under what was said, with the origin `correction`.
        """

    def correct_take(self, take: str, word: str, *, request_id: str = "") -> Change:
        """Move a take to the word that it really holds, which may be new, or to `_background`."""

    def remove_take(self, take: str, *, request_id: str = "") -> Change:
        """Put a take in the bin. Its word stays."""

    def restore_take(self, take: str, *, request_id: str = "") -> Change:
        """Bring a take back from the bin, and its word and spoken text if they have gone."""

    def undo(self, number: int | None = None, *, request_id: str = "") -> Change:
        """Take back the last change, and return it. Given a `number`, take back no other."""

    def redo(self, number: int | None = None, *, request_id: str = "") -> Change:
        """Make again the change that was last undone, and return it."""

    def empty_bin(self, *, request_id: str = "") -> Change:
        """Delete the bin's takes for good. Nothing from before can then be undone or redone."""

    def erase(self) -> tuple[str, ...]:
        """Delete all that the store holds, for good. Return the other files left in its folder."""

    def train(self) -> Report | None:
        """Train the bank if it is stale, and return its report: None if no word has a take."""

    def read_bank(self) -> bytes:
        """The content of the bank's file, which is trained first if it is stale."""

    def review_word(self, word: str) -> WordReview:
        """Say whether a word is too short, or looks like another. One take of each is enough."""

    def review_take(self, take: str) -> TakeReview:
        """Play a take to the bank, which is trained first if it is stale."""

    def write_diary(self, entry: DiaryEntry, attempt: NewTake | None = None) -> None:
        """Add to the diary, if it is switched on. `diary.DiaryWriter` does so for a stream."""

    def read_diary(self) -> tuple[DiaryEntry, ...]:
        """The diary, from the oldest entry on."""

    def read_attempt(self, entry: str) -> NewTake:
        """The attempt of a diary entry, to draw or to pass to `add_takes`."""

    def export_to(self, file: IO[bytes]) -> None:
        """Write all that the store holds as one archive."""

    def import_from(self, file: IO[bytes], *, replace: bool = False) -> None:
        """Become what an archive holds. A store that holds anything refuses, unless `replace`."""
