"""The three methods of `lipdrift.v1.Recognizer`."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

import grpc

from lipdrift import wire
from lipdrift.bank import Bank
from lipdrift.errors import LipdriftError
from lipdrift.events import Event, Result
from lipdrift.recognizer import Recognizer
from lipdrift.v1 import recognizer_pb2 as pb
from lipdrift_server.admission import Admission, Seat
from lipdrift_server.banks import Banks, bank_name
from lipdrift_server.calls import Call, Context, handling
from lipdrift_server.images import Images
from lipdrift_server.metrics import SERVICE, Metrics
from lipdrift_server.refusal import over_limit
from lipdrift_server.settings import ServerSettings
from lipdrift_server.stream import Report, Stream
from lipdrift_server.tokens import Tokens


class Service:
    """Answers calls from the parts that a server has assembled."""

    def __init__(
        self,
        settings: ServerSettings,
        banks: Banks,
        tokens: Tokens,
        admission: Admission,
        images: Images,
        metrics: Metrics,
    ) -> None:
        self._settings, self._banks, self._tokens = settings, banks, tokens
        self._admission, self._images, self._metrics = admission, images, metrics

    def handler(self) -> grpc.GenericRpcHandler:
        """What a gRPC server routes this service's calls to."""
        return grpc.method_handlers_generic_handler(
            SERVICE,
            {
                "StreamingRecognize": grpc.stream_stream_rpc_method_handler(self._streaming),
                "Recognize": grpc.unary_unary_rpc_method_handler(self._recognize),
                "GetBank": grpc.unary_unary_rpc_method_handler(self._get_bank),
            },
        )

    async def _streaming(self, _: object, context: Context) -> None:
        async with (
            self._call("StreamingRecognize", context) as call,
            self._admission.seat() as seat,
        ):
            data = await context.read()
            first = call.parse(pb.StreamingRecognizeRequest, data) if data else None
            if first is None or not first.HasField("streaming_config"):
                early = "frame 0: " if first and first.HasField("frames") else ""
                raise LipdriftError(f"{early}a stream's first request must hold streaming_config")

            async def report(events: list[Event]) -> None:
                await call.write(wire.events_message(events))

            async with self._stream(call, seat, first.streaming_config, report) as stream:
                await call.write(pb.StreamingRecognizeResponse(bank=_describe(stream.bank)))
                while isinstance(data := await context.read(), bytes):
                    frames = call.parse(pb.StreamingRecognizeRequest, data).frames.frames
                    if not frames:
                        raise LipdriftError("each request after the first must hold frames")
                    await stream.feed(frames)
                await stream.finish()

    async def _recognize(self, data: bytes, context: Context) -> bytes:
        async with self._call("Recognize", context) as call, self._admission.seat() as seat:
            request = call.parse(pb.RecognizeRequest, data)
            if not request.frames:
                raise LipdriftError("the take holds no frames")
            results: list[Result] = []

            async def report(events: list[Event]) -> None:
                results.extend(event for event in events if isinstance(event, Result))

            config = pb.StreamingConfig(config=request.config, single=True)
            async with self._stream(call, seat, config, report) as stream:
                await stream.feed(request.frames)
                await stream.finish()
            return call.encode(pb.RecognizeResponse(result=wire.result_message(results[-1])))

    async def _get_bank(self, data: bytes, context: Context) -> bytes:
        async with self._call("GetBank", context) as call:
            request = call.parse(pb.GetBankRequest, data)
            async with self._lease(call, request.bank) as bank:
                return call.encode(pb.GetBankResponse(bank=_describe(bank)))

    def _call(self, method: str, context: Context) -> contextlib.AbstractAsyncContextManager[Call]:
        return handling(context, self._tokens, self._metrics.methods[method])

    def _lease(self, call: Call, asked: str) -> contextlib.AbstractAsyncContextManager[Bank]:
        name = bank_name(asked)
        call.permit.check(name)
        return self._banks.lease(name)

    @contextlib.asynccontextmanager
    async def _stream(
        self, call: Call, seat: Seat, config: pb.StreamingConfig, report: Report
    ) -> AsyncIterator[Stream]:
        size, limit = config.config.ByteSize(), self._settings.max_grammar_bytes
        if size > limit:
            what = f"{size} bytes of grammar, vocabulary and priors"
            raise over_limit(what, limit, "max-grammar-bytes")
        seat.progress(in_word=config.single)
        async with self._lease(call, config.config.bank) as bank:
            # A large grammar takes longer to compile than other streams should wait.
            recognizer = await asyncio.to_thread(
                Recognizer, bank, wire.read_options(config), config.checkpoint or None
            )
            with Stream(
                bank,
                recognizer,
                config.single,
                seat,
                report,
                self._settings,
                self._images,
                self._metrics,
            ) as stream:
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
            bank.hands_free_threshold,
            bank.fingerprint,
            bank.columns,
        )
    )
