"""The personal folder: takes, their manifest, and the bank that was trained on them.

Every file is replaced in one step, and a take is written before the row that names it and removed
after it, so the folder is whole wherever the program stops. Nothing is cached: the disk is the
only state. `docs/teaching.md` describes the format.
"""

import unicodedata
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from lipdrift.errors import LipdriftError
from lipdrift.inputs import read_measurements, save_measurements
from lipdrift.words import BACKGROUND, spell
from lipdrift_app.live import limits
from lipdrift_app.live.contents import (
    COLUMNS,
    Contents,
    Notes,
    Origin,
    Row,
    read_notes,
    read_rows,
    write_notes,
    write_rows,
)
from lipdrift_training.takes import Take


class TakeFolder:
    """One person's takes. The folder is made when there is first something to keep."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.bank = root / "personal.bank"
        self._manifest = root / "words.csv"
        self._notes = root / "folder.json"
        self._takes = root / "takes"
        if root.is_file():
            raise LipdriftError(f"{root} is a file; name a folder with --home")
        if not self._notes.exists():
            for path in (self.bank, self._manifest, self._takes):
                if path.exists():
                    raise LipdriftError(
                        f"{path} was not made by lipdrift live; name another folder with --home"
                    )
        self.read()

    def read(self) -> Contents:
        """What the folder holds now."""
        return Contents(read_rows(self._manifest), read_notes(self._notes))

    def read_take(self, path: str) -> Take:
        """The take whose row has this `path`."""
        for row in read_rows(self._manifest):
            if row["path"] == path:
                start, end = (float(row[edge]) if row[edge] else None for edge in ("start", "end"))
                return Take(row["word"], read_measurements(self.root / path), start, end)
        raise LipdriftError("that take has been deleted")

    def plan(self, texts: Iterable[str]) -> None:
        """Add words that are yet to be recorded."""
        with self._editing() as contents:
            contents.notes.planned += [_checked(text) for text in texts]

    def add_take(self, take: Take, origin: Origin, *, new_sitting: bool = False) -> str:
        """Keep a take, and return its `path`."""
        word = take.word if take.word == BACKGROUND else _checked(take.word)
        path = f"takes/{uuid.uuid4().hex}.take"
        with self._editing() as contents:
            sittings = [int(row["sitting"]) for row in contents.rows if row["sitting"].isdecimal()]
            sitting = max(sittings, default=0) + (new_sitting or contents.sitting_is_over())
            start, end = ("" if edge is None else f"{edge:.4f}" for edge in (take.start, take.end))
            now = datetime.now(UTC).isoformat(timespec="seconds")
            cells = (path, word, start, end, str(sitting), origin, now)
            contents.rows.append(dict(zip(COLUMNS, cells, strict=True)))
            self._create()
            save_measurements(self.root / path, take.recording)
        return path

    def discard_take(self, path: str) -> None:
        """Drop one take. Its word stays."""
        with self._editing() as contents:
            contents.notes.planned += contents.taught
            contents.rows = [row for row in contents.rows if row["path"] != path]

    def rename(self, word: str, text: str) -> None:
        """Give a word, and all its takes, another name."""
        name = _checked(text)
        with self._editing() as contents:
            if name != word and name in contents.words:
                raise LipdriftError(f"“{name}” is already one of your words")
            notes = contents.notes
            notes.planned = [name if other == word else other for other in notes.planned]
            if word in notes.spoken:
                notes.spoken[name] = notes.spoken[word]
            for row in contents.rows:
                if row["word"] == word:
                    row["word"] = name

    def delete(self, word: str) -> None:
        """Drop a word and its takes."""
        with self._editing() as contents:
            contents.notes.planned = [other for other in contents.notes.planned if other != word]
            contents.rows = [row for row in contents.rows if row["word"] != word]

    def set_spoken(self, word: str, text: str) -> None:
        """Choose what is said aloud for a word. Empty text means the word itself."""
        if len(text) > limits.SPOKEN_CHARACTERS:
            raise LipdriftError(f"spoken text is limited to {limits.SPOKEN_CHARACTERS} characters")
        with self._editing() as contents:
            contents.notes.spoken.pop(word, None)
            if spell(text):
                contents.notes.spoken[word] = spell(text)

    def note_training(self, rows: list[Row], report: dict[str, Any] | None) -> None:
        """Record that the bank now stands for `rows`."""
        with self._editing() as contents:
            notes = contents.notes
            if rows != notes.learned:
                notes.undone = rows == notes.before and not notes.undone
                notes.before, notes.learned = notes.learned, rows
            notes.report = report

    def undo(self) -> None:
        """Return to the takes of the training before last. Newer takes, still unlearned, stay."""
        with self._editing() as contents:
            notes = contents.notes
            if not notes.before:
                raise LipdriftError("there is no earlier training to return to")
            known = {row["path"] for row in notes.learned + notes.before}
            contents.rows = notes.before + [r for r in contents.rows if r["path"] not in known]

    def erase(self) -> None:
        """Delete every take, the bank and the notes, and nothing that the user put there."""
        partial = [*self.root.glob(".*.partial"), *self._takes.glob(".*.partial")]
        for path in (self._manifest, self.bank, *self._takes.glob("*.take"), *partial):
            path.unlink(missing_ok=True)
        if self._takes.is_dir() and any(self._takes.iterdir()):
            write_notes(self._notes, Notes())
            return
        if self._takes.is_dir():
            self._takes.rmdir()
        self._notes.unlink(missing_ok=True)

    @contextmanager
    def _editing(self) -> Iterator[Contents]:
        """Read, let the caller change what was read, and write it back."""
        contents = self.read()
        paths = contents.paths
        yield contents
        contents.notes.planned = sorted(set(contents.notes.planned) - contents.taught)
        if len(contents.words) > limits.WORDS:
            raise LipdriftError(f"the page teaches at most {limits.WORDS} words; delete one first")
        self._create()
        write_rows(self._manifest, contents.rows)
        write_notes(self._notes, contents.notes)
        for path in paths - contents.paths:
            # A row added by hand may name any file, which is not ours to delete.
            if (self.root / path).parent == self._takes:
                (self.root / path).unlink(missing_ok=True)

    def _create(self) -> None:
        if not self._notes.exists():
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_notes(self._notes, Notes())
        self._takes.mkdir(exist_ok=True)


def _checked(text: str) -> str:
    """The spelling of a word that may be taught."""
    word = spell(text)
    if not word:
        raise LipdriftError("a word cannot be empty")
    if len(word) > limits.WORD_CHARACTERS:
        raise LipdriftError(f"a word is limited to {limits.WORD_CHARACTERS} characters")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in word):
        raise LipdriftError("a word cannot hold control codes")
    if word == BACKGROUND:
        raise LipdriftError(f"{BACKGROUND} is the label of rest and talk; choose another word")
    return word
