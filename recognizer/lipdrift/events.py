"""What a stream reports. All times are on the clock of the frames that were sent."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from lipdrift.arrays import Seconds

ActivityKind: TypeAlias = Literal[
    "speech_begin", "speech_end", "face_lost", "face_found", "awake", "asleep"
]


@dataclass(frozen=True)
class Alternative:
    """A word, and the probability that it is the one that was said."""

    word: str
    confidence: float


@dataclass(frozen=True)
class Result:
    """What was said between `start` and `end`.

    Attributes:
        word: The best word, or None for no match: its confidence is under the threshold.
        confidence: The probability that the best word is the one that was said.
        alternatives: The leading words, best first, whether or not the best was accepted.
        final: False for an interim result, which a later one replaces. A final never changes.
    """

    word: str | None
    confidence: float
    start: Seconds
    end: Seconds
    alternatives: tuple[Alternative, ...]
    final: bool = True


@dataclass(frozen=True)
class Activity:
    """A change in what the camera sees, or in whether commands count.

    Only a stream with a wake phrase reports "awake" and "asleep". It begins with "asleep", and
    reports "awake" after each result that accepts the phrase.
    """

    kind: ActivityKind
    time: Seconds


@dataclass(frozen=True)
class Checkpoint:
    """A place from which another stream can go on, on any server that holds the same bank.

    A stream that starts from `state`, with the same options, and is sent every frame whose time
    is at least `resend_from`, gives exactly the finals that follow this checkpoint.
    """

    resend_from: Seconds
    state: bytes


Event: TypeAlias = Result | Activity | Checkpoint
