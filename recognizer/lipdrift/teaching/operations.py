"""The operations of teaching."""

from collections.abc import Sequence
from typing import Protocol

from lipdrift.measurements import Measurements
from lipdrift.teaching.values import Change, Contents, NewTake, Origin, Report

BANK_FILE = "personal.bank"
"""The name of the bank in a store's folder."""
FOLDER_FILE = "folder.json"
"""The file that makes a folder a store. No two stores have the same content in it."""


class Teaching(Protocol):
    """One person's words and takes.

    Calls block, and any number of threads and processes may make them at once. A change is on disk
    when its call returns. One that is refused raises `LipdriftError` and alters nothing. One that
    repeats an earlier `request_id` alters nothing either, and returns what the first returned.
    One that would alter nothing gets no entry in the history, and has the number 0.
    """

    def read(self) -> Contents:
        """What is held now."""

    def read_take(self, take: str) -> Measurements:
        """The measurements of a take, which may be in the bin."""

    def add_words(self, words: Sequence[str], *, request_id: str = "") -> Change:
        """Add words that are yet to be recorded. At least one must be new."""

    def rename_word(self, word: str, text: str, *, request_id: str = "") -> Change:
        """Give a word another text. Its takes and its spoken text follow it."""

    def remove_word(self, word: str, *, request_id: str = "") -> Change:
        """Remove a word and its spoken text, and put its takes in the bin."""

    def set_spoken(self, word: str, text: str, *, request_id: str = "") -> Change:
        """Choose what is said aloud for a word of any bank. Empty text means the word itself."""

    def add_takes(
        self,
        word: str,
        takes: Sequence[NewTake],
        origin: Origin = "prompt",
        *,
        new_sitting: bool = False,
        request_id: str = "",
    ) -> Change:
        """Add takes of a word, which may be new, or of `_background`.

        To correct a result, add its frames under what was said, with the origin `correction`.
        """

    def correct_take(self, take: str, word: str, *, request_id: str = "") -> Change:
        """Move a take to the word that it really holds, which may be new, or to `_background`."""

    def remove_take(self, take: str, *, request_id: str = "") -> Change:
        """Put a take in the bin. Its word stays."""

    def restore_take(self, take: str, *, request_id: str = "") -> Change:
        """Bring a take back from the bin, and its word if that has gone."""

    def undo(self, number: int | None = None, *, request_id: str = "") -> Change:
        """Take back the last change, and return it. Given a `number`, take back no other."""

    def redo(self, number: int | None = None, *, request_id: str = "") -> Change:
        """Make again the change that was last undone, and return it."""

    def empty_bin(self, *, request_id: str = "") -> Change:
        """Delete the bin's takes for good. Nothing from before can then be undone or redone."""

    def erase(self) -> None:
        """Delete the words, takes, history and bank for good."""

    def train(self) -> Report | None:
        """Train the bank if it is stale, and return its report: None if no word has a take."""

    def read_bank(self) -> bytes:
        """The content of the bank's file, which is trained first if it is stale."""
