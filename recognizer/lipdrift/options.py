"""What a caller may ask of one stream."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from lipdrift.numeric.arrays import Seconds


@dataclass(frozen=True)
class StreamOptions:
    """The settings of one stream.

    Attributes:
        single: The stream holds exactly one word (push-to-talk), reported when it closes.
            Otherwise the stream is hands-free and finds its own words.
        interim: Also report the leading words while one is being said.
        threshold: The least confidence that counts as a match. None takes the bank's.
        vocabulary: Listen for these words alone. Empty means all of the bank's.
        grammar: Sentence patterns, one a line, such as `(volume|light) (up|down) [please]`.
        priors: How likely words are, relative to 1 for each word that is not named.
        max_alternatives: The most alternatives that a result carries.
        span: With `single`, the word's start and end where the caller knows them. Frames outside
            it only settle the front end.
        connected: Commands may run together. Otherwise a bank that was taught from isolated takes
            expects a pause around each command, unless there is a grammar.
        wake: One of the bank's words, the wake phrase. Other words are reported only if they begin
            within `wake_window` of its end. Empty means that every word counts.
        wake_window: How long the stream stays awake.
        always_on: Words that count at any time, whatever the wake phrase, grammar or vocabulary.
        sentence_timeout: After this much rest, an unfinished sentence of the grammar is given up.
        question: With `single`, the word that the last take was asked about, if that was within
            `ANSWER_WITHIN`. A hands-free stream remembers its own questions.
    """

    single: bool = False
    interim: bool = False
    threshold: float | None = None
    vocabulary: tuple[str, ...] = ()
    grammar: str = ""
    priors: Mapping[str, float] = field(default_factory=dict)
    max_alternatives: int = 5
    span: tuple[Seconds, Seconds] | None = None
    connected: bool = False
    wake: str = ""
    wake_window: Seconds = 5.0
    always_on: tuple[str, ...] = ()
    sentence_timeout: Seconds = 5.0
    question: str = ""
