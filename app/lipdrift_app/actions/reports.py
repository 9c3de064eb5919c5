"""What became of a command."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Status: TypeAlias = Literal[
    "done",
    "failed",
    "dry_run",
    "unsure",
    "cooling",
    "confirm",
    "cancelled",
    "incomplete",
    "unusable",
]


@dataclass(frozen=True)
class Report:
    """What became of a command.

    Attributes:
        status: "unsure" is under a threshold, "cooling" within a cool-down, and "confirm" waits to
            be confirmed. "incomplete" is a word without the rest of its sentence. "unusable" is an
            action that needs a word which the bank lacks.
        said: The sentence, or the pattern of an unusable action.
        confidence: The sentence's.
        detail: What was done, or why not. It holds no header, password or `{env:NAME}`'s value.
    """

    status: Status
    said: str
    confidence: float
    detail: str

    def __str__(self) -> str:
        heard = "" if self.status == "unusable" else f" {self.confidence:.0%}"
        return f'"{self.said}"{heard}: {self.detail}'
