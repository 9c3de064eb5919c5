"""The blocking client."""

import atexit
import threading
import time
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace

import grpc

from lipdrift import wire
from lipdrift.client.channel import UNARY_TIMEOUT, BaseClient
from lipdrift.client.errors import explaining
from lipdrift.client.outbox import depends_on_bank, in_groups
from lipdrift.client.resumption import PATIENCE, OnConnection, OnHint, Resumption
from lipdrift.client.security import Security
from lipdrift.events import Activity, Result
from lipdrift.measurements import Frame, Measurements
from lipdrift.numeric.arrays import Seconds
from lipdrift.options import StreamOptions
from lipdrift.v1 import recognizer_pb2 as pb
from lipdrift.v1.recognizer_pb2_grpc import RecognizerStub

_DEFAULTS = StreamOptions()
_LONGEST_READ: Seconds = 3.0  # of a frame, on a busy machine. A longer one waits for a camera.


class Client(BaseClient):
    """A connection to a server, which any number of threads and streams may share.

    Args:
        address: `host:port`. Streams are spread over all the addresses of the host.
        bank: The name of a bank in the server's folder. Empty for its default bank.
        security: TLS and token files. None for a plain connection.
    """

    def __init__(self, address: str, *, bank: str = "", security: Security | None = None) -> None:
        super().__init__(address, security)
        self._bank, self._stub = bank, RecognizerStub(self._channel)

    def get_bank(self, timeout: Seconds = UNARY_TIMEOUT) -> wire.BankInfo:
        """Describe the bank that a stream would get now."""
        request = pb.GetBankRequest(bank=self._bank)
        with explaining(self._address):
            return wire.read_bank(self._stub.GetBank(request, timeout, self._headers()).bank)

    def create_token(self, *, teach: bool = False, seconds: Seconds | None = None) -> str:
        """A short-lived token for this client's bank or person alone, to hand to a browser.

        It lasts 15 minutes unless `seconds` says otherwise. With `teach` it may also see, change
        and erase the person's words and takes.
        """
        request = pb.CreateTokenRequest(person=self._bank, teach=teach, seconds=seconds)
        with explaining(self._address):
            return self._stub.CreateToken(request, UNARY_TIMEOUT, self._headers()).token

    def recognize(
        self,
        frames: Iterable[Frame],
        options: StreamOptions = _DEFAULTS,
        *,
        on_hint: OnHint | None = None,
    ) -> Result:
        """Recognise a take that holds exactly one word."""
        events = self.stream(frames, replace(options, single=True, interim=False), on_hint=on_hint)
        (result,) = (event for event in events if isinstance(event, Result))
        return result

    def stream(
        self,
        frames: Iterable[Frame],
        options: StreamOptions = _DEFAULTS,
        *,
        on_hint: OnHint | None = None,
        on_connection: OnConnection | None = None,
        patience: Seconds = PATIENCE,
    ) -> Generator[Result | Activity, None, None]:
        """Send frames as they come, from another thread, and yield results as they form.

        If the server goes away, the stream resumes by itself and no final is lost or repeated.
        An exception that `frames` raises ends the stream and reaches the caller as it is.
        `on_hint` is told each reason why the frames may give no words. By default it is logged.
        `on_connection` is told True whenever a server accepts the stream, and False when that
        server is lost. The stream tries to resume for `patience` seconds, which may be `math.inf`.
        """
        columns: tuple[str, ...] = ()
        if isinstance(frames, Measurements) and depends_on_bank(frames):
            bank = self.get_bank()
            frames = frames.in_order_of(bank.columns).timed_at(bank.rate)
            columns = frames.columns
        resumption = Resumption(
            self._address, self._bank, options, columns, on_hint, on_connection, patience
        )
        source = _FrameSource(in_groups(frames), resumption)
        try:
            while True:
                try:
                    yield from self._call(source, resumption)
                    return
                except grpc.RpcError as error:
                    failure = error
                if source.error:
                    raise source.error
                time.sleep(resumption.pause_after(failure))
        finally:
            source.stop()

    def _call(self, source: "_FrameSource", resumption: Resumption) -> Iterator[Result | Activity]:
        resumption.begin_call()
        with explaining(self._address):
            call = self._stub.StreamingRecognize(source.requests(), metadata=self._headers())
        try:
            source.call = call
            if source.error:
                call.cancel()
            for response in call:
                yield from resumption.receive(response)
        finally:
            call.cancel()


class _FrameSource:
    """Reads the caller's frames on gRPC's sending thread. Each call has its own such thread."""

    def __init__(self, frames: Iterator[list[Frame]], resumption: Resumption) -> None:
        self.call: grpc.RpcContext | None = None
        self.error: BaseException | None = None
        self._frames, self._resumption = frames, resumption
        self._reading = threading.Lock()
        self._stopped = threading.Event()
        # gRPC's sending threads are daemons. Python kills those as it exits, which aborts the
        # process if one is inside the face tracker's C++.
        atexit.register(self.stop, _LONGEST_READ)

    def requests(self) -> Iterator[pb.StreamingRecognizeRequest]:
        """The requests of the call that has just begun."""
        outbox = self._resumption.outbox

        def drain() -> Iterator[pb.StreamingRecognizeRequest]:
            while outbox:
                yield outbox.next_request()
                if not outbox:
                    # A broken call's thread may still be reading: its frame lands in this outbox.
                    with self._reading:
                        if not outbox and outbox is self._resumption.outbox:
                            self._read_frames()
            if self.error:
                # Ending the requests here would make the server report a word from half a take.
                self._stopped.wait()

        return drain()

    def stop(self, patience: Seconds = 1.0) -> None:
        """Read no more. Wait a moment for a read in progress, so the caller can close `frames`."""
        self._stopped.set()
        if self._reading.acquire(timeout=patience):
            self._reading.release()
            atexit.unregister(self.stop)

    def _read_frames(self) -> None:
        if self.error or self._stopped.is_set():
            return
        try:
            self._resumption.send(next(self._frames))
        except StopIteration:
            pass
        except BaseException as error:
            self.error = error
            if self.call:
                self.call.cancel()
