"""A stream's recent ticks, with what is needed to run the front end over them again."""

import numpy as np

from lipdrift.arrays import Floats, Seconds
from lipdrift.errors import FrameError
from lipdrift.features.front_end import UNUSABLE_VALUE, FrontEnd, absorb, describe, ticks_due

_FIRST_CAPACITY = 64
SNAPSHOT_HEAD = 2


class Tape:
    """The ticks that no result has used up yet. Tick 0 is the oldest that is still held."""

    def __init__(self, front_end: FrontEnd, snapshot: Floats | None = None) -> None:
        self._front_end = front_end
        self._ticks = np.empty((_FIRST_CAPACITY, front_end.components), np.float32)
        self._last = np.zeros(front_end.components, np.float32)
        self._sources: list[Seconds] = []  # for each tick, the earliest frame that it depends on
        self._last_time: Seconds | None = None
        self._began: Seconds | None = None
        self._dropped = 0
        self._state = front_end.start()
        if snapshot is not None:
            self._began, self._dropped = float(snapshot[0]), int(snapshot[1])
            self._state = snapshot[SNAPSHOT_HEAD:].copy()

    def __len__(self) -> int:
        return len(self._sources)

    def append(self, time: Seconds, values: Floats) -> None:
        """Add the ticks that fall due with this frame."""
        front_end, held = self._front_end, len(self._sources)
        began = time if self._began is None else self._began
        source = time if self._last_time is None else self._last_time
        done, position = self._dropped + held, (time - began) * front_end.rate
        before = (source - began) * front_end.rate
        fresh = max(ticks_due(position) - done, 0)
        if held + fresh > len(self._ticks):
            self._ticks = np.resize(self._ticks, (2 * (held + fresh), front_end.components))
        if front_end.kind == "mouth":
            with np.errstate(all="ignore"):  # `absorb` refuses what is not finite
                values = describe("mouth", values[None])[0]
        if not absorb(
            front_end.origin,
            front_end.projection,
            values,
            self._last,
            done - before,
            position - before,
            self._ticks[held : held + fresh],
        ):
            raise FrameError(UNUSABLE_VALUE)
        self._began, self._last_time = began, time
        self._sources += [source] * fresh

    def time(self, tick: int) -> Seconds:
        """When a tick falls."""
        return (self._began or 0.0) + (self._dropped + tick) / self._front_end.rate

    def state(self, tick: int) -> Floats:
        """The front end's state just before a tick."""
        state = self._state.copy()
        self.read(state, 0, tick)
        return state

    def read(self, state: Floats, start: int, end: int) -> Floats:
        """The features from tick `start` - 1 to `end` - 1. `state` is advanced from `start`."""
        return self._front_end.features(state, self._ticks[start : min(end, len(self._sources))])

    def features(self, start: int, end: int) -> Floats:
        """The same as `read`, for a stretch whose state is not at hand."""
        return self.read(self.state(start), start, end)

    def drop(self, count: int) -> None:
        """Let go of the oldest ticks."""
        self._state = self.state(count)
        self._ticks[: len(self) - count] = self._ticks[count : len(self)]
        self._dropped += count
        del self._sources[:count]

    def snapshot(self) -> tuple[Seconds, Floats]:
        """The time from which frames must be sent again, and the state that they go on from.

        At least one tick must be held.
        """
        return self._sources[0], np.concatenate([[self._began or 0.0, self._dropped], self._state])
