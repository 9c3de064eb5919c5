"""The streaming recogniser, through which files, the server and the webcam page all go."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeAlias

import numpy as np

from lipdrift.arrays import Bools, Floats, Seconds
from lipdrift.bank import Bank
from lipdrift.decoding.checkpoints import require, unpack
from lipdrift.decoding.endless import CHECKPOINT_EVERY, EndlessDecoder
from lipdrift.decoding.pausing import PausingDecoder
from lipdrift.decoding.searching import SearchingDecoder
from lipdrift.decoding.single import SingleDecoder
from lipdrift.decoding.verdicts import Verdicts
from lipdrift.errors import FrameError, LipdriftError
from lipdrift.events import Activity, Event
from lipdrift.features.front_end import LARGEST_VALUE, UNUSABLE_VALUE
from lipdrift.measurements import Frame, Measurements
from lipdrift.models.paced.networks import PacedNetworks
from lipdrift.options import StreamOptions
from lipdrift.wake import WakeGate

Listener: TypeAlias = Callable[[Iterable[Frame], StreamOptions], Iterable[Event]]
"""Runs one whole stream, on a bank in this process or through a client."""

_LATEST_TIME = 1e11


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
        verdicts = Verdicts(bank, options)
        self._gate = WakeGate(options, checkpoint) if options.wake else None
        checkpoint = self._gate.checkpoint if self._gate else checkpoint
        self._shape, self._longest_gap = (bank.width,), bank.front_end.longest_gap
        self._columns = bank.columns
        self._time = -math.inf
        self._face_at: Seconds | None = None  # the last frame with a face, in the current run
        self._lost_since: Seconds | None = None
        self._face_lost = self._closed = False
        self._decoder: SingleDecoder | EndlessDecoder
        if options.span and not options.single:
            raise LipdriftError("a span needs single mode")
        if options.single:
            if checkpoint:
                raise LipdriftError("a single take has no checkpoints; send it from its start")
            self._decoder = SingleDecoder(bank, options, verdicts)
            return
        resumption = unpack(bank, verdicts.graph.nodes, checkpoint) if checkpoint else None
        if resumption:
            require(len(verdicts.graph.open_arcs(resumption.place)) > 0)
            verdicts.place = resumption.place
            self._time = math.nextafter(resumption.resend_from, -math.inf)
            self._face_at = None if resumption.tape is None else resumption.resend_from
        if isinstance(bank.networks, PacedNetworks):
            self._decoder = SearchingDecoder(
                bank, bank.networks, options.interim, verdicts, resumption
            )
        else:
            self._decoder = PausingDecoder(bank, options.interim, verdicts, resumption)

    def push(self, time: Seconds, values: Floats | None) -> list[Event]:
        """Add a frame's measurements, or None if it shows no face, and return what that decides.

        Raises:
            FrameError: The frame is unusable, and has been ignored.
        """
        if self._closed:
            raise LipdriftError("the stream is closed")
        if not (self._time < time < _LATEST_TIME and time > -_LATEST_TIME):
            if not abs(time) < _LATEST_TIME:
                raise FrameError(f"its time, {time}, is not a usable number of seconds")
            raise FrameError(f"time must rise, but {time:g} s follows {self._time:g} s")
        time = float(time)
        if values is None:
            events = self._miss(time)
        else:
            values = np.ascontiguousarray(values, np.float32)
            if values.shape != self._shape:
                size = values.size if values.ndim == 1 else f"a {values.shape} array of"
                raise FrameError(f"it has {size} values, and the bank needs {self._shape[0]}")
            if self._face_at is not None and time - self._face_at <= self._longest_gap:
                events = self._decoder.push(time, values)
            else:
                events = self._find(time, values)
            self._face_at, self._lost_since = time, None
        self._time = time
        return self._gate.filter(events, time) if self._gate else events

    def push_many(self, times: Floats, values: Floats, seen: Bools | None = None) -> list[Event]:
        """Add (frames,) times and (frames, width) values, with the result of pushing each in turn.

        `seen` marks the frames that show a face; by default all do.
        """
        events: list[Event] = []
        for index, time in enumerate(times):
            events += self.push(time, values[index] if seen is None or seen[index] else None)
        return events

    def close(self) -> list[Event]:
        """End the stream, and return the results that were still pending."""
        if self._closed:
            return []
        self._closed, started = True, self._time > -math.inf
        events = self._decoder.close(math.nextafter(self._time, math.inf) if started else 0.0)
        return self._gate.filter(events) if self._gate else events

    def run(self, frames: Iterable[Frame]) -> Iterator[Event]:
        """Push every frame and close the stream, yielding events as they are decided."""
        if isinstance(frames, Measurements):
            frames = frames.in_order_of(self._columns)
        for time, values in frames:
            yield from self.push(time, values)
        yield from self.close()

    def _find(self, time: Seconds, values: Floats) -> list[Event]:
        """Take the first face of a stream, or the first after a long gap."""
        if not (np.abs(values) <= LARGEST_VALUE).all():
            raise FrameError(UNUSABLE_VALUE)
        events = self._end_run(time)
        if self._face_lost:
            events.append(Activity("face_found", time))
        events += self._decoder.push(time, values)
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
    """Push a frame to each of several streams, and give each one's events or its error."""
    outcomes: list[list[Event] | LipdriftError] = []
    for recognizer, time, values in pushes:
        try:
            outcomes.append(recognizer.push(time, values))
        except LipdriftError as error:
            outcomes.append(error)
    return outcomes


def listener(bank: Bank) -> Listener:
    """Run streams on a bank in this process."""
    return lambda frames, options: Recognizer(bank, options).run(frames)


def warm_up(bank: Bank) -> None:
    """Load or compile the kernels that streams of this bank will need."""
    rng = np.random.default_rng(0)
    noise = rng.standard_normal((12, bank.width)).astype(np.float32)
    frames = [Frame(tick / bank.rate, values) for tick, values in enumerate(noise)]
    list(Recognizer(bank, StreamOptions(single=True)).run(frames))
    list(Recognizer(bank, StreamOptions(single=True)).run(frames[:2]))
    if bank.model == "paced" or bank.kind == "lips":
        list(Recognizer(bank).run(frames))
