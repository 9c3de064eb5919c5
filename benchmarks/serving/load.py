"""Live streams for a gRPC server, sent more cheaply than the server can read them.

A Python gRPC client spends more on a message than a server does, so on a small machine it would
measure itself. This one writes prepared HTTP/2 frames to a socket for each stream.
"""

import selectors
import socket
import struct
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

_DATA, _HEADERS, _RESET, _SETTINGS, _PING, _WINDOW_UPDATE = 0, 1, 3, 4, 6, 8
_END_STREAM = _ACK = 1
_END_HEADERS = 4
_INITIAL_WINDOW = 65_535
_LARGEST_PAYLOAD = 16_384
_REQUEST_HEADERS = {
    ":method": "POST",
    ":scheme": "http",
    ":path": "/lipdrift.v1.Recognizer/StreamingRecognize",
    ":authority": "localhost",
    "content-type": "application/grpc",
    "te": "trailers",
}


@dataclass(frozen=True)
class Script:
    """What one stream sends and is told.

    Attributes:
        requests: The configuration, then a request for each frame.
        responses: The response to each request that has one, by the request's index.
    """

    requests: Sequence[bytes]
    responses: dict[int, bytes]


@dataclass
class Played:
    """How a server kept up.

    Attributes:
        delays: For each frame that has a response, seconds from its due time to that response.
        overrun: The server fell a whole flow-control window behind.
        ended: The streams that the server refused or ended. Their delays are left out.
    """

    frames: int = 0
    delays: list[float] = field(default_factory=list)
    overrun: bool = False
    ended: int = 0


def _frame(kind: int, flags: int, stream: int, payload: bytes = b"") -> bytes:
    return struct.pack(">IBI", len(payload) << 8 | kind, flags, stream) + payload


def _message(request: bytes) -> bytes:
    return _frame(_DATA, 0, 1, struct.pack(">BI", 0, len(request)) + request)


def _opening() -> bytes:
    literals = "".join(
        f"\0{chr(len(name))}{name}{chr(len(value))}{value}"
        for name, value in _REQUEST_HEADERS.items()
    )
    wide = 2**30  # responses never wait for this side
    return (
        b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
        + _frame(_SETTINGS, 0, 0, struct.pack(">HI", 4, wide))
        + _frame(_WINDOW_UPDATE, 0, 0, struct.pack(">I", wide))
        + _frame(_HEADERS, _END_HEADERS, 1, literals.encode())
    )


class _Stream:
    """One connection with one call on it."""

    def __init__(self, port: int, first: bytes) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket.sendall(_opening() + first)
        self.window = _INITIAL_WINDOW - len(first)
        self.shared_window = self.window  # the connection's
        self.awaited = [time.perf_counter()]  # when each unanswered request was due
        self.delays: list[float] = []
        self.sent = 0  # requests after the first
        self.ended = False
        self._unread = b""

    def receive(self) -> None:
        """Read what has come, and note the delay of each response in it."""
        received = self.socket.recv(65_536)
        if not received:
            raise ConnectionError("the server hung up")
        self._unread += received
        while len(self._unread) >= 9:
            head, flags, stream = struct.unpack_from(">IBI", self._unread)
            kind, end = head & 0xFF, 9 + (head >> 8)
            if len(self._unread) < end:
                break
            payload, self._unread = self._unread[9:end], self._unread[end:]
            if kind == _DATA and self.awaited:
                self.delays.append(time.perf_counter() - self.awaited.pop(0))
            elif kind == _WINDOW_UPDATE and stream == 1:
                self.window += int.from_bytes(payload)
            elif kind == _WINDOW_UPDATE:
                self.shared_window += int.from_bytes(payload)
            elif kind in (_SETTINGS, _PING) and not flags & _ACK:
                self.socket.sendall(_frame(kind, _ACK, 0, payload if kind == _PING else b""))
            elif kind == _RESET or (kind == _HEADERS and flags & _END_STREAM):
                self.ended, self.awaited = True, []

    def send(self, data: bytes) -> bool:
        """Send an HTTP/2 frame of data, unless a flow-control window is too small."""
        size = len(data) - 9
        if size > min(self.window, self.shared_window):
            return False
        self.window -= size
        self.shared_window -= size
        self.socket.sendall(data)
        return True


class Streams:
    """`count` streams to a port on loopback. To leave drops them without a goodbye."""

    def __init__(self, port: int, script: Script, count: int) -> None:
        self._script = script
        self._messages = [_message(request) for request in script.requests]
        self._selector = selectors.DefaultSelector()
        self._streams = [_Stream(port, self._messages[0]) for _ in range(count)]
        for stream in self._streams:
            self._selector.register(stream.socket, selectors.EVENT_READ, stream)
        self._await_responses()

    def __enter__(self) -> "Streams":
        return self

    def __exit__(self, *_: object) -> None:
        self._selector.close()
        for stream in self._streams:
            stream.socket.close()

    def play(
        self,
        frames: int,
        fps: float,
        stagger: int,
        *,
        patient: bool = False,
        each_tick: Callable[[], object] = lambda: None,
    ) -> Played:
        """Send each stream its first `frames` frames, evenly interleaved.

        Streams begin over the first `stagger` frame times, so their words do not end together.
        An overrun ends the run, unless it is `patient`.
        """
        played, count = Played(), len(self._streams)
        for stream in self._streams:
            stream.delays.clear()
        began = time.perf_counter()
        for turn in range((frames + stagger - 1) * count):
            tick, number = divmod(turn, count)
            if not number:
                each_tick()
            index, stream = 1 + tick - number % stagger, self._streams[number]
            if not 1 <= index <= frames or stream.ended:
                continue
            due = began + turn / (count * fps)
            self._receive(0)
            while (wait := due - time.perf_counter()) > 0:
                self._receive(wait)
            while not (self._send(stream, index, due) or stream.ended):
                played.overrun = True
                if not patient:
                    return played
                self._receive(1)
            played.frames += 1
        self._await_responses()
        played.ended = self.ended()
        played.delays = [delay for each in self._streams if not each.ended for delay in each.delays]
        return played

    def ended(self) -> int:
        """How many streams the server has refused or ended."""
        return sum(stream.ended for stream in self._streams)

    def rush(self, frames: int) -> None:
        """Send each stream its first `frames` frames as fast as the server takes them."""
        for stream in self._streams:
            for index in range(1, frames + 1):
                while not (self._send(stream, index, time.perf_counter()) or stream.ended):
                    self._receive(1)
        self._await_responses()

    def top_up(self) -> int:
        """Send each stream as many further frames as fit at once, and count all sent so far."""
        self._receive(0)
        for stream in self._streams:
            while stream.sent + 1 < len(self._messages) and not stream.ended:
                if not self._send(stream, stream.sent + 1, time.perf_counter()):
                    break
        return sum(stream.sent for stream in self._streams)

    def withhold_end(self, size: int, patience: float) -> None:
        """Send each stream all but the last of a request's `size` bytes, as if it had stalled."""
        left = dict.fromkeys(self._streams, size - 1)
        for stream in self._streams:
            stream.send(_frame(_DATA, 0, 1, struct.pack(">BI", 0, size)))
        deadline = time.monotonic() + patience
        while left and time.monotonic() < deadline:
            self._receive(0.001)
            for stream in left:
                part = min(left[stream], stream.window, stream.shared_window, _LARGEST_PAYLOAD)
                if part and stream.send(_frame(_DATA, 0, 1, bytes(part))):
                    left[stream] -= part
            left = {stream: rest for stream, rest in left.items() if rest and not stream.ended}

    def _send(self, stream: _Stream, index: int, due: float) -> bool:
        if stream.ended or not stream.send(self._messages[index]):
            return False
        stream.sent = index
        if index in self._script.responses:
            stream.awaited.append(due)
        return True

    def _receive(self, timeout: float) -> None:
        for key, _ in self._selector.select(timeout):
            key.data.receive()

    def _await_responses(self) -> None:
        deadline = time.monotonic() + 60
        for stream in self._streams:
            while stream.awaited:
                if time.monotonic() > deadline:
                    raise TimeoutError("the server owes responses")
                self._receive(1)
