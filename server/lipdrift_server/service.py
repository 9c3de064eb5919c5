"""The methods of `lipdrift.v1.Recognizer`."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from time import monotonic, time
from typing import NamedTuple

import grpc

from lipdrift import wire
from lipdrift.bank import Bank
from lipdrift.diagnosis import Hint
from lipdrift.errors import LipdriftError
from lipdrift.events import Event, Result
from lipdrift.options import StreamOptions
from lipdrift.recognizer import Recognizer
from lipdrift.v1 import recognizer_pb2 as pb
from lipdrift_server import session_tokens
from lipdrift_server.admission import Admission, Slot
from lipdrift_server.bank_files import bank_name
from lipdrift_server.banks import Banks
from lipdrift_server.calls import Call, parse
from lipdrift_server.frames import Frames, OneFrameReader, frames_of
from lipdrift_server.memory import SMALL_BYTES
from lipdrift_server.permits import needs_token
from lipdrift_server.refusal import Refusal, over_limit
from lipdrift_server.reporting import Send
from lipdrift_server.routing import Handler
from lipdrift_server.stream import Shared, Stream

RECOGNIZER = pb.DESCRIPTOR.services_by_name["Recognizer"]

_PACKING_BYTES = 32  # a request's tags and lengths, at most


class _Configuration(NamedTuple):
    """What is kept of a configuration. A parsed message can be many times its request's size."""

    bank: str
    options: StreamOptions
    checkpoint: bytes


class Service:
    """Answers calls from the parts that a server has assembled."""

    def __init__(self, banks: Banks, admission: Admission, shared: Shared) -> None:
        self._banks, self._admission, self._shared = banks, admission, shared
        self._settings = shared.settings

    def methods(self) -> dict[str, Handler]:
        """The handler of each method."""
        return {
            "StreamingRecognize": self._streaming,
            "Recognize": self._recognize,
            "GetBank": self._get_bank,
            "CreateToken": self._create_token,
        }

    async def _streaming(self, call: Call) -> None:
        async def send(events: list[Event], hints: list[Hint]) -> None:
            await call.write(wire.events_message(events, hints))

        with self._admission.admit(call) as slot:
            async with self._stream(slot, self._opening(await call.receive()), send) as stream:
                await call.write(self._acceptance(stream.bank))
                read_one = OneFrameReader(stream.bank.width).read
                data = await call.receive(large=True)
                while data is not None:
                    if frame := read_one(data):
                        await stream.feed_one(*frame)
                    else:
                        frames = await self._frames(pb.StreamingRecognizeRequest, data, stream.bank)
                        del data
                        await stream.feed(frames)
                        del frames
                    data = await call.receive()
                await stream.finish()

    async def _recognize(self, call: Call) -> pb.RecognizeResponse:
        response = pb.RecognizeResponse()

        async def send(events: list[Event], hints: list[Hint]) -> None:
            response.hints.extend(map(wire.hint_message, hints))
            for event in events:
                if isinstance(event, Result):
                    response.result.CopyFrom(wire.result_message(event))

        with self._admission.admit(call) as slot:
            data = await call.receive(large=True) or b""
            configuration = self._configuration(
                pb.StreamingConfig(config=parse(pb.RecognizeRequest, data).config, single=True)
            )
            async with self._stream(slot, configuration, send) as stream:
                frames = await self._frames(pb.RecognizeRequest, data, stream.bank)
                del data
                await stream.feed(frames)
                await stream.finish()
        return response

    async def _get_bank(self, call: Call) -> pb.GetBankResponse:
        name = (await call.request(pb.GetBankRequest, large=False)).bank
        async with self._lease(call, name) as bank:
            return pb.GetBankResponse(bank=_describe(bank))

    async def _create_token(self, call: Call) -> pb.CreateTokenResponse:
        request, permit = await call.request(pb.CreateTokenRequest, large=False), call.permit
        if not permit.digest:
            raise needs_token()
        if permit.token_length < session_tokens.SHORTEST_ISSUER:
            raise Refusal(
                grpc.StatusCode.PERMISSION_DENIED,
                "only a token from the server's file may create others, and it must have "
                f"{session_tokens.SHORTEST_ISSUER} characters or more: try `openssl rand -hex 24`",
            )
        person, longest = bank_name(request.person), session_tokens.LONGEST_LIFETIME
        (permit.check_write if request.teach else permit.check)(person)
        seconds = (
            request.seconds if request.HasField("seconds") else session_tokens.DEFAULT_LIFETIME
        )
        if not 0 < seconds <= longest:
            raise LipdriftError(f"a token must last more than 0 and at most {longest:g} seconds")
        session = session_tokens.Session(person, request.teach, time() + seconds)
        return pb.CreateTokenResponse(token=session_tokens.seal(session, permit.digest))

    def _opening(self, data: bytes | None) -> _Configuration:
        first = parse(pb.StreamingRecognizeRequest, data or b"")
        if not first.HasField("streaming_config"):
            early = "frame 0: " if first.WhichOneof("request") else ""
            raise LipdriftError(f"{early}a stream's first request must hold streaming_config")
        return self._configuration(first.streaming_config)

    def _configuration(self, config: pb.StreamingConfig) -> _Configuration:
        size = config.ByteSize() - len(config.checkpoint)
        limit = self._settings.max_grammar_bytes
        if size > limit:
            what = f"{size} bytes of grammar, vocabulary and priors"
            raise over_limit(what, limit, "max-grammar-bytes")
        return _Configuration(config.config.bank, wire.read_options(config), config.checkpoint)

    def _acceptance(self, bank: Bank) -> pb.StreamingRecognizeResponse:
        room = min(SMALL_BYTES, self._settings.max_message_bytes) - _PACKING_BYTES
        fitting = min(room // (8 + 4 * bank.width), self._settings.max_frames_per_message)
        return pb.StreamingRecognizeResponse(
            bank=_describe(bank), packed_frames_per_request=max(fitting, 1), revision=wire.REVISION
        )

    async def _frames(
        self,
        kind: type[pb.StreamingRecognizeRequest] | type[pb.RecognizeRequest],
        data: bytes,
        bank: Bank,
    ) -> Frames:
        if is_large := len(data) > SMALL_BYTES:
            await self._shared.scheduler.turn()
        began = monotonic()
        request: pb.StreamingRecognizeRequest | pb.RecognizeRequest = parse(kind, data)
        frames = frames_of(request, bank, self._settings.max_frames_per_message)
        if is_large:
            self._shared.load.count(0, 1, monotonic() - began, live=False)
        if len(frames):
            return frames
        if kind is pb.RecognizeRequest:
            raise LipdriftError("the take holds no frames")
        raise LipdriftError("each request after the first must hold frames")

    def _lease(self, call: Call, asked: str) -> contextlib.AbstractAsyncContextManager[Bank]:
        name = bank_name(asked)
        call.permit.check(name)
        return self._banks.lease(name, call.end, people=not call.permit.is_guest)

    @contextlib.asynccontextmanager
    async def _stream(
        self, slot: Slot, configuration: _Configuration, send: Send
    ) -> AsyncIterator[Stream]:
        name, options, checkpoint = configuration
        slot.in_word = slot.single = options.single
        if checkpoint:
            slot.resumed = True
            slot.pace.resume()
        async with self._lease(slot.call, name) as bank:
            # A large grammar takes longer to compile than other streams should wait.
            recognizer = await asyncio.to_thread(Recognizer, bank, options, checkpoint or None)
            with Stream(bank, recognizer, slot, send, self._shared) as stream:
                yield stream


def _describe(bank: Bank) -> pb.Bank:
    return wire.bank_message(
        wire.BankInfo(
            bank.words,
            bank.kind,
            bank.width,
            bank.rate,
            bank.model,
            bank.threshold,
            bank.fingerprint,
            bank.columns,
        )
    )
