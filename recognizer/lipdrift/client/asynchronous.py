"""The asyncio client."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, AsyncIterable, Iterable
from dataclasses import replace
from typing import Self, TypeAlias

import grpc

from lipdrift import wire
from lipdrift.client.channel import UNARY_TIMEOUT, open_async_channel
from lipdrift.client.errors import explaining
from lipdrift.client.outbox import depends_on_bank, in_groups
from lipdrift.client.resumption import PATIENCE, OnConnection, OnHint, Resumption
from lipdrift.client.security import Security, metadata
from lipdrift.events import Activity, Result
from lipdrift.measurements import Frame, Measurements
from lipdrift.numeric.arrays import Seconds
from lipdrift.options import StreamOptions
from lipdrift.v1 import recognizer_pb2 as pb
from lipdrift.v1.recognizer_pb2_grpc import RecognizerStub

_DEFAULTS = StreamOptions()
_Frames: TypeAlias = Iterable[Frame] | AsyncIterable[Frame]
_Call: TypeAlias = (
    "grpc.aio.StreamStreamCall[pb.StreamingRecognizeRequest, pb.StreamingRecognizeResponse]"
)


class AsyncClient:
    """`Client` for asyncio, with the same arguments. Make it in the loop that will use it."""

    def __init__(self, address: str, *, bank: str = "", security: Security | None = None) -> None:
        self._address, self._bank, self._security = address, bank, security or Security()
        self._channel = open_async_channel(address, self._security)
        self._stub = RecognizerStub(self._channel)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Close the connection, and with it any stream that is still open."""
        await self._channel.close()

    async def get_bank(self, timeout: Seconds = UNARY_TIMEOUT) -> wire.BankInfo:
        """Describe the bank that a stream would get now."""
        request = pb.GetBankRequest(bank=self._bank)
        with explaining(self._address):
            response = await self._stub.GetBank(request, timeout=timeout, metadata=self._headers())
        return wire.read_bank(response.bank)

    async def create_token(self, *, teach: bool = False, seconds: Seconds | None = None) -> str:
        """A short-lived token for this client's bank or person alone. See `Client`."""
        request = pb.CreateTokenRequest(person=self._bank, teach=teach, seconds=seconds)
        with explaining(self._address):
            call = self._stub.CreateToken(request, timeout=UNARY_TIMEOUT, metadata=self._headers())
            return (await call).token

    async def recognize(
        self,
        frames: _Frames,
        options: StreamOptions = _DEFAULTS,
        *,
        on_hint: OnHint | None = None,
    ) -> Result:
        """Recognise a take that holds exactly one word."""
        events = self.stream(frames, replace(options, single=True, interim=False), on_hint=on_hint)
        (result,) = [event async for event in events if isinstance(event, Result)]
        return result

    async def stream(
        self,
        frames: _Frames,
        options: StreamOptions = _DEFAULTS,
        *,
        on_hint: OnHint | None = None,
        on_connection: OnConnection | None = None,
        patience: Seconds = PATIENCE,
    ) -> AsyncGenerator[Result | Activity, None]:
        """Send frames as they come, and yield results as they form. See `Client.stream`."""
        columns: tuple[str, ...] = ()
        if isinstance(frames, Measurements) and depends_on_bank(frames):
            bank = await self.get_bank()
            frames = frames.in_order_of(bank.columns).timed_at(bank.rate)
            columns = frames.columns
        resumption = Resumption(
            self._address, self._bank, options, columns, on_hint, on_connection, patience
        )
        source = _FrameTask(frames, resumption)
        try:
            while True:
                resumption.begin_call()
                with explaining(self._address):
                    call = self._stub.StreamingRecognize(metadata=self._headers())
                writer = source.start_writing(call)
                try:
                    async for response in call:
                        for event in resumption.receive(response):
                            yield event
                    return
                except grpc.RpcError as error:
                    pause = resumption.pause_after(error)
                except asyncio.CancelledError:
                    if source.error:
                        raise source.error from source.error.__cause__
                    raise
                finally:
                    call.cancel()
                    await _cancel(writer)
                await asyncio.sleep(pause)
        finally:
            await source.stop()

    def _headers(self) -> tuple[tuple[str, str], ...]:
        return metadata(self._security, self._address)


class _FrameTask:
    """Reads the caller's frames in a task that outlives each call.

    If a broken call cancelled the read, that would end the caller's generator.
    """

    def __init__(self, frames: _Frames, resumption: Resumption) -> None:
        self.error: Exception | None = None
        self._resumption = resumption
        self._wanted, self._delivered = asyncio.Event(), asyncio.Event()
        self._reader = asyncio.create_task(self._read(frames))

    def start_writing(self, call: _Call) -> asyncio.Task[None]:
        """Send the outbox as it fills. The call's reader reports whatever breaks the call."""
        writer = asyncio.create_task(self._write(call))

        def stop_writing(_: object) -> None:
            # A write that failed as the call ended would replace the server's status with
            # INTERNAL: https://github.com/grpc/grpc/issues/36066
            writer.cancel()

        call.add_done_callback(stop_writing)
        return writer

    async def stop(self) -> None:
        """Read no more."""
        await _cancel(self._reader)

    async def _write(self, call: _Call) -> None:
        outbox = self._resumption.outbox
        with contextlib.suppress(grpc.RpcError, asyncio.InvalidStateError):
            while outbox or not self._reader.done():
                if outbox:
                    await call.write(outbox.next_request())
                else:
                    self._delivered.clear()
                    self._wanted.set()
                    await self._delivered.wait()
            if self.error:
                call.cancel()
            else:
                await call.done_writing()

    async def _read(self, frames: _Frames) -> None:
        try:
            await self._wanted.wait()
            if isinstance(frames, AsyncIterable):
                async for frame in frames:
                    await self._deliver([frame])
            else:
                for group in in_groups(frames):
                    await self._deliver(group)
        except Exception as error:
            self.error = error
        finally:
            self._delivered.set()

    async def _deliver(self, group: list[Frame]) -> None:
        """Put frames in the outbox, and wait until the writer wants more."""
        self._resumption.send(group)
        self._wanted.clear()
        self._delivered.set()
        await self._wanted.wait()


async def _cancel(task: asyncio.Task[None]) -> None:
    task.cancel()
    await asyncio.wait([task])
