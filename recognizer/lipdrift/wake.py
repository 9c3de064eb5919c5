"""The wake phrase: other words count only if they begin within a few seconds of its end.

The decoder listens for every word all the time, so that none is mistaken for the wake phrase for
want of a rival. The gate stands behind it and holds back what was said while asleep.
"""

import math
import struct
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lipdrift.arrays import Seconds
from lipdrift.errors import LipdriftError
from lipdrift.events import Activity, Checkpoint, Event, Result
from lipdrift.grammar import Grammar
from lipdrift.options import StreamOptions
from lipdrift.words import spell

_ONSET_LAG: Seconds = 0.5
"""A decoder reports that speech has begun within about this long, so "asleep" waits as much."""
_TAG = b"wake"
_STATE = struct.Struct("<4sdd?")  # the tag, a Waking, and whether "awake" was the last report


class Waking(NamedTuple):
    """An accepted wake phrase. The default stands for none."""

    end: Seconds = -math.inf
    confidence: float = 1.0


def allow_wake(graph: Grammar, words: Sequence[str], options: StreamOptions) -> Grammar:
    """Check the wake options, and let the phrase be said anywhere, which starts a new sentence.

    Talk may leave a sleeping stream in the middle of a sentence, and it must wake from there.
    """
    if not options.wake:
        return graph
    if options.single:
        raise LipdriftError("a single take holds one word, so it cannot have a wake phrase")
    if not 0 < options.wake_window < math.inf:
        raise LipdriftError(f"the wake window must be above 0 seconds, not {options.wake_window}")
    if spell(options.wake) not in words:
        raise LipdriftError(f"the wake phrase: the bank has no word {options.wake[:100]!r}")
    wake = words.index(spell(options.wake))
    if graph.nodes == 1:
        return Grammar.loop(sorted({*graph.arcs[:, 2].tolist(), wake}))
    anywhere = graph.nodes
    skips = [(node, anywhere) for node in range(graph.nodes)]
    return Grammar(
        graph.nodes + 1,
        np.vstack([graph.arcs, (anywhere, 0, wake)]),
        np.vstack([graph.skips, skips]),
    )


class WakeGate:
    """Filters the events of one stream that has a wake phrase.

    Which results pass depends on their own times alone, so a resumed stream passes the same ones.
    Commands do not prolong the window, or talk could hold it open. Nor does a lost face close it.

    Attributes:
        checkpoint: The decoder's part of the checkpoint that the gate was given.
        waking: The phrase that was last accepted.
    """

    def __init__(self, options: StreamOptions, checkpoint: bytes | None = None) -> None:
        self._phrase, self._window = spell(options.wake), options.wake_window
        self.waking = Waking()
        self._awake = self._speaking = False
        self._started = bool(checkpoint)
        self.checkpoint = checkpoint and checkpoint[: -_STATE.size]
        if checkpoint:
            if not (self.checkpoint and checkpoint[-_STATE.size :].startswith(_TAG)):
                raise LipdriftError("the checkpoint is damaged, or was made with no wake phrase")
            _, end, confidence, self._awake = _STATE.unpack(checkpoint[-_STATE.size :])
            self.waking = Waking(end, confidence)

    @property
    def _until(self) -> Seconds:
        return self.waking.end + self._window

    def filter(self, events: list[Event], time: Seconds | None = None) -> list[Event]:
        """What to report of the events of the frame at `time`, or of the stream's close."""
        passed: list[Event] = []
        if not self._started and time is not None:
            self._started = True
            passed.append(Activity("asleep", time))
        for event in events:
            passed += self._pass(event)
        if time is not None and not self._speaking:
            passed += self._reach(time - _ONSET_LAG)
        return passed

    def _pass(self, event: Event) -> list[Event]:
        match event:
            case Checkpoint():
                state = event.state + _STATE.pack(_TAG, *self.waking, self._awake)
                return [replace(event, state=state)]
            case Activity(kind="speech_begin" | "speech_end"):
                self._speaking = event.kind == "speech_begin"
                return [*self._reach(event.time), event]
            case Result(final=True, word=self._phrase):
                self.waking, self._awake = Waking(event.end, event.confidence), True
                return [event, Activity("awake", event.end)]
            case Result(final=True):
                # A refused wake phrase is reported even while asleep, so that it is said again.
                tried = any(best.word == self._phrase for best in event.alternatives[:1])
                heard: list[Event] = [event] if tried or event.start <= self._until else []
                return heard + self._reach(event.end)
            case Result():
                return [event] if self._awake and event.start <= self._until else []
        return [event]

    def _reach(self, time: Seconds) -> list[Event]:
        """Note that no word to come began before `time`."""
        if not self._awake or time <= self._until:
            return []
        self._awake = False
        return [Activity("asleep", self._until)]
