"""A command, and the reports of what became of it.

A command has one time: when it was said. Its order, its age, a cool-down and the wait for a
confirmation are all judged by that, however late it was recognised. For a live source the clock is
`time.monotonic`. Recordings have their own, on which they play end to end.
"""

import time
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

from lipdrift.events import Result
from lipdrift.language.sentences import Sentence
from lipdrift.numeric.arrays import Seconds

Status: TypeAlias = Literal[
    "done",
    "failed",
    "retrying",
    "dry_run",
    "unsure",
    "cooling",
    "stale",
    "held",
    "confirm",
    "cancelled",
    "incomplete",
]


@dataclass(frozen=True)
class TimedResult(Result):
    """A final result whose times are on the commands' clock. `Command` describes the rest."""

    id: int = 0
    spoken: str = ""
    waited: Seconds = 0.0
    live: bool = True


@dataclass(frozen=True)
class ActionReport:
    """What became of a command. A later report replaces one of the same `command` and `number`.

    Attributes:
        status: docs/actions.md lists them.
        said: The sentence, or the name of the event.
        detail: What was done, or why not. It holds no header, password or `{env:NAME}`'s value.
        command: The command's id.
        results: The ids of its words, and of those that confirmed it.
        number: Which action of the file, from 1. It is 0 where no single action is meant.
        time: When it was said, as Unix time. For a recording, when it was reported.
        answer: The last line that the program printed, or the status of a request.
        expires: The Unix time until which it waits to be confirmed.
    """

    status: Status
    said: str
    confidence: float
    detail: str
    command: int
    results: tuple[int, ...]
    number: int
    time: float
    answer: str = ""
    expires: float | None = None

    def __str__(self) -> str:
        heard = f" {self.confidence:.0%}" if self.results else ""
        return f'"{self.said}"{heard}: {self.detail}'


@dataclass(frozen=True)
class Command:
    """A sentence or an event that may act.

    Attributes:
        id: That of its last word.
        spoken: The words, each replaced by its spoken text if it has one.
        time: When its last word ended or, once it is confirmed, the confirmation did.
        results: The ids of its words, and of those that confirmed it. An event has none.
        waited: For how long after that a grammar's sentence went on. That does not age it.
        live: False if it comes from a recording, in which case it cannot grow stale.
    """

    id: int
    words: tuple[str, ...]
    spoken: str
    confidence: float
    time: Seconds
    results: tuple[int, ...] = ()
    waited: Seconds = 0.0
    live: bool = True

    @classmethod
    def of(cls, sentence: Sentence[TimedResult]) -> Self:
        """The command that a sentence gives."""
        last, ids = sentence.results[-1], tuple(result.id for result in sentence.results)
        words, spoken = tuple(sentence.words), " ".join(word.spoken for word in sentence.results)
        return cls(
            last.id, words, spoken, sentence.confidence, last.end, ids, last.waited, last.live
        )

    @property
    def text(self) -> str:
        """The words with spaces between them."""
        return " ".join(self.words)

    @property
    def age(self) -> Seconds:
        """How long ago it was said, or the grammar's sentence that holds it was finished."""
        return time.monotonic() - self.time - self.waited if self.live else 0.0

    def report(
        self,
        status: Status,
        detail: str,
        number: int = 0,
        *,
        answer: str = "",
        waits: Seconds | None = None,
    ) -> ActionReport:
        """A report on it. `waits` is how long after it was said it may be confirmed."""
        said_at = time.time() - self.age - self.waited
        expires = None if waits is None else said_at + waits
        about = self.id, self.results, number, said_at
        return ActionReport(status, self.text, self.confidence, detail, *about, answer, expires)
