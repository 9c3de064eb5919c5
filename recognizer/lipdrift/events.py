"""What a stream reports. All times are on the clock of the frames that were sent."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from lipdrift.numeric.arrays import Seconds

ActivityKind: TypeAlias = Literal[
    "speech_begin", "speech_end", "face_lost", "face_found", "awake", "asleep"
]
Outcome: TypeAlias = Literal["accept", "ask", "refuse"]
Reason: TypeAlias = Literal[
    "sure",
    "repeated",
    "unsure",
    "near_another",
    "unlike_any",
    "no_pause",
    "not_allowed",
    "no_face",
]

REASONS: dict[Reason, str] = {
    "sure": "it is clearly this word",
    "repeated": "it was said again after a question",
    "unsure": "it is like a taught word, but not clearly so",
    "near_another": "it is too near another word",
    "unlike_any": "it is unlike any taught word",
    "no_pause": "the lips did not pause before and after it",
    "not_allowed": "the grammar or vocabulary does not allow that word here",
    "no_face": "no face was seen",
}
"""Each reason in words for the person who reads a result."""

ANSWER_WITHIN: Seconds = 4.0
"""A repeat answers a question if it begins this soon after the first try ended. That is time to
read the question. Any longer, and unrelated words would often be taken for answers."""


@dataclass(frozen=True)
class Alternative:
    """A word, and the probability that it is the one that was said."""

    word: str
    confidence: float


@dataclass(frozen=True)
class Result:
    """What was said between `start` and `end`.

    Attributes:
        word: The best word, if it was accepted. None for a question or a refusal.
        confidence: The probability that the best word is the one that was said.
        alternatives: The leading words, best first, whether or not the best was accepted.
        final: False for an interim result, which a later one replaces. A final never changes.
        asked: The result is a question about the first alternative. Saying that word again
            within `ANSWER_WITHIN` accepts it.
        reason: Why it was accepted, asked about or refused. None from a server that gives none.
    """

    word: str | None
    confidence: float
    start: Seconds
    end: Seconds
    alternatives: tuple[Alternative, ...]
    final: bool = True
    asked: bool = False
    reason: Reason | None = None

    @property
    def outcome(self) -> Outcome:
        """Only an accepted word may act, or be spoken as the person's own."""
        if self.word is not None:
            return "accept"
        return "ask" if self.asked else "refuse"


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
