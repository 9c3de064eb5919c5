import asyncio
import functools
import subprocess

import pytest

from lipdrift.client import AsyncClient
from lipdrift.options import StreamOptions
from tests.server.harness import (
    SINGLE,
    config,
    digits,
    exchange,
    metric,
    open_stream,
    request,
    scrape,
    server,
    speech,
    stub,
    until,
)


async def test_metrics_count_frames_results_and_calls(program):
    frames = speech("three")
    async with server(metrics_port=0) as running, AsyncClient(running.address) as client:
        heard = await client.recognize(frames, StreamOptions(threshold=0))
        unsure = await client.recognize(frames, StreamOptions(threshold=1))
        await client.get_bank()
        await asyncio.to_thread(exchange, running.address, b"\xff")
        value = functools.partial(metric, running.metrics_address)

        assert value("lipdrift_frames_total") == 2 * len(frames)
        assert value("lipdrift_scoring_seconds_count") == 2 * len(frames)
        assert value("lipdrift_scoring_seconds_bucket", le="+Inf") == 2 * len(frames)
        assert value("lipdrift_scoring_seconds_sum") > 0
        assert value("lipdrift_results_total", outcome="match") == 1
        assert value("lipdrift_results_total", outcome="question") == unsure.asked
        assert value("lipdrift_results_total", outcome="no_match") == (not unsure.asked)
        total = heard.confidence + unsure.confidence
        assert value("lipdrift_confidence_sum") == pytest.approx(total)
        assert value("lipdrift_bank_info", fingerprint=digits().fingerprint, words="10") == 1
        assert value("lipdrift_active_streams") == 0

        streams = {"grpc_type": "bidi_stream", "grpc_method": "StreamingRecognize"}
        assert value("grpc_server_started_total", **streams) == 3
        assert value("grpc_server_msg_received_total", **streams) >= 2 * 2 + 1
        assert value("grpc_server_msg_sent_total", grpc_method="GetBank") == 1
        assert value("grpc_server_handled_total", grpc_code="OK", **streams) == 2
        assert value("grpc_server_handled_total", grpc_code="InvalidArgument") == 1
        assert value("grpc_server_handling_seconds_count") == 4

        text = scrape(running.metrics_address)
    subprocess.run([program("promtool"), "check", "metrics"], input=text.encode(), check=True)


async def test_a_dropped_stream_counts_as_cancelled_and_has_no_result():
    frames = speech("three")
    async with server(metrics_port=0) as running, stub(running.address) as service:
        value = functools.partial(metric, running.metrics_address)
        call = await open_stream(service, config(SINGLE))
        await call.write(request(*frames))
        await until(lambda: value("lipdrift_frames_total") == len(frames))
        call.cancel()
        await until(lambda: value("grpc_server_handled_total"))
        assert value("grpc_server_handled_total", grpc_code="Canceled") == 1
        assert value("lipdrift_results_total") == 0


async def test_no_client_can_add_a_series(folder):
    def series():
        return {line.rpartition(" ")[0] for line in scrape(running.metrics_address).splitlines()}

    async with server(bank=folder, metrics_port=0) as running:
        before = series()
        for name in ("ana", "günay", 'absent"}'):
            requests = config(bank=name), request(*speech("one two"))
            await asyncio.to_thread(exchange, running.address, *requests)
        assert metric(running.metrics_address, "lipdrift_results_total")
        assert series() == before
