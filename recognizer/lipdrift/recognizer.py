"""The streaming recogniser, through which files, the server, the page and calibration all go."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeAlias

import numpy as np

from lipdrift.arrays import Bools, Floats, Seconds
from lipdrift.bank import Bank
from lipdrift.compiled import kernel
from lipdrift.decoding.checkpoints import require, unpack
from lipdrift.decoding.decisions import Decider, Decision
from lipdrift.decoding.endless import CHECKPOINT_EVERY, EndlessDecoder
from lipdrift.decoding.pausing import PausingDecoder
from lipdrift.decoding.searching import SearchingDecoder
from lipdrift.decoding.single import SingleDecoder
from lipdrift.errors import FrameError, LipdriftError
from lipdrift.events import Activity, Event
from lipdrift.features.front_end import LARGEST_VALUE, UNUSABLE_VALUE
from lipdrift.measurements import Frame, Measurements
from lipdrift.options import StreamOptions
from lipdrift.wake import WakeGate

Listener: TypeAlias = Callable[[Iterable[Frame], StreamOptions], Iterable[Event]]
"""Runs one whole stream, on a bank in this process or through a client."""

_LATEST_TIME = 1e11
_BLOCK_FRAMES = 128  # bounds a stream's memory, however many frames come at once
_HANDS_FREE = {"paced": SearchingDecoder, "paper": PausingDecoder}


class Recognizer:
    """One stream. Push it frames in order, then close it.

    Args:
        bank: The words to listen for.
        options: The stream's settings.
        checkpoint: The `state` of a `Checkpoint` from an earlier stream with the same options.
    """

    def __init__(
        self, bank: Bank, options: StreamOptions | None = None, checkpoint: bytes | None = None
    ) -> None:
        options = options or StreamOptions()
        self._decider = decider = Decider(bank, options)
        self._gate = WakeGate(options, checkpoint) if options.wake else None
        if self._gate:
            checkpoint, decider.waking = self._gate.checkpoint, self._gate.waking
        self._shape, self._columns = (bank.width,), bank.columns
        self._longest_gap, self._longest = bank.front_end.longest_gap, math.inf
        # What these two report depends on when each frame came.
        self._block = 1 if self._gate or (options.single and options.interim) else _BLOCK_FRAMES
        self._time, self._deadline = -_LATEST_TIME, math.inf
        self._face_at: Seconds | None = None  # the last frame with a face, in the current run
        self._lost_since: Seconds | None = None
        self._face_lost = self._closed = False
        self._decoder: SingleDecoder | EndlessDecoder
        if options.span and not options.single:
            raise LipdriftError("a span needs single mode")
        if options.single:
            if checkpoint:
                raise LipdriftError("a single take has no checkpoints; send it from its start")
            self._decoder = SingleDecoder(bank, options, decider)
            self._longest = self._decoder.longest
            return
        resumption = unpack(bank, decider.grammar.nodes, checkpoint) if checkpoint else None
        if resumption:
            require(len(decider.grammar.open_arcs(resumption.place)) > 0)
            decider.place = resumption.place
            self._time = max(math.nextafter(resumption.resend_from, -math.inf), self._time)
            self._face_at = None if resumption.buffer is None else resumption.resend_from
        self._decoder = _HANDS_FREE[bank.model](bank, options.interim, decider, resumption)

    def push(self, time: Seconds, values: Floats | None) -> list[Event]:
        """Add a frame's measurements, or None if it shows no face, and return what that decides.

        Raises:
            FrameError: The frame is unusable, and has been ignored.
        """
        if self._closed:
            raise LipdriftError("the stream is closed")
        if not self._time < time < _LATEST_TIME:
            if not abs(time) < _LATEST_TIME:
                raise FrameError(f"its time, {time}, is not a usable number of seconds")
            raise FrameError(f"time must rise, but {time:g} s follows {self._time:g} s")
        time = float(time)
        if values is None:
            events, self._time = self._miss(time), time
            return self._gate.filter(events, time) if self._gate else events
        frame = np.array(values, np.float64)
        if frame.shape != self._shape:
            size = frame.size if frame.ndim == 1 else f"a {frame.shape} array of"
            raise FrameError(f"it has {size} values, and the bank needs {self._shape[0]}")
        if not _usable(frame):
            raise FrameError(UNUSABLE_VALUE)
        if time > self._deadline:
            raise FrameError(f"a single take may last {self._longest:g} s; listen hands-free")
        events = [] if self._goes_on(time) else self._find(time)
        return self._after(events + self._decoder.push(np.array([time]), frame[None]), time)

    def push_many(self, times: Floats, values: Floats, seen: Bools | None = None) -> list[Event]:
        """Add (frames,) times and (frames, width) values, with the result of pushing each in turn.

        That is several times quicker. `seen` marks the frames that show a face; by default all do.

        Raises:
            FrameError: A frame is unusable. Its `index` says which, and `events` holds those of the
                frames before it. It and the frames after it have been ignored.
        """
        events: list[Event] = []
        try:
            for decided in self._push_blocks(times, values, seen):
                events += decided
        except FrameError as error:
            error.events = tuple(events)
            raise
        return events

    def close(self) -> list[Event]:
        """End the stream, and return the results that were still pending."""
        if self._closed:
            return []
        self._closed, started = True, self._time > -_LATEST_TIME
        events = self._decoder.close(math.nextafter(self._time, math.inf) if started else 0.0)
        return self._gate.filter(events) if self._gate else events

    def run(self, frames: Iterable[Frame]) -> Iterator[Event]:
        """Push every frame and close the stream, yielding events as they are decided."""
        if isinstance(frames, Measurements):
            whole = frames.in_order_of(self._columns)
            for events in self._push_blocks(whole.times, whole.values, whole.seen):
                yield from events
        else:
            for time, values in frames:
                yield from self.push(time, values)
        yield from self.close()

    def _push_blocks(
        self, times: Floats, values: Floats, seen: Bools | None
    ) -> Iterator[list[Event]]:
        """Give the decoder runs of ordinary frames whole, and let `push` see to the others."""
        times, values = np.array(times, np.float64), np.asarray(values)
        seen = np.ones(times.shape, bool) if seen is None else np.array(seen, bool)
        if values.ndim != 2 or not times.shape == seen.shape == values.shape[:1]:
            raise FrameError(f"{times.size} times need as many rows, not a {values.shape} array")
        at, fits = 0, values.shape[1:] == self._shape and not self._closed
        while at < len(times):
            count, time = 0, times.item(at)
            if fits and seen[at] and self._time < time and self._goes_on(time):
                rows = np.array(values[at : at + self._block], np.float64, order="C")
                latest = min(self._deadline, time + self._longest, _LATEST_TIME)
                count = _ordinary(times[at:], rows, seen[at:], self._longest_gap, latest)
            if count:
                self._deadline = min(self._deadline, time + self._longest)
                events = self._decoder.push(times[at : at + count], rows[:count])
                yield self._after(events, times.item(at + count - 1))
            else:
                try:
                    yield self.push(time, values[at] if seen[at] else None)
                except FrameError as error:
                    error.index = at
                    raise
            at += max(count, 1)

    def _goes_on(self, time: Seconds) -> bool:
        """Whether a face at `time` is the stream's first, or near enough to its last."""
        if self._face_at is None:
            return not self._face_lost
        return time - self._face_at <= self._longest_gap

    def _after(self, events: list[Event], time: Seconds) -> list[Event]:
        """Note that the decoder has had a face up to `time`."""
        self._time = self._face_at = time
        self._lost_since, self._deadline = None, min(self._deadline, time + self._longest)
        return self._gate.filter(events, time) if self._gate else events

    def _find(self, time: Seconds) -> list[Event]:
        """Get ready for the first face after a long gap."""
        events = self._end_run(time)
        if self._face_lost:
            events.append(Activity("face_found", time))
        self._face_lost = False
        return events

    def _miss(self, time: Seconds) -> list[Event]:
        if self._lost_since is None:
            self._lost_since = time
        if self._face_lost:
            if time - self._lost_since < CHECKPOINT_EVERY:
                return []
            self._lost_since = time
            endless = isinstance(self._decoder, EndlessDecoder)
            return self._decoder.close(time) if endless else []
        unseen_since = self._lost_since if self._face_at is None else self._face_at
        if time - unseen_since <= self._longest_gap:
            return []
        self._face_lost = True
        return [*self._end_run(time), Activity("face_lost", self._lost_since)]

    def _end_run(self, time: Seconds) -> list[Event]:
        """End the word in progress. A single take is bridged instead: it must hold its word."""
        if self._face_at is None or isinstance(self._decoder, SingleDecoder):
            return []
        self._face_at = None
        return self._decoder.close(time)


def push_together(
    pushes: Sequence[tuple[Recognizer, Seconds, Floats | None]],
) -> list[list[Event] | LipdriftError]:
    """Push a frame to each of several streams, and give each one's events or its error.

    Hands-free streams of one bank and grammar go through each kernel in one call. Every stream gets
    exactly what `push` would give it.
    """
    outcomes: list[list[Event] | LipdriftError | None] = [None] * len(pushes)
    batches: dict[object, list[tuple[int, SearchingDecoder, Seconds, Floats]]] = defaultdict(list)
    for i, (stream, time, values) in enumerate(pushes):
        if (
            type(decoder := stream._decoder) is SearchingDecoder
            and values is not None
            and values.shape == stream._shape
            and stream._time < time < _LATEST_TIME
            and stream._goes_on(time)
            and decoder.under_way
            and not stream._closed
        ):
            batches[decoder.search].append((i, decoder, time, values))
    for batch in batches.values():
        places, decoders, times, frames = zip(*batch, strict=True)
        joined = np.concatenate(frames, dtype=np.float64)
        if not _usable(joined):
            continue  # `push` will find the frame that is at fault
        rows = joined.reshape(len(batch), -1)
        searched = SearchingDecoder.push_each(decoders, np.array(times, np.float64), rows)
        for i, decoder, time, found in zip(places, decoders, times, searched, strict=True):
            try:
                outcomes[i] = pushes[i][0]._after(decoder.follow(*found) if found else [], time)
            except LipdriftError as error:
                outcomes[i] = error
    return [
        _outcome(*push) if outcome is None else outcome
        for push, outcome in zip(pushes, outcomes, strict=True)
    ]


def _outcome(
    stream: Recognizer, time: Seconds, values: Floats | None
) -> list[Event] | LipdriftError:
    try:
        return stream.push(time, values)
    except LipdriftError as error:
        return error


def decisions(bank: Bank, frames: Iterable[Frame], options: StreamOptions) -> list[Decision]:
    """The finals of a whole stream, each with the evidence behind it."""
    recognizer, log = Recognizer(bank, options), list[Decision]()
    recognizer._decider.log = log
    list(recognizer.run(frames))
    return log


def listener(bank: Bank) -> Listener:
    """Run streams on a bank in this process."""
    return lambda frames, options: Recognizer(bank, options).run(frames)


def listens_hands_free(bank: Bank) -> bool:
    """Whether a bank can find its own words in a stream."""
    return _HANDS_FREE[bank.model].serves(bank)


def warm_up(bank: Bank) -> None:
    """Load or compile the kernels that streams of this bank will need."""
    noise = np.random.default_rng(0).standard_normal((12, bank.width))
    frames = Measurements.from_matrix(noise, bank.rate)
    for single in (True, False) if listens_hands_free(bank) else (True,):
        list(Recognizer(bank, StreamOptions(single=single)).run(frames))
        push_together([(Recognizer(bank, StreamOptions(single=single)), 0.0, noise[0])])


@kernel
def _usable(values: Floats) -> bool:
    usable = 0
    for i in range(len(values)):
        usable += abs(values[i]) <= LARGEST_VALUE
    return usable == len(values)


@kernel
def _ordinary(times: Floats, values: Floats, seen: Bools, gap: float, latest: float) -> int:
    """How many frames come before one that lacks a face, is unusable or follows a long gap."""
    for i in range(len(values)):
        steady = i == 0 or 0 < times[i] - times[i - 1] <= gap
        if not (steady and seen[i] and times[i] < latest and _usable(values[i])):
            return i
    return len(values)
