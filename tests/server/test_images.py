import asyncio
import json
import re
import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest

from lipdrift.v1 import recognizer_pb2 as pb
from tests.server.harness import Code, config, ending, exchange, open_stream, request, server, stub


def blank(side, suffix=".png"):
    image = cv2.imencode(suffix, np.zeros((side, side, 3), np.uint8))[1].tobytes()
    return request(pb.Frame(time=0.0, image=image))


async def test_the_manuals_grpcurl_recipe_gets_a_word_from_jpegs(data, program, tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "grpc.md").read_text(encoding="utf-8")
    (recipe,) = re.findall(r"```sh\n(ffmpeg .*?)```", manual, re.DOTALL)
    program("ffmpeg"), program("grpcurl")
    shutil.copy(data / "variants" / "29.97fps.mp4", tmp_path / "clip.mp4")
    async with server(max_image_streams=1) as running:
        command = ["sh", "-ec", recipe.replace("127.0.0.1:50051", running.address)]
        printed = await asyncio.to_thread(subprocess.check_output, command, cwd=tmp_path, text=True)
    responses = json.loads("[" + printed.replace("}\n{", "},{") + "]")
    results = [event.get("result", {}) for each in responses for event in each.get("events", [])]
    assert [result["word"] for result in results if "word" in result] == ["three"]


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
