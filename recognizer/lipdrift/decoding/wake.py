"""The wake phrase: other words count only if they begin within a few seconds of its end.

The decoder listens for every word all the time, so that no word is mistaken for the wake phrase
for want of a rival. What was said while asleep is then left unreported.
"""

from dataclasses import dataclass

from lipdrift.events import Activity
from lipdrift.numeric.arrays import Seconds

NEVER: Seconds = -1e14
"""A time before any frame's. Unlike minus infinity, a checkpoint can hold it."""


@dataclass
class WakeState:
    """Whether a stream with a wake phrase is awake.

    Which words count depends on their own times alone, so a resumed stream reports the same ones.
    Commands do not prolong the window, or talk could hold it open. Nor does a lost face close it.

    Attributes:
        word: The phrase's index among the bank's words.
        window: How long the stream stays awake.
        woke_at: The end of the phrase that was last accepted.
        awake: What was last reported, or None before the first report.
    """

    word: int
    window: Seconds
    woke_at: Seconds = NEVER
    awake: bool | None = None

    def covers(self, start: Seconds) -> bool:
        """Whether a word that begins then counts."""
        return start <= self.woke_at + self.window

    def wake(self, end: Seconds) -> list[Activity]:
        """Note that the phrase was accepted."""
        self.woke_at, self.awake = end, True
        return [Activity("awake", end)]

    def begin(self, time: Seconds) -> list[Activity]:
        """A new stream says, at its first frame, that it is asleep."""
        if self.awake is not None:
            return []
        self.awake = False
        return [Activity("asleep", time)]

    def advance(self, time: Seconds) -> list[Activity]:
        """Note that no word which is still to be reported began before `time`."""
        if not self.awake or self.covers(time):
            return []
        self.awake = False
        return [Activity("asleep", self.woke_at + self.window)]
