"""Resumes a stream in a new call when its call breaks.

The client keeps the server's last checkpoint and the frames since then. When a call breaks, the
next one opens with that checkpoint and those frames, so no final is lost or repeated. Nothing
here touches the network: the blocking and the asyncio client both drive it.
"""

import logging
import math
import random
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import TypeAlias

import grpc

from lipdrift import wire
from lipdrift.client.errors import ServerError, explain
from lipdrift.client.outbox import Outbox
from lipdrift.diagnosis import Hint
from lipdrift.events import Activity, Result
from lipdrift.measurements import Frame
from lipdrift.numeric.arrays import Seconds
from lipdrift.options import StreamOptions
from lipdrift.v1 import recognizer_pb2 as pb

OnHint: TypeAlias = Callable[[Hint], object]
OnConnection: TypeAlias = Callable[[bool], object]

PATIENCE: Seconds = 30.0
"""How long a stream tries to resume before it gives up, by default."""

# For a new stream: long enough to pass over a replica that is full or stopping, and short enough
# that the user soon hears of an absent server.
_FIRST_PATIENCE: Seconds = 1.2
_LONGEST_PAUSE: Seconds = 1.0

# Through a proxy, the death of a replica can arrive as any of these.
_BROKEN = (
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.INTERNAL,
    grpc.StatusCode.UNKNOWN,
    grpc.StatusCode.CANCELLED,
)


class Resumption:
    """The state of one stream across its calls. `send` may be called from another thread.

    Args:
        columns: The names of the frames' values, if they have any.

    Attributes:
        outbox: The requests that the current call has yet to send.
    """

    def __init__(
        self,
        address: str,
        bank: str,
        options: StreamOptions,
        columns: tuple[str, ...] = (),
        on_hint: OnHint | None = None,
        on_connection: OnConnection | None = None,
        patience: Seconds = PATIENCE,
    ) -> None:
        self.outbox = Outbox(pb.StreamingConfig(), ())
        self._address, self._bank, self._options = address, bank, options
        self._on_hint = on_hint or _log
        # The codes of all hints so far, and of those that a new call has yet to repeat.
        self._hinted, self._hinted_in_earlier_calls = set[str](), set[str]()
        self._columns, self._on_connection, self._patience = columns, on_connection, patience
        self._lock = threading.Lock()
        self._kept: deque[Frame] = deque()
        self._checkpoint = b""
        self._last_final_end = -math.inf
        self._ever_accepted = self._accepted = False
        self._broken_since: Seconds | None = None

    def begin_call(self) -> None:
        """Start a new outbox: the configuration, then every frame since the checkpoint."""
        config = wire.config_message(self._bank, self._options, self._checkpoint)
        self._accepted, self._hinted_in_earlier_calls = False, set(self._hinted)
        with self._lock:
            self.outbox = Outbox(config, self._kept)

    def send(self, frames: Iterable[Frame]) -> None:
        """Put frames in the outbox, and keep them until a checkpoint has passed them."""
        copies = [
            Frame(float(time), None if values is None else wire.copy_row(values))
            for time, values in frames
        ]
        with self._lock:
            self._kept.extend(copies)
            self.outbox.extend(copies)

    def receive(self, response: pb.StreamingRecognizeResponse) -> list[Result | Activity]:
        """Note a response's checkpoint, and return what it holds that is new to the caller."""
        if response.HasField("checkpoint") or not self._ever_accepted:
            self._broken_since = None
        if not self._accepted:
            self._accept(response)
        for hint in response.hints:
            if hint.code not in self._hinted_in_earlier_calls:
                self._on_hint(wire.read_hint(hint))
            self._hinted.add(hint.code)
            self._hinted_in_earlier_calls.discard(hint.code)
        if response.HasField("checkpoint"):
            self._checkpoint = response.checkpoint.state
            self._forget_before(response.checkpoint.resend_from)
        events = []
        for event in wire.read_events(response):
            if isinstance(event, Result) and event.final:
                # The last word of all has no checkpoint after it, and its call can still break.
                if event.end <= self._last_final_end:
                    continue
                self._last_final_end = event.end
            events.append(event)
        return events

    def pause_after(self, error: grpc.RpcError) -> Seconds:
        """How long to wait before the next call. Raises ServerError if there should be none."""
        code = error.code()
        if code == grpc.StatusCode.FAILED_PRECONDITION and self._checkpoint:
            # The server has another bank now. Start afresh, after the last word reported.
            self._checkpoint = b""
            self._forget_before(math.nextafter(self._last_final_end, math.inf))
            return 0.0
        if self._accepted and self._on_connection:
            self._on_connection(False)
        replica_is_full = code == grpc.StatusCode.RESOURCE_EXHAUSTED and not self._accepted
        if self._broken_since is None:
            self._broken_since = time.monotonic()
        waited = time.monotonic() - self._broken_since
        patience = self._patience if self._ever_accepted else _FIRST_PATIENCE
        if (code in _BROKEN or replica_is_full) and waited < patience:
            # At random, so that the streams of one replica do not all return at once.
            return min(0.05 + waited / 2, _LONGEST_PAUSE) * random.uniform(0.5, 1.0)
        raise explain(error, self._address) from None

    def _accept(self, first: pb.StreamingRecognizeResponse) -> None:
        options = self._options
        # A server ignores the fields that it does not know, and would report the wrong commands.
        unknown = {
            "a wake phrase": options.wake and not first.packed_frames_per_request,
            "always-on words": options.always_on and not first.revision,
            "a sentence timeout": options.sentence_timeout != StreamOptions.sentence_timeout
            and not first.revision,
        }
        if feature := next((name for name, needed in unknown.items() if needed), None):
            message = f"the server at {self._address} is too old for {feature}: upgrade it"
            raise ServerError(message, grpc.StatusCode.UNIMPLEMENTED)
        if self._columns and first.bank.columns and tuple(first.bank.columns) != self._columns:
            message = "the server's bank has changed, and reads other columns: start again"
            raise ServerError(message, grpc.StatusCode.FAILED_PRECONDITION)
        if first.packed_frames_per_request:
            self.outbox.pack(first.packed_frames_per_request, first.bank.width)
        self._ever_accepted = self._accepted = True
        if self._on_connection:
            self._on_connection(True)

    def _forget_before(self, moment: Seconds) -> None:
        with self._lock:
            while self._kept and self._kept[0].time < moment:
                self._kept.popleft()


def _log(hint: Hint) -> None:
    logging.getLogger("lipdrift.client").warning("%s", hint.message)
