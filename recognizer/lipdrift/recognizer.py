"""The streaming recogniser, through which files, the server, the page and calibration all go."""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

import numpy as np

from lipdrift.bank import Bank
from lipdrift.decoding.checkpoints import unpack
from lipdrift.decoding.decisions import Decider, Decision
from lipdrift.decoding.pausing import PausingDecoder
from lipdrift.decoding.searching import SearchingDecoder
from lipdrift.decoding.single import SingleDecoder
from lipdrift.decoding.streaming import CHECKPOINT_EVERY, ONSET_LAG, StreamingDecoder
from lipdrift.errors import FrameError, LipdriftError
from lipdrift.events import Activity, Event
from lipdrift.features.front_end import UNUSABLE_VALUE
from lipdrift.features.resampling import usable_frames
from lipdrift.measurements import Frame, Measurements, narrowed
from lipdrift.numeric.arrays import Bools, Floats, Seconds
from lipdrift.options import StreamOptions

Listener: TypeAlias = Callable[[Iterable[Frame], StreamOptions], Iterable[Event]]
"""Runs one whole stream, on a bank in this process or through a client."""

_LATEST_TIME = 1e11  # seconds; up to here a double still tells frames apart
_BLOCK_FRAMES = 128  # bounds a stream's memory, however many frames come at once
_NO_FACE = np.empty((1, 0))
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
        if not isinstance(bank, Bank):
            given = type(bank).__name__
            raise LipdriftError(f"a Recognizer takes a Bank, not a {given}; call load_bank first")
        options = options or StreamOptions()
        self._decider = decider = Decider(bank, options)
        self._bank, self._width = bank, bank.width
        self._longest_gap, self._longest = bank.front_end.longest_gap, math.inf
        # Wake state and the interim results of a single take are reported frame by frame.
        self._block = 1 if decider.wake or (options.single and options.interim) else _BLOCK_FRAMES
        self._time, self._deadline = -_LATEST_TIME, math.inf
        self._face_at: Seconds | None = None  # the last frame with a face, in the current run
        self._lost_since: Seconds | None = None
        self._face_lost = self._closed = False
        self._decoder: SingleDecoder | StreamingDecoder
        if options.single:
            if checkpoint:
                raise LipdriftError("a single take has no checkpoints; send it from its start")
            self._decoder = SingleDecoder(bank, options, decider)
            self._longest = self._decoder.longest
            return
        resumption = unpack(bank, decider.grammar.nodes, checkpoint) if checkpoint else None
        if resumption:
            decider.restore(resumption.place, resumption.decider)
            self._time = max(math.nextafter(resumption.resend_from, -math.inf), self._time)
            self._face_at = None if resumption.buffer is None else resumption.resend_from
        self._decoder = _HANDS_FREE[bank.model](bank, options.interim, decider, resumption)

    def push(self, time: Seconds, values: Floats | None) -> list[Event]:
        """Add a frame's measurements, or None if it shows no face, and return what that decides.

        Raises:
            FrameError: The frame is unusable, and has been ignored.
        """
        rows = _NO_FACE if values is None else np.asarray(values)[None]
        return self._push(np.array([time], np.float64), rows, [values is not None])

    def push_many(self, times: Floats, values: Floats, seen: Bools | None = None) -> list[Event]:
        """Add (frames,) times and (frames, width) values, with the result of pushing each in turn.

        That is several times quicker. `seen` marks the frames that show a face; by default all do.

        Raises:
            FrameError: A frame is unusable. Its `index` says which, and `events` holds those of the
                frames before it. It and the frames after it have been ignored.
        """
        times, values = np.array(times, np.float64), np.asarray(values)
        seen = np.ones(times.shape, bool) if seen is None else np.asarray(seen, bool)
        if values.ndim != 2 or not times.shape == seen.shape == values.shape[:1]:
            raise FrameError(f"{times.size} times need as many rows, not a {values.shape} array")
        events: list[Event] = []
        try:
            for decided in self._push_blocks(times, values, seen.tolist()):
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
        return self._decoder.close(math.nextafter(self._time, math.inf) if started else 0.0)

    def run(self, frames: Iterable[Frame]) -> Iterator[Event]:
        """Push every frame and close the stream, yielding events as they are decided."""
        if isinstance(frames, Measurements):
            whole = frames.in_order_of(self._bank.columns).timed_at(self._bank.rate)
            times, seen = np.array(whole.times, np.float64), whole.seen.tolist()
            for events in self._push_blocks(times, whole.values, seen):
                yield from events
        else:
            for time, values in frames:
                yield from self.push(time, values)
        yield from self.close()

    def _push_blocks(
        self, times: Floats, values: Floats, seen: list[bool]
    ) -> Iterator[list[Event]]:
        """Yield the events of each block of frames, up to an unusable frame."""
        for start in range(0, len(times), self._block):
            block = slice(start, start + self._block)
            try:
                yield self._push(times[block], values[block], seen[block])
            except FrameError as error:
                yield list(error.events)
                error.index += start
                raise

    def _push(self, times: Floats, values: Floats, seen: list[bool]) -> list[Event]:
        """The path of every frame: check a block, and decode it as far as it is valid."""
        if self._closed:
            raise LipdriftError("the stream is closed")
        rows = np.array(narrowed(values, self._bank.kind, self._width), np.float64, order="C")
        count, fault = self._admit(times.tolist(), rows, seen)
        if not fault:
            return self._decode(times, rows, seen)
        error = FrameError(fault)
        error.index = count
        error.events = tuple(self._decode(times[:count], rows[:count], seen) if count else ())
        raise error

    def _admit(self, times: list[Seconds], values: Floats, seen: list[bool]) -> tuple[int, str]:
        """How many of the frames are valid, and what is wrong with the next. Moves the time on."""
        usable = usable_frames(values) if values.shape[1:] == (self._width,) else None
        for at, time in enumerate(times):
            if not abs(time) < _LATEST_TIME:
                return at, f"its time, {time}, is not a usable number of seconds"
            if time <= self._time:
                return at, f"time must rise, but {time:g} s follows {self._time:g} s"
            if seen[at]:
                if usable is None:
                    size = values.shape[1] if values.ndim == 2 else f"a {values.shape[1:]} array of"
                    return at, f"it has {size} values, and the bank needs {self._width}"
                if not usable[at]:
                    return at, UNUSABLE_VALUE
                if time > self._deadline:
                    return at, f"a single take may last {self._longest:g} s; listen hands-free"
                self._deadline = min(self._deadline, time + self._longest)
            self._time = time
        return len(times), ""

    def _decode(self, times: Floats, values: Floats, seen: list[bool]) -> list[Event]:
        """Give the decoder each unbroken stretch of faces whole, and handle the gaps between."""
        wake = self._decider.wake
        events: list[Event] = [*wake.begin(times.item(0))] if wake else []
        first = 0  # the frames from here on wait for the decoder
        for at, time in enumerate(times.tolist()):
            if not (seen[at] and self._goes_on(time)):
                if first < at:
                    events += self._decoder.push(times[first:at], values[first:at])
                events += self._find(time) if seen[at] else self._miss(time)
                first = at if seen[at] else at + 1
            if seen[at]:
                self._face_at, self._lost_since = time, None
        if first < len(times):
            events += self._decoder.push(times[first:], values[first:])
        if wake and isinstance(self._decoder, StreamingDecoder) and not self._decoder.speaking:
            events += wake.advance(self._time - ONSET_LAG)
        return events

    def _goes_on(self, time: Seconds) -> bool:
        """Whether a face at `time` is the stream's first, or near enough to its last."""
        if self._face_at is None:
            return not self._face_lost
        return time - self._face_at <= self._longest_gap

    def _find(self, time: Seconds) -> list[Event]:
        """Get ready for the first face after a long gap."""
        events = self._end_run(time)
        if self._face_lost:
            events.append(Activity("face_found", time))
        self._face_lost = False
        return events

    def _miss(self, time: Seconds) -> list[Event]:
        """Note a frame with no face. While the face is lost, checkpoints still come."""
        if self._lost_since is None:
            self._lost_since = time
        if self._face_lost:
            if time - self._lost_since < CHECKPOINT_EVERY:
                return []
            self._lost_since = time
            return [] if isinstance(self._decoder, SingleDecoder) else self._decoder.close(time)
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
