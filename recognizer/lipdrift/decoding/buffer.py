"""A stream's recent ticks, with what is needed to run the front end over them again."""

import numpy as np

from lipdrift.arrays import Floats, Seconds
from lipdrift.features.front_end import FrontEnd
from lipdrift.features.kinds import KINDS
from lipdrift.features.lip_model import COLUMNS, skip
from lipdrift.features.resampling import BEGAN, DUE, new_intake, waiting_ticks

_SNAPSHOT_HEAD = 2
_NO_TICKS = np.empty((0, 0), np.float32)


class TickBuffer:
    """The ticks that no result has used up yet. Tick 0 is the oldest that is still held.

    Attributes:
        intake: (1, size) what resampling knows of the newest frames.
    """

    def __init__(self, front_end: FrontEnd, snapshot: Floats | None = None) -> None:
        self._front_end, self._ticks = front_end, _NO_TICKS
        self._sources: list[Seconds] = []  # for each tick, the earliest frame that it depends on
        # These are the front end's states before tick 0.
        self._state, self._model_state = front_end.start(), front_end.model_start()
        began, self._dropped = np.nan, 0
        if snapshot is not None:
            began, self._dropped = float(snapshot[0]), int(snapshot[1])
            self._state[:], self._model_state[:] = np.split(
                snapshot[_SNAPSHOT_HEAD:], [len(self._state)]
            )
        self.intake = new_intake(front_end.projector, self._model_state, began, self._dropped)

    def __len__(self) -> int:
        return len(self._sources)

    @property
    def due(self) -> int:
        """The ticks that are held, and those that still wait for the lip model's look-ahead."""
        return int(self.intake[0, DUE]) - self._dropped

    def append(self, times: Floats, values: Floats) -> None:
        """Add the ticks that these frames make ready."""
        inputs = KINDS[self._front_end.kind].describe(values)
        owners = np.zeros(len(times), np.int64)
        rows, _, sources = self._front_end.resample(self.intake, owners, times, inputs)
        self.extend(rows, sources.tolist())

    def finish(self) -> None:
        """Add the ticks that still wait, as no more frames will come."""
        front_end = self._front_end
        if front_end.look_ahead or front_end.curved:
            nothing = np.empty(0, np.int64), np.empty(0), np.empty((0, len(front_end.origin)))
            rows, _, sources = front_end.resample(self.intake, *nothing, ending=True)
            self.extend(rows, sources.tolist())

    def extend(self, rows: Floats, sources: list[Seconds]) -> None:
        """Add ticks that were resampled from `intake`."""
        held = len(self._sources)
        self._sources += sources
        if len(self._sources) > len(self._ticks):
            grown = np.empty((len(self._sources) + held // 2, rows.shape[1]), np.float32)
            if held:
                grown[:held] = self._ticks[:held]
            self._ticks = grown
        if sources:
            self._ticks[held : len(self._sources)] = rows

    def time(self, tick: int) -> Seconds:
        """When a tick falls. There must have been a frame."""
        return float(self.intake[0, BEGAN]) + (self._dropped + tick) / self._front_end.rate

    def rows(self, start: int, end: int) -> Floats:
        """Those of the ticks from `start` to `end` that are held."""
        return self._ticks[start : min(end, len(self._sources))]

    def state(self, tick: int) -> Floats:
        """The front end's state just before a tick."""
        state = self._state.copy()
        if tick:
            self._front_end.features(state, self.rows(0, tick))
        return state

    def features(self, start: int, end: int) -> Floats:
        """The features from tick `start` - 1 to `end` - 1."""
        return self._front_end.features(self.state(start), self.rows(start, end))

    def shapes(self, end: int) -> Floats:
        """(ticks, columns) a face's shape columns, from tick 0 to `end` or the last that is due."""
        front_end = self._front_end
        waiting = waiting_ticks(front_end.projector, self.intake)[:, len(front_end.projection) :]
        return np.concatenate([self.rows(0, end)[:, front_end.components :], waiting])[:end]

    def drop(self, count: int) -> None:
        """Let go of the oldest ticks."""
        self._state = self.state(count)
        if count and (model := self._front_end.lip_model):
            skip(model.weights, self._model_state, self._ticks[:count, -COLUMNS:].copy())
        self._ticks[: len(self) - count] = self._ticks[count : len(self)]
        self._dropped += count
        del self._sources[:count]

    def snapshot(self) -> tuple[Seconds, Floats]:
        """The time from which frames must be sent again, and the state that they go on from.

        At least one tick must be held.
        """
        head = [self.intake[0, BEGAN], self._dropped]
        return self._sources[0], np.concatenate([head, self._state, self._model_state])


def snapshot_size(front_end: FrontEnd) -> int:
    """The length of a buffer's snapshot."""
    return _SNAPSHOT_HEAD + len(front_end.start()) + len(front_end.model_start())
