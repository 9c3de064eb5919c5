"""A stream's recent ticks, with what is needed to run the front end over them again."""

import numpy as np

from lipdrift.features.front_end import FrontEnd
from lipdrift.features.lip_model import COLUMNS, LOOK_AHEAD
from lipdrift.features.resampling import Resampler
from lipdrift.numeric.arrays import Floats, Seconds

_SNAPSHOT_HEAD = 2  # when the stream's first tick fell, and how many ticks have been dropped


class TickBuffer:
    """The ticks that no result has used up yet. Tick 0 is the oldest that is still held.

    Its length counts the ticks that are ready. The newest still wait for the lip model, which
    describes each tick only when it has seen LOOK_AHEAD more.
    """

    def __init__(self, front_end: FrontEnd, snapshot: Floats | None = None) -> None:
        self._front_end = front_end
        self._ticks = np.empty((0, len(front_end.projector.matrix)), np.float32)
        self._sources: list[Seconds] = []  # for each tick, the earliest frame that it depends on
        # These are the front end's states before tick 0.
        self._state, self._model_state = front_end.start(), front_end.model_start()
        began, self._dropped, self._ready = np.nan, 0, 0
        if snapshot is not None:
            began, self._dropped = float(snapshot[0]), int(snapshot[1])
            self._state[:], self._model_state[:] = np.split(
                snapshot[_SNAPSHOT_HEAD:], [len(self._state)]
            )
        self._resampler = Resampler(front_end.projector, began, self._dropped)
        self._newest_model_state = self._model_state.copy()

    def __len__(self) -> int:
        return self._ready

    @property
    def due(self) -> int:
        """The ticks that are ready, and those that still wait for the lip model."""
        return len(self._sources)

    def append(self, times: Floats, values: Floats) -> None:
        """Add frames with a face in them."""
        self._extend(*self._resampler.push(times, self._front_end.layout.describe(values)))

    def finish(self) -> None:
        """Make all ticks ready, as no more frames will come."""
        no_frames = np.empty(0), np.empty((0, len(self._front_end.origin)))
        self._extend(*self._resampler.push(*no_frames, last=True))
        if (model := self._front_end.lip_model) and self._ready < self.due:
            ticks = np.pad(self._ticks[: self.due], ((0, LOOK_AHEAD), (0, 0)), "edge")
            model.fill_in(self._newest_model_state, ticks, self.due, len(ticks))
            self._ticks, self._ready = ticks, self.due

    def _extend(self, ticks: Floats, sources: Floats) -> None:
        if not len(ticks):
            return
        held, due = len(self._sources), len(self._sources) + len(ticks)
        if due > len(self._ticks):
            self._ticks = np.resize(self._ticks, (due + held // 2, ticks.shape[1]))
        self._ticks[held:due], self._ready = ticks, due
        self._sources += sources.tolist()
        if model := self._front_end.lip_model:
            model.fill_in(self._newest_model_state, self._ticks, held, due)
            self._ready = max(due - LOOK_AHEAD, 0)

    def time(self, tick: int) -> Seconds:
        """When a tick falls. There must have been a frame."""
        return self._resampler.began + (self._dropped + tick) / self._front_end.rate

    def rows(self, start: int, end: int) -> Floats:
        """Those of the ticks from `start` to `end` that are ready."""
        return self._ticks[start : min(end, self._ready)]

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
        return self._ticks[: min(end, self.due), self._front_end.components :]

    def drop(self, count: int) -> None:
        """Let go of the oldest ticks."""
        self._state = self.state(count)
        if count and (model := self._front_end.lip_model):
            model.skip(self._model_state, self._ticks[:count, -COLUMNS:])
        self._ticks[: self.due - count] = self._ticks[count : self.due]
        self._dropped, self._ready = self._dropped + count, self._ready - count
        del self._sources[:count]

    def snapshot(self) -> tuple[Seconds, Floats]:
        """The time from which frames must be sent again, and the state that they go on from.

        At least one tick must be held.
        """
        head = [self._resampler.began, self._dropped]
        return self._sources[0], np.concatenate([head, self._state, self._model_state])


def snapshot_size(front_end: FrontEnd) -> int:
    """The length of a buffer's snapshot."""
    return _SNAPSHOT_HEAD + len(front_end.start()) + len(front_end.model_start())
