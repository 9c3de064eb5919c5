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
from lipdrift_server.access import session_tokens
from lipdrift_server.access.permits import needs_token
from lipdrift_server.bank_files import bank_name
from lipdrift_server.banks import Banks
from lipdrift_server.calls import Call, parse
from lipdrift_server.limits.admission import Admission, Slot
from lipdrift_server.limits.budget import SMALL_BYTES
from lipdrift_server.recognition.frames import Decoded, FrameDecoder, FramesRequest
from lipdrift_server.recognition.reporting import Reporter, Send
from lipdrift_server.recognition.stream import SharedResources, StreamFeeder
from lipdrift_server.refusal import Refusal, over_limit
from lipdrift_server.routing import Handler
from lipdrift_server.settings import ServerSettings

RECOGNIZER = pb.DESCRIPTOR.services_by_name["Recognizer"]

_PACKING_BYTES = 32  # a request's tags and lengths, at most


class _Configuration(NamedTuple):
    """A stream's configuration. Its message is not kept, since that can be very large."""

    bank: str
    options: StreamOptions
    checkpoint: bytes


class RecognizerService:
    """Answers the calls that the router has let in."""

    def __init__(
        self, settings: ServerSettings, banks: Banks, admission: Admission, shared: SharedResources
    ) -> None:
        self._settings, self._banks = settings, banks
        self._admission, self._shared = admission, shared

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
                data = await call.receive(large=True)
                while data is not None:
                    frames = await self._decode(pb.StreamingRecognizeRequest, data, stream)
                    del data  # the budget counts one copy of a request, and none during a read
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
                frames = await self._decode(pb.RecognizeRequest, data, stream)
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
        session = session_tokens.SessionToken(person, request.teach, time() + seconds)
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
        frame_bytes = 8 + 4 * bank.width  # a double for the time, and a float for each value
        fitting = min(room // frame_bytes, self._settings.max_frames_per_message)
        return pb.StreamingRecognizeResponse(
            bank=_describe(bank), packed_frames_per_request=max(fitting, 1), revision=wire.REVISION
        )

    async def _decode(
        self, kind: type[FramesRequest], data: bytes, stream: StreamFeeder
    ) -> Decoded:
        if len(data) <= SMALL_BYTES:
            return stream.decoder.decode(parse(kind, data))
        await self._shared.wait_for_turn()
        began = monotonic()
        frames = stream.decoder.decode(parse(kind, data))
        self._shared.meter.count(0, 1, monotonic() - began, live=False)
        return frames

    def _lease(self, call: Call, asked: str) -> contextlib.AbstractAsyncContextManager[Bank]:
        name = bank_name(asked)
        call.permit.check(name)
        return self._banks.lease(name, call.end, people=not call.permit.is_guest)

    @contextlib.asynccontextmanager
    async def _stream(
        self, slot: Slot, configuration: _Configuration, send: Send
    ) -> AsyncIterator[StreamFeeder]:
        name, options, checkpoint = configuration
        slot.in_word = options.single
        if checkpoint:
            slot.limiter.resume()
        async with self._lease(slot.call, name) as bank:
            # A large grammar takes longer to compile than other streams should wait.
            recognizer = await asyncio.to_thread(Recognizer, bank, options, checkpoint or None)
            reporter = Reporter(
                bank,
                slot,
                send,
                self._settings.max_frame_rate,
                self._shared.metrics,
                single=options.single,
                resumed=bool(checkpoint),
            )
            decoder = FrameDecoder(bank.kind, bank.width, self._settings.max_frames_per_message)
            with StreamFeeder(bank, decoder, recognizer, slot, reporter, self._shared) as stream:
                yield stream


def _describe(bank: Bank) -> pb.Bank:
    return pb.Bank(
        words=bank.words,
        kind=wire.KINDS[bank.kind],
        width=bank.width,
        rate=bank.rate,
        model=bank.model,
        threshold=bank.threshold,
        hands_free_threshold=bank.threshold,
        fingerprint=bank.fingerprint,
        columns=bank.columns,
    )
