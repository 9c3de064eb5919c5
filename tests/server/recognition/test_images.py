import asyncio
import functools
import json
import re
import shutil
import subprocess
import time

import cv2
import grpc
import numpy as np
import pytest

from lipdrift import read_measurements, wire
from lipdrift.options import StreamOptions
from lipdrift.v1 import recognizer_pb2 as pb
from lipdrift_server.frame_reader import FrameReader
from lipdrift_server.recognition import image_queue
from lipdrift_server.recognition.image_queue import ImageQueue
from tests.server.harness import (
    ROOT,
    Code,
    best,
    config,
    ending,
    exchange,
    landmark_vectors,
    local_finals,
    metric,
    open_stream,
    request,
    server,
    stub,
)


def blank(side, suffix=".png"):
    image = cv2.imencode(suffix, np.zeros((side, side, 3), np.uint8))[1].tobytes()
    return request(pb.Frame(time=0.0, image=image))


async def test_the_manuals_grpcurl_recipe_gets_a_word_from_jpegs(data, program, tmp_path):
    manual = (ROOT / "docs" / "grpc.md").read_text(encoding="utf-8")
    (recipe,) = re.findall(r"```sh\n(ffmpeg .*?)```", manual, re.DOTALL)
    program("ffmpeg"), program("grpcurl")
    shutil.copy(data / "variants" / "29.97fps.mp4", tmp_path / "clip.mp4")
    async with server(max_image_streams=1) as running:
        command = ["sh", "-ec", recipe.replace("127.0.0.1:50051", running.address)]
        printed = await asyncio.to_thread(subprocess.check_output, command, cwd=tmp_path, text=True)
    responses = json.loads("[" + printed.replace("}\n{", "},{") + "]")
    results = [event.get("result", {}) for each in responses for event in each.get("events", [])]
    recording = read_measurements(tmp_path / "clip.mp4")
    surest = max(local_finals(recording), key=lambda result: result.confidence)
    assert best(surest) in [result["alternatives"][0]["word"] for result in results if result]
    assert "dropped" not in printed


async def test_images_are_refused_unless_the_server_opts_in():
    async with server() as running:
        code, details, _ = await asyncio.to_thread(exchange, running.address, config(), blank(64))
    assert (code, "--max-image-streams" in details) == (Code.UNIMPLEMENTED, True)


@pytest.mark.parametrize(
    ("image", "code", "cause"),
    [
        (blank(64), Code.OK, ""),
        (blank(65), Code.INVALID_ARGUMENT, "frame 0 (at 0 s): a 65x65 image is over the limit"),
        (blank(8, ".bmp"), Code.INVALID_ARGUMENT, "not JPEG or PNG"),
    ],
)
async def test_only_small_enough_jpeg_and_png_images_are_decoded(image, code, cause):
    async with server(max_image_streams=1, max_image_pixels=64 * 64) as running:
        status, details, _ = await asyncio.to_thread(exchange, running.address, config(), image)
    assert (status, cause in details) == (code, True)


async def test_streams_of_images_have_their_own_limit():
    async with server(max_image_streams=1) as running, stub(running.address) as service:
        first = await open_stream(service)
        faceless = [pb.Frame(time=n / 30, no_face=pb.NoFace()) for n in range(1, 60)]
        await first.write(blank(64))
        await first.write(request(*faceless))
        await first.read()  # any response shows that its image has been handled
        code, details, _ = await asyncio.to_thread(exchange, running.address, config(), blank(64))
        assert (code, "--max-image-streams" in details) == (Code.RESOURCE_EXHAUSTED, True)
        assert (await asyncio.to_thread(exchange, running.address, config()))[0] == Code.OK
        await first.done_writing()
        assert (await ending(first))[0] == Code.OK
        code, _, _ = await asyncio.to_thread(exchange, running.address, config(), blank(64))
        assert code == Code.OK


def play(arrival, seconds_each, count=240):
    """Queue 30 images a second for a tracker of that speed, and return their waits and drops."""
    queue, waits, dropped, free_at = ImageQueue(0.0), {}, [], 0.0
    for number in range(count):
        now = arrival(number / 30)
        while queue and free_at <= now:
            dropped += queue.drop_stale(free_at)
            frame = queue.take().frame
            waits[frame.time] = max(free_at - arrival(frame.time), 0)
            free_at = max(free_at, arrival(frame.time)) + seconds_each
        queue.put(pb.Frame(time=number / 30, image=b"jpeg"), now)
        dropped += queue.drop_stale(now)
    return waits, dropped


@pytest.mark.parametrize("backlog", [0, 2])
def test_a_camera_loses_images_rather_than_fall_behind(backlog):
    waits, dropped = play(lambda time: max(time - backlog, 0), seconds_each=0.05)
    assert max(wait for time, wait in waits.items() if time > backlog + 0.6) <= image_queue.STALE
    assert 0 < len(dropped) < 120


@pytest.mark.parametrize(
    ("arrival", "seconds_each"),
    [(lambda time: time, 0.02), (lambda time: time / 10, 0.1), (lambda time: 9.0, 0.1)],
    ids=["a camera that is kept up with", "a recording", "a recording after a wait"],
)
def test_no_other_stream_loses_an_image(arrival, seconds_each):
    assert play(arrival, seconds_each)[1] == []


@pytest.mark.parametrize("single", [False, True])
async def test_slow_tracking_shows_in_a_hint_and_the_metrics(monkeypatch, single):
    read = FrameReader.read
    monkeypatch.setattr(FrameReader, "read", lambda *given: time.sleep(0.1) or read(*given))
    monkeypatch.setattr(image_queue, "STALE", 0.05)
    frame = blank(64).frames.frames[0]
    async with server(max_image_streams=1, metrics_port=0) as running, stub(running.address) as raw:
        value, loads = functools.partial(metric, running.metrics_address), []
        call, began = await open_stream(raw, config(StreamOptions(single=single))), time.monotonic()
        for _ in range(12 if single else 60):
            frame.time = time.monotonic() - began
            await call.write(request(frame))
            await asyncio.sleep(0.03)
            loads.append(await asyncio.to_thread(value, "lipdrift_load"))
        await call.done_writing()
        hints = []
        while (response := await call.read()) is not grpc.aio.EOF:
            hints += [hint.code for hint in response.hints]
        assert (
            hints.count("dropped") == (value("lipdrift_dropped_frames_total") > 0) == (not single)
        )
        if not single:
            assert max(loads) > 0.3
            assert value("lipdrift_image_delay_seconds_sum") >= 0.1


def test_the_test_vectors_give_their_measurements():
    for frame, measurements in landmark_vectors():
        seen = FrameReader("lips", 0).read(frame)
        np.testing.assert_allclose(seen.values, measurements, atol=2e-3)


async def test_landmarks_give_the_results_of_their_measurements_without_the_image_limit():
    frames = [landmark_vectors()[number // 4 % 3][0] for number in range(30)]
    for number, frame in enumerate(frames):
        frame.time = number / 30
    measured = [FrameReader("lips", 0).read(frame).frame for frame in frames]
    async with server() as running, stub(running.address) as service:
        reply = await service.Recognize(pb.RecognizeRequest(frames=frames))
        frames[2].landmarks.patch_width += 1
        with pytest.raises(grpc.RpcError, match=r"frame 2 .* whole rows"):
            await service.Recognize(pb.RecognizeRequest(frames=frames))
    assert [wire.read_result(reply.result)] == local_finals(measured, StreamOptions(single=True))
