"""Runs streams on a bank in this process or on a server, for the commands and the page."""

import queue
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeAlias

from lipdrift.diagnosis import Diagnosis, Hint
from lipdrift.errors import LipdriftError
from lipdrift.events import Activity, Checkpoint, Result
from lipdrift.measurements import Frame, Measurements
from lipdrift.numeric.arrays import Seconds
from lipdrift.options import StreamOptions

if TYPE_CHECKING:  # a local run must not load gRPC, nor a remote one numba
    from lipdrift.bank import Bank
    from lipdrift.client import BankInfo, Security

Events: TypeAlias = Generator[Result | Activity, None, None]

_POLL_TIMEOUT: Seconds = 5.0  # after which a server counts as hung: someone waits at the page
_BACKLOG = 60  # frames that may wait for a slow recogniser: two seconds of a webcam
_COSTS_WORDS = ("slow", "time_unit", "flicker")  # faults that matter even if some word was read


class OutageError(LipdriftError):
    """The server is down or hung, so the same request may succeed later."""


@dataclass(frozen=True)
class RecordingResults:
    """What a whole recording gave.

    Attributes:
        hints: Every fault of its frames if no word was accepted, and else those that cost words.
    """

    events: list[Result | Activity]
    hints: list[Hint]

    @property
    def results(self) -> list[Result]:
        """The results among the events."""
        return [event for event in self.events if isinstance(event, Result)]


class Listener(ABC):
    """A bank that streams can be run on. Its methods block, and threads may share it."""

    file: Path | None = None
    """The bank's file, if `LocalListener.load` was given one."""

    @property
    @abstractmethod
    def bank(self) -> "Bank | BankInfo":
        """The bank, or what its server last said of it."""

    @abstractmethod
    def listen(
        self,
        frames: Iterable[Frame],
        options: StreamOptions,
        on_connection: Callable[[bool], object] | None = None,
    ) -> Events:
        """Run one stream to its end.

        With `on_connection`, a server that is lost is waited for without limit. The function is
        told False when that happens, and True whenever a server takes the stream.
        """

    def refresh(self) -> None:  # noqa: B027
        """Ask a server for its bank again, and wait only a few seconds for the answer."""

    def close(self) -> None:  # noqa: B027
        """End any connection, and the streams on it."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def check(self, options: StreamOptions) -> None:
        """Refuse options that do not suit the bank, before any input is measured."""
        from lipdrift.decoding.constraints import read_options

        read_options(self.bank.words, options)

    def recognize(self, recording: Measurements, options: StreamOptions) -> RecordingResults:
        """Read a whole recording. Every file and clip comes here, so each has one answer."""
        events = list(self.listen(recording, options))
        diagnosis = Diagnosis(self.bank.kind, self.bank.rate)
        hints = [hint for frame in recording for hint in diagnosis.push(frame.time, frame.values)]
        if any(isinstance(event, Result) and event.final and event.word for event in events):
            return RecordingResults(events, [hint for hint in hints if hint.code in _COSTS_WORDS])
        return RecordingResults(events, hints + diagnosis.close())


class LocalListener(Listener):
    """Listens with a bank in this process."""

    def __init__(self, bank: "Bank") -> None:
        self._bank = bank

    @classmethod
    def load(cls, file: Path | None) -> Self:
        """Listen with a bank's file, or with the bundled bank."""
        from lipdrift.bank.file import load_bank

        listener = cls(load_bank(file))
        listener.file = file
        return listener

    @property
    def bank(self) -> "Bank":
        return self._bank

    def listen(
        self,
        frames: Iterable[Frame],
        options: StreamOptions,
        on_connection: Callable[[bool], object] | None = None,
    ) -> Events:
        from lipdrift.recognizer import Recognizer

        for event in Recognizer(self._bank, options).run(frames):
            if not isinstance(event, Checkpoint):
                yield event


class ServerListener(Listener):
    """Listens with a server's bank. It connects when it is first used."""

    def __init__(
        self, address: str, bank_name: str = "", security: "Security | None" = None
    ) -> None:
        from lipdrift.client import Client

        self._client = Client(address, bank=bank_name, security=security)
        self._bank: BankInfo | None = None

    @property
    def bank(self) -> "BankInfo":
        with naming_outages():
            self._bank = self._bank or self._client.get_bank()
        return self._bank

    def listen(
        self,
        frames: Iterable[Frame],
        options: StreamOptions,
        on_connection: Callable[[bool], object] | None = None,
    ) -> Events:
        from lipdrift.client.resumption import PATIENCE

        with naming_outages():
            yield from self._client.stream(
                frames,
                options,
                on_hint=lambda _: None,  # callers diagnose the frames, as they do for a local bank
                on_connection=on_connection,
                patience=inf if on_connection else PATIENCE,
            )

    def refresh(self) -> None:
        with naming_outages():
            self._bank = self._client.get_bank(_POLL_TIMEOUT)

    def close(self) -> None:
        self._client.close()


@contextmanager
def naming_outages() -> Iterator[None]:
    """Raise `OutageError` if a call got no answer. A refusal stays a `ServerError`."""
    import grpc

    from lipdrift.client import ServerError

    try:
        yield
    except ServerError as error:
        if error.code in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED):
            raise OutageError(str(error)) from None
        raise


class LiveStream:
    """A stream on its own thread, for a caller that pushes frames and must never wait.

    Args:
        report: Is given each event, and any error that ends the stream, on that thread.
    """

    def __init__(
        self,
        listener: Listener,
        options: StreamOptions,
        report: Callable[[Result | Activity | LipdriftError], object],
    ) -> None:
        self._report = report
        self._waiting: queue.Queue[Frame | None] = queue.Queue(_BACKLOG)
        self._cancelled = False
        events = listener.listen(iter(self._waiting.get, None), options)
        self._thread = threading.Thread(target=self._run, args=[events], daemon=True)
        self._thread.start()

    @property
    def done(self) -> bool:
        """Whether the stream has ended."""
        return not self._thread.is_alive()

    def put(self, frame: Frame | None) -> None:
        """Add a frame. If the recogniser is far behind, the oldest one that waits is dropped."""
        if self._waiting.full():
            with suppress(queue.Empty):
                self._waiting.get_nowait()
        with suppress(queue.Full):  # the stream has just ended
            self._waiting.put_nowait(frame)

    def close(self) -> None:
        """End the stream. Its last results still come."""
        self.put(None)

    def cancel(self) -> None:
        """End the stream, and report nothing more."""
        self._cancelled = True
        self.close()

    def _run(self, events: Events) -> None:
        try:
            with closing(events):
                for event in events:
                    if self._cancelled:
                        break
                    self._report(event)
        except LipdriftError as error:
            if not self._cancelled:
                self._report(error)
        finally:
            with suppress(queue.Full):  # a client's sending thread may still wait for a frame
                self._waiting.put_nowait(None)
