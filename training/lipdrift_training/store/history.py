"""`history.jsonl`: a line of JSON for each change, undo and redo, and its replay.

A line is appended and flushed to the disk before its change is acknowledged. A line that a kill cut
short was never acknowledged, so it is skipped and then overwritten.
"""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import astuple, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from lipdrift.errors import LipdriftError
from lipdrift.files.atomic import write_atomically
from lipdrift.teaching import Change
from lipdrift.teaching.errors import StorageError
from lipdrift_training.store.state import State, now

MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
_ANSWERS_KEPT = 1000  # far more requests than a client has in flight
_OPENING = re.compile(rb'(\xef\xbb\xbf)?\{"number": \d+, "time": "')  # an editor may add a BOM


class Reversal(NamedTuple):
    """A change, and the patch that takes it back or makes it again."""

    change: Change
    patch: State


class AnsweredRequest(NamedTuple):
    """A digest of what a request asked, and what it was told."""

    asked: str
    change: Change


@dataclass
class HistoryReplay:
    """The result of replaying the entries so far.

    Attributes:
        done: The changes that can be undone, the last one last.
        undone: Those that can be redone, the next one last.
        answers: By request id.
        last: The last entry.
    """

    state: State = field(default_factory=State)
    done: list[Reversal] = field(default_factory=list)
    undone: list[Reversal] = field(default_factory=list)
    answers: dict[str, AnsweredRequest] = field(default_factory=dict)
    last: dict[str, Any] = field(default_factory=lambda: {"number": 0})

    def follow(self, entry: dict[str, Any]) -> Change:
        """Replay one entry, and return the change that it makes or takes back."""
        if entry["kind"] in ("undo", "redo"):
            undoing = entry["kind"] == "undo"
            source, target = (self.done, self.undone) if undoing else (self.undone, self.done)
            change, patch = source.pop()
            target.append(Reversal(change, self.state.apply(patch)))
        else:
            patch = State.from_json(entry.get("set", {}))
            takes = tuple(patch.takes) if entry["kind"] == "change" else ()
            change = Change(int(entry["number"]), str(entry["description"]), takes)
            if entry["kind"] == "change":
                self.done.append(Reversal(change, self.state.apply(patch)))
            elif entry["kind"] == "start":
                self.state, self.done = patch, []
            elif entry["kind"] == "empty":
                self.state, self.done = self.state.without_bin(), []
            else:
                raise ValueError(entry["kind"])
            self.undone = []
            for take in patch.takes.values():
                self.state.text_of(take)  # fails if the line that added its word is gone
        for request, (asked, number, description, ids) in entry.get("answers", {}).items():
            self.answers[request] = AnsweredRequest(asked, Change(number, description, tuple(ids)))
        if "request" in entry:
            self.answers[entry["request"]] = AnsweredRequest(entry["asked"], change)
        self.last = entry
        return change

    def answer_to(self, request: dict[str, str]) -> Change | None:
        """The answer that a request was given, if it has come before."""
        earlier = self.answers.get(request.get("request", ""))
        if earlier and earlier.asked != request["asked"]:
            raise LipdriftError(
                f"the request id {request['request']!r} was used to {earlier.change.description}: "
                "give each request its own"
            )
        return earlier.change if earlier else None

    def summary(self) -> dict[str, Any]:
        """One entry that leads to the same state, and remembers the latest requests."""
        recent = list(self.answers.items())[-_ANSWERS_KEPT:]
        return {
            **{name: self.last[name] for name in ("number", "time", "description")},
            "kind": "start",
            "set": self.state.to_json(),
            "answers": {key: (asked, *astuple(change)) for key, (asked, change) in recent},
        }


class History:
    """The file, and its replay as of the last `load`. The caller holds the folder's lock."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.replay = HistoryReplay()
        self.content = b""  # the part of the file that has been replayed

    def is_ours(self) -> bool:
        """Whether the file is there, and begins as a store's does. This needs no lock."""
        try:
            return bool(_OPENING.match(self.path.read_bytes()))
        except FileNotFoundError:
            return False

    def load(self) -> None:
        """Catch up with the file, whoever wrote it."""
        content = self.path.read_bytes() if self.path.exists() else b""
        if not content.startswith(self.content):
            self.replay, self.content = HistoryReplay(), b""
        end = len(self.content)
        for line in content[end:].splitlines(keepends=True):
            try:
                if line.strip():
                    self.replay.follow(json.loads(line))
            except MALFORMED as error:
                if isinstance(error, ValueError) and not line.endswith((b"\n", b"\r")):
                    break
                self.replay, self.content = HistoryReplay(), b""
                number = content.count(b"\n", 0, end) + 1
                raise StorageError(
                    f"line {number} of {self.path} is damaged: put back a copy of the file, or "
                    "delete that line and those after it, and run `lipdrift words apply`"
                ) from error
            end += len(line)
        self.content = content[:end]

    def next_entry(self, kind: str, **fields: Any) -> dict[str, Any]:
        """An entry with the next number and the present time."""
        return {"number": self.replay.last["number"] + 1, "time": now(), "kind": kind, **fields}

    def append(self, entry: dict[str, Any]) -> Change:
        """Add an entry, or leave the file as it was."""
        line = (b"" if self.content[-1:] in (b"", b"\n") else b"\n") + _encode(entry)
        try:
            with open(self.path, "ab", opener=partial(os.open, mode=0o600)) as file:
                file.truncate(len(self.content))
                file.write(line)
                file.flush()
                os.fsync(file.fileno())
        except OSError:
            with suppress(FileNotFoundError):
                os.truncate(self.path, len(self.content))
            raise
        self.content += line
        return self.replay.follow(entry)

    def rewrite(self, entries: Iterable[dict[str, Any]]) -> None:
        """Replace every entry, in one step."""
        write_atomically(self.path, b"".join(map(_encode, entries)), private=True)
        self.load()


def _encode(entry: dict[str, Any]) -> bytes:
    return f"{json.dumps(entry, ensure_ascii=False)}\n".encode()
