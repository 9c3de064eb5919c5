"""`history.jsonl`: a line of JSON for each change, undo and redo, and its replay.

A line is appended and flushed to the disk before its change is acknowledged. One that a kill cut
short was never acknowledged, so it is passed over and then overwritten.
"""

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from lipdrift.atomic import write_atomically
from lipdrift.teaching import Change
from lipdrift.teaching.errors import StorageError
from lipdrift_training.store.state import State

_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
_OPENING = re.compile(rb'(\xef\xbb\xbf)?\{"number": \d+, "time": "')  # an editor may add the mark


class Step(NamedTuple):
    """A change, and the patch that takes it back or makes it again."""

    change: Change
    patch: State


class Answer(NamedTuple):
    """A digest of what a request asked, and what it was told."""

    asked: str
    change: Change


@dataclass
class Replay:
    """Where the entries so far have led.

    Attributes:
        done: The changes that can be undone, the last one last.
        undone: Those that can be redone, the next one last.
        answers: By request id.
        last: The last entry.
    """

    state: State = field(default_factory=State)
    done: list[Step] = field(default_factory=list)
    undone: list[Step] = field(default_factory=list)
    answers: dict[str, Answer] = field(default_factory=dict)
    last: dict[str, Any] = field(default_factory=lambda: {"number": 0})

    def follow(self, entry: dict[str, Any]) -> Change:
        """Go on by one entry, and return the change that it makes or takes back."""
        if entry["kind"] in ("undo", "redo"):
            undoing = entry["kind"] == "undo"
            source, target = (self.done, self.undone) if undoing else (self.undone, self.done)
            change, patch = source.pop()
            target.append(Step(change, self.state.apply(patch)))
        else:
            patch = State.from_json(entry["set"])
            takes = tuple(patch.takes) if entry["kind"] == "change" else ()
            change = Change(int(entry["number"]), str(entry["description"]), takes)
            if entry["kind"] == "change":
                self.done.append(Step(change, self.state.apply(patch)))
            elif entry["kind"] == "start":
                self.state, self.done = patch, []
            else:
                raise ValueError(entry["kind"])
            self.undone = []
            for take in patch.takes.values():
                self.state.text_of(take)  # fails if the line that added its word is gone
        for request, (asked, number, description, ids) in entry.get("answers", {}).items():
            self.answers[request] = Answer(asked, Change(number, description, tuple(ids)))
        if "request" in entry:
            self.answers[entry["request"]] = Answer(entry["asked"], change)
        self.last = entry
        return change


class History:
    """The file, and its replay as of the last `load`. The caller holds the folder's lock."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.replay = Replay()
        self._content = b""  # the part of the file that has been replayed

    @property
    def size(self) -> int:
        """The bytes of its entries."""
        return len(self._content)

    def is_ours(self) -> bool:
        """Whether the file is there, and begins as a store's does. This needs no lock."""
        try:
            return bool(_OPENING.match(self.path.read_bytes()))
        except FileNotFoundError:
            return False

    def load(self) -> None:
        """Catch up with the file, whoever wrote it."""
        content = self.path.read_bytes() if self.path.exists() else b""
        if not content.startswith(self._content):
            self.replay, self._content = Replay(), b""
        end = len(self._content)
        for line in content[end:].splitlines(keepends=True):
            try:
                if line.strip():
                    self.replay.follow(json.loads(line))
            except _MALFORMED as error:
                if isinstance(error, ValueError) and not line.endswith((b"\n", b"\r")):
                    break
                self.replay, self._content = Replay(), b""
                number = content.count(b"\n", 0, end) + 1
                raise StorageError(
                    f"line {number} of {self.path} is damaged: put back a copy of the file, or "
                    "delete that line and those after it. The takes in words.csv are kept"
                ) from error
            end += len(line)
        self._content = content[:end]

    def append(self, entry: dict[str, Any]) -> None:
        """Add an entry to the file. `accept` or `retract` follows."""
        with self.path.open("ab") as file:
            file.truncate(self.size)
            file.write(self._line(entry))
            file.flush()
            os.fsync(file.fileno())

    def accept(self, entry: dict[str, Any]) -> Change:
        """Replay the entry that was just appended."""
        self._content += self._line(entry)
        return self.replay.follow(entry)

    def retract(self) -> None:
        """Cut off whatever was appended and not accepted."""
        if self.path.exists():
            os.truncate(self.path, self.size)

    def restart(self, entry: dict[str, Any]) -> Change:
        """Replace every entry by one that holds a whole state."""
        content = _encode(entry)
        write_atomically(self.path, content)
        self.replay, self._content = Replay(), content
        return self.replay.follow(entry)

    def _line(self, entry: dict[str, Any]) -> bytes:
        return (b"" if self._content[-1:] in (b"", b"\n") else b"\n") + _encode(entry)


def _encode(entry: dict[str, Any]) -> bytes:
    return f"{json.dumps(entry, ensure_ascii=False)}\n".encode()
