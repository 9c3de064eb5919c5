"""Phrases to start with, and when to ask for fresh takes."""

import math

from lipdrift.events import Result

STARTER_PHRASES = {
    "Please come and help me now": "",
    "Yes, that is what I mean": "Yes",
    "No, I do not want that": "No",
    "Thank you very much for that": "Thank you",
    "May I have some water to drink": "",
    "I would like something to eat": "",
    "Take me to the bathroom, please": "",
    "The pain is getting much worse": "",
    "It is hard for me to breathe": "",
    "My throat needs to be cleared": "",
    "Is it time for my medicine": "",
    "Move my pillow up a bit": "",
    "Could you roll me over on my side": "",
    "I am cold, bring me a blanket": "",
    "This room is far too warm": "",
    "Switch off the light so I can sleep": "",
    "Put the television on for me": "",
    "Phone my family for me, please": "",
    "When will the doctor be coming": "",
    "Wait a moment, I have more to say": "Wait a moment",
}
"""Everyday care phrases, each with what is said aloud where that is not the phrase itself.

Each takes about 2 s to mouth, because long phrases are heard far more surely than single words.
"""

_QUESTIONS_IN_A_ROW = 3  # one is common on any day, and two may be one bad word
_SECONDS_PER_TAKE = 6  # to read a prompt, mouth 2 s, rest, and see the take replayed
_SECONDS_TO_TRAIN = 5


class RefreshWatch:
    """Notices when a bank has begun to ask about words that it used to accept."""

    def __init__(self) -> None:
        self._questions = 0

    def hear(self, result: Result) -> bool:
        """Whether to offer a refresh now. That is so once for each run of questions.

        Only a word that is accepted at the first try ends a run. Refusals are mostly other talk.
        """
        if not result.final:
            return False
        if result.outcome == "accept" and result.reason != "repeated":
            self._questions = 0
        self._questions += result.asked
        return result.asked and self._questions == _QUESTIONS_IN_A_ROW


def refresh_seconds(word_count: int) -> int:
    """About how long it takes to record one more take of each word, and to train."""
    return word_count * _SECONDS_PER_TAKE + _SECONDS_TO_TRAIN


def refresh_offer(word_count: int) -> str:
    """The offer of a refresh, in sentences."""
    minutes = math.ceil(refresh_seconds(word_count) / 60)
    return (
        "Several attempts in a row were unsure. A refresh helps: mouth each word once more, "
        f"in today's light. It takes about {'a minute' if minutes == 1 else f'{minutes} minutes'}."
    )
