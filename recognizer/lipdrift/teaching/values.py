"""What the teaching operations take and give."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from lipdrift.measurements import Measurements
from lipdrift.numeric.arrays import Seconds

Origin: TypeAlias = Literal["prompt", "correction", "rest", "talk"]
EntryKind: TypeAlias = Literal["accept", "ask", "refuse", "action"]


class NewTake(NamedTuple):
    """A recording, and the word's span on its clock. With no span, training finds the word."""

    recording: Measurements
    start: Seconds | None = None
    end: Seconds | None = None


class TakeBatch(NamedTuple):
    """The arguments of `add_takes` once they are checked, with a word for each take."""

    words: list[str]
    takes: list[NewTake]
    origin: Origin
    new_sitting: bool
    spoken: dict[str, str]


@dataclass(frozen=True)
class KeptTake:
    """A take in a store.

    Attributes:
        word: Its word's text, or `_background` for rest, talk and what was none of the words.
        start: Where the word begins, on a clock that is 0 at the take's first frame.
        origin: An `Origin`, or whatever an edited manifest says.
        sitting: From 1 up, or 0 if unknown.
        recorded: When it was added, in ISO 8601. Empty if unknown.
    """

    id: str
    word: str
    start: Seconds | None = None
    end: Seconds | None = None
    origin: str = ""
    sitting: int = 0
    recorded: str = ""


@dataclass(frozen=True)
class Word:
    """A word, whose `id` outlasts a rename, and its takes from the oldest on."""

    id: str
    text: str
    takes: tuple[KeptTake, ...] = ()


@dataclass(frozen=True)
class Change:
    """An entry of the history.

    Attributes:
        number: Its place in the history.
        description: Such as `rename “tea” to “chai”`, which reads well after "Undo".
        takes: The ids of the takes that it adds or alters.
    """

    number: int
    description: str
    takes: tuple[str, ...] = ()


NO_CHANGE = Change(0, "change nothing")


@dataclass(frozen=True)
class Report:
    """What training found.

    Attributes:
        words: The bank's words.
        takes: How many takes of them it learned from.
        accuracy: The cross-validated accuracy, or None if there were too few takes to measure it.
        held_out: What cross-validation held out: "takes", "sittings" or "people".
        caveat: What the accuracy does not cover. Show it wherever the accuracy is shown.
        look_alikes: Pairs of words, with the share of their takes that were taken for the other.
        unreadable: A line for each take that was left out, with the reason.
        heard: The share of held-out takes that would be accepted as the right word.
        warnings: Training's other warnings, in sentences.
    """

    words: tuple[str, ...]
    takes: int
    accuracy: float | None = None
    held_out: str | None = None
    caveat: str = ""
    look_alikes: tuple[tuple[str, str, float], ...] = ()
    unreadable: tuple[str, ...] = ()
    heard: float | None = None
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Settings:
    """How a person listens, on every device. A setting that names a word follows its renames.

    It may name a word of another bank, or one that has been removed. So removing the wake phrase
    does not leave the commands unguarded.

    Attributes:
        wake: The wake phrase. Empty for none.
        always_on: The words that no wake phrase or grammar silences.
        message_bar: Whether words gather in the page's message bar.
        speak: The word that speaks the message bar.
        delete: The word that deletes the message bar's last part.
        sentence_timeout: The longest pause between the parts of a sentence.
        diary_days: How long the diary keeps an entry. At 0 there is no diary.
    """

    wake: str = ""
    always_on: tuple[str, ...] = ()
    message_bar: bool = False
    speak: str = ""
    delete: str = ""
    sentence_timeout: Seconds = 5.0
    diary_days: int = 0


@dataclass(frozen=True)
class DiaryEntry:
    """Something that was heard, asked about or refused, or what became of an action.

    Attributes:
        time: In ISO 8601, with its offset from UTC.
        word: The best word, or the sentence that an action answered.
        reason: The result's reason, or the action's status.
        detail: The same in words.
        id: Given by the store.
        has_attempt: Whether `read_attempt` has its measurements.
    """

    time: str
    kind: EntryKind
    word: str
    confidence: float
    reason: str = ""
    detail: str = ""
    id: str = ""
    has_attempt: bool = False


@dataclass(frozen=True)
class WordReview:
    """Whether a word makes a safe command, judged by its latest take.

    Attributes:
        seconds: How long the lips moved.
        looks_like: The other words that it may be taken for, the nearest first.
        advice: What to do about it, in sentences. Empty if the word is fine.
    """

    seconds: Seconds
    too_short: bool
    looks_like: tuple[str, ...]
    advice: str


@dataclass(frozen=True)
class TakeReview:
    """Whether the bank gives a take the label that it was taught under.

    Attributes:
        advice: What to do if it does not, in a sentence. Otherwise empty.
    """

    heard: bool
    advice: str


@dataclass(frozen=True)
class Contents:
    """All that a store holds, but for the measurements and the bank.

    Attributes:
        words: In the order of their texts. A word may have no take yet.
        background: The takes of rest, of talk, and of what was none of the words.
        bin: The takes that were removed or undone, whose files are still kept.
        spoken: What to say aloud for a word, by its text, where that is not the word itself.
        undo: The change that `undo` would take back.
        redo: The change that `redo` would make again.
        report: The report of the bank, or None if there is no bank.
        stale: Whether the bank has yet to be trained on the present takes.
        sitting: The sitting that a take would join now. An hour without a take ends one.
        created: When the store was made, in ISO 8601. Empty before that, and after an erase.
        failure: Why training on the present takes failed, if it did.
        due: Whether to train now although nobody waits for the bank: it is stale, the changes have
            paused, and no training has failed on these takes.
    """

    words: tuple[Word, ...] = ()
    background: tuple[KeptTake, ...] = ()
    bin: tuple[KeptTake, ...] = ()
    spoken: Mapping[str, str] = field(default_factory=dict)
    undo: Change | None = None
    redo: Change | None = None
    report: Report | None = None
    stale: bool = False
    sitting: int = 1
    created: str = ""
    settings: Settings = Settings()
    failure: str = ""
    due: bool = False

    @property
    def takes(self) -> tuple[KeptTake, ...]:
        """Every take that is not in the bin."""
        return (*(take for word in self.words for take in word.takes), *self.background)
