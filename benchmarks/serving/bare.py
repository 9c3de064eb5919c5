"""The peer: a grpc.aio server that reads the same requests and scores nothing.

It has lipdrift's transport options, and sends the same responses, which it is given in a file.
"""

import asyncio
import json
import sys
from collections.abc import AsyncIterator
from pathlib import Path

import grpc

from lipdrift.v1 import recognizer_pb2 as pb


async def serve(port: int, responses: dict[int, bytes], options: list[tuple[str, int]]) -> None:
    async def stream(
        requests: AsyncIterator[pb.StreamingRecognizeRequest], _: object
    ) -> AsyncIterator[bytes]:
        index = 0
        async for _request in requests:
            if index in responses:
                yield responses[index]
            index += 1

    method = grpc.stream_stream_rpc_method_handler(stream, pb.StreamingRecognizeRequest.FromString)
    handler = grpc.method_handlers_generic_handler(
        "lipdrift.v1.Recognizer", {"StreamingRecognize": method}
    )
    server = grpc.aio.server(handlers=[handler], options=options)
    server.add_insecure_port(f"127.0.0.1:{port}")
    await server.start()
    await server.wait_for_termination()


if __name__ == "__main__":
    given = json.loads(Path(sys.argv[1]).read_text())
    responses = {int(index): bytes.fromhex(data) for index, data in given["responses"].items()}
    options = [tuple(pair) for pair in given["options"]]
    asyncio.run(serve(given["port"], responses, options))
