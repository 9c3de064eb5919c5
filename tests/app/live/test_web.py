"""The server's doors: who may come in, and how much they may bring."""

import asyncio
import errno
import json
import struct
from contextlib import suppress

import aiohttp
import numpy as np
import pytest
import pytest_asyncio
from yarl import URL

from lipdrift.bank.file import load_bank
from lipdrift.errors import LipdriftError
from lipdrift.inputs import read_measurements, save_measurements
from lipdrift.measurements import LIPS_WIDTH, Measurements
from lipdrift.options import StreamOptions
from lipdrift.teaching.limits import ARCHIVE_BYTES
from lipdrift_app.live import limits
from lipdrift_app.live.web import explain_port
from lipdrift_app.recognition.listener import LocalListener
from tests.app.live.visitor import packet, paired, serving, visiting

pytestmark = pytest.mark.asyncio(loop_scope="module")
DAMAGED_TAKE = {"measurements": "AAAA", "start": 0, "end": 1}
GREY = np.full((120, 160, 3), 128, np.uint8)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def address(tmp_path_factory):
    async with serving(tmp_path_factory.mktemp("home")) as address:
        yield address


@pytest_asyncio.fixture(loop_scope="module")
async def http(address):
    async with paired(address) as session:
        yield session


async def upload(http, path):
    query = {"name": path.name, "threshold": "0.05"}
    return await http.post("/video", params=query, data=path.read_bytes())


async def test_the_page_may_load_nothing_from_elsewhere(http):
    response = await http.get("/")
    assert response.status == 200
    assert "default-src 'self'" in response.headers["Content-Security-Policy"]


async def test_a_taken_port_is_refused_with_the_remedy(address, tmp_path):
    with pytest.raises(LipdriftError, match="choose another with --port"):
        async with serving(tmp_path / "home", port=URL(address).port):
            pass


async def test_a_port_that_windows_reserves_is_not_called_taken():
    refusal = PermissionError(errno.EACCES, "forbidden by its access permissions")
    assert "the system reserves it" in explain_port(refusal, "127.0.0.1", 50051)


async def test_localhost_is_the_same_machine(http, address):
    host = f"localhost:{URL(address).port}"
    assert (await http.get("/", headers={"Host": host, "Origin": f"http://{host}"})).status == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.example"},
        {"Host": "localhost.elsewhere.example", "Origin": "http://localhost.elsewhere.example"},
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
async def test_a_foreign_host_or_origin_is_refused_everywhere(http, headers):
    for path in ("/", "/static/main.js", "/personal.bank", "/export"):
        assert (await http.get(path, headers=headers)).status == 403
    assert (await http.post("/video", headers=headers, data=b"video")).status == 403
    with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        await http.ws_connect("/socket", headers=headers)


async def test_only_takes_in_the_store_can_be_replayed(address, tmp_path):
    path = tmp_path / "other.take"
    save_measurements(path, Measurements.from_matrix(np.ones((5, LIPS_WIDTH)), kind="lips"))
    async with visiting(address) as visitor:
        await visitor.send("replay", take=str(path))
        assert "has been deleted" in (await visitor.expect("error"))["text"]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (b"tiny", "a time and an image"),
        (bytes(limits.FRAME_BYTES + 1), "within 1000000 bytes"),
        (struct.pack("<d", 2.0) + b"no picture", "not JPEG"),
        (packet(0.5, GREY), "must rise"),
        (packet(float("nan"), GREY), "must rise"),
        (packet(2.0, np.zeros((2000, 2000), np.uint8)), "over the limit"),
    ],
    ids=["short", "long", "no image", "early", "nan", "huge"],
)
async def test_a_bad_frame_is_answered_and_the_next_is_read(address, bad, cause):
    async with visiting(address) as visitor:
        for frame in (packet(1.0, GREY), bad, packet(3.0, GREY + 9)):
            await visitor.socket.send_bytes(frame)
        assert cause in (await visitor.expect("error"))["text"]
        assert (await visitor.expect("tracked", time=3.0))["contour"] is None


async def test_a_message_over_the_limit_closes_the_socket(address):
    async with visiting(address) as visitor:
        with suppress(ConnectionError):  # it may be closed before all is sent
            await visitor.socket.send_bytes(bytes(limits.MESSAGE_BYTES + 1))
        await visitor.socket.receive()
        assert visitor.socket.closed


@pytest.mark.parametrize(
    "text",
    [
        "{",
        "[]",
        pytest.param("[" * 100_000, id="deep"),
        json.dumps({"type": "correct", "word": "a", "take": DAMAGED_TAKE}),
        '{"type": "add_words", "words": [1]}',
        '{"type": "configure", "changes": {"wake": 3}}',
        '{"type": "correct", "entry": "none", "word": "a"}',
        '{"type": "x"}',
    ],
)
async def test_a_bad_request_gets_an_error_and_the_socket_lives(address, text):
    async with visiting(address) as visitor:
        await visitor.socket.send_str(text)
        await visitor.expect("error")
        await visitor.socket.send_bytes(packet(1.0, GREY))
        assert await visitor.expect("tracked", time=1.0)


async def test_a_video_that_browsers_cannot_play_is_read(http, data):
    answer = await (await upload(http, data / "variants" / "original.mpg")).json()
    assert "three" in [r["alternatives"][0]["word"] for r in answer["results"] if r["final"]]
    assert len(answer["trace"]["contours"]) == 75


@pytest.mark.parametrize("seconds", [(0, 3), (1.1, 1.7)], ids=["whole", "cut tight"])
async def test_a_file_gives_the_answer_of_the_command_line(http, data, tmp_path, seconds):
    recording = read_measurements(data / "grid" / "s1" / "bbaf3s.mp4").between(*seconds)
    save_measurements(path := tmp_path / "clip.take", recording)
    answer = await (await upload(http, path)).json()
    options = StreamOptions(threshold=0.05)
    expected = LocalListener(load_bank(None)).recognize(read_measurements(path), options).results
    finals = [(each["word"], each["end"]) for each in answer["results"] if each["final"]]
    assert finals == [(each.word, each.end) for each in expected]


@pytest.mark.parametrize("name", ["audio-only.mp4", "cut-short.mp4", "empty.mp4", "no-face.mp4"])
async def test_an_unusable_video_is_refused_by_its_own_name(http, data, name):
    response = await upload(http, data / "variants" / "refuse" / name)
    assert response.status == 400
    assert (await response.text()).startswith(f"{name}: ")


async def test_a_recording_over_the_limit_is_refused(http, tmp_path):
    values = np.ones((limits.UPLOAD_SECONDS + 2, LIPS_WIDTH))
    save_measurements(tmp_path / "long.take", Measurements.from_matrix(values, 1.0, "lips"))
    assert "at most 120 seconds" in await (await upload(http, tmp_path / "long.take")).text()


@pytest.mark.parametrize("path", ["video", "recording", "import"])
async def test_an_upload_over_the_limit_is_refused_before_its_body_is_sent(address, path):
    reader, writer = await asyncio.open_connection("127.0.0.1", URL(address).port)
    length = (ARCHIVE_BYTES if path == "import" else limits.UPLOAD_BYTES) + 1
    secret = URL(address).query["pair"]
    headers = f"Host: 127.0.0.1\r\nCookie: a={secret}\r\nContent-Length: {length}"
    writer.write(f"POST /{path} HTTP/1.1\r\n{headers}\r\n\r\n".encode())
    assert b" 413 " in await reader.readline()
    writer.close()
