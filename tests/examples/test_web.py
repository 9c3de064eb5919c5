"""The JavaScript client's example page, in Chromium with real video as the camera."""

import base64
import os
import subprocess
import sys

import cv2
import pytest
from playwright.sync_api import expect

from benchmarks.serving.chromium import EXAMPLE, open_page
from lipdrift.bank.file import load_bank
from lipdrift.client import Security
from lipdrift.client.teacher import TeacherClient
from lipdrift.recognizer import Recognizer
from lipdrift.v1 import recognizer_pb2 as pb
from lipdrift_server.frame_reader import FrameReader
from tests.app.live.speaker import WORDS, Speaker
from tests.deploy.programs import daemon
from tests.server.harness import Replica, best, finals, free_port, metric

FPS = 15  # that of the corpus
PATIENCE_MS = 120_000  # only so that a failure ends

# A camera that shows what `film` is given, each picture once the one before has been tracked. The
# page's clock follows it, so a busy machine changes nothing.
CAMERA = """
const track = new MediaStreamTrackGenerator({ kind: "video" }), writer = track.writable.getWriter();
let clock = 1000, tracked = () => {};
performance.now = () => clock;
navigator.mediaDevices.getUserMedia = async () => {
  const { LipCamera } = await import("/client/index.js"), { watch } = LipCamera.prototype;
  LipCamera.prototype.watch = function (onFrame) {
    return watch.call(this, (frame) => (onFrame(frame), setTimeout(tracked)));
  };
  return new MediaStream([track]);
};
window.show = async (url) => {
  const bitmap = await createImageBitmap(await (await fetch(url)).blob());
  await writer.write(new VideoFrame(bitmap, { timestamp: 1000 * (clock += 1000 / FPS) }));
  bitmap.close();
};
window.film = (url) => new Promise((resolve) => { tracked = resolve; show(url); });
""".replace("FPS", str(FPS))


@pytest.fixture(scope="module", autouse=True)
def _installed():
    if not (EXAMPLE / "node_modules").is_dir():
        pytest.skip("run `npm install` in examples/web")


def test_the_page_teaches_is_heard_and_loses_no_final_when_a_replica_dies(data, program, tmp_path):
    secret, port = os.urandom(24).hex(), free_port()
    (tmp_path / "tokens").write_text(f"{secret} write: *\n")
    (tmp_path / "token").write_text(secret)
    flags = (
        *("--teach", tmp_path / "people", "--token-file", tmp_path / "tokens"),
        *("--web-port", 0, "--web-origins", f"http://127.0.0.1:{port}", "--max-idle", 600),
    )
    speaker, now, sent, addresses = Speaker(data / "miracl-face"), 0.0, {}, set()

    def film(seconds):
        nonlocal now
        for _ in range(round(seconds * FPS)):
            now += 1 / FPS
            page.evaluate("film", as_url(speaker.picture(now)))

    def note(socket):
        def note_frames(data):
            if isinstance(data, bytes):
                frames = pb.StreamingRecognizeRequest.FromString(data).frames.frames
                sent.update({frame.time: frame for frame in frames})

        if socket.url.endswith("StreamingRecognize"):
            addresses.add(socket.url)
            socket.on("framesent", note_frames)

    def wait_for(text):
        expect(page.locator("#record")).to_be_enabled(timeout=PATIENCE_MS)
        expect(page.locator("#status")).to_contain_text(text, timeout=PATIENCE_MS / 4)

    with Replica(*flags, fresh=True) as first, Replica(*flags, fresh=True) as second:
        replicas, faults = (first, second), []
        backend = (
            *(sys.executable, EXAMPLE / "backend.py", "--port", port),
            *("--server", f"ipv4:{first.address},{second.address}"),
            *("--token-file", tmp_path / "token"),
            *("--web", *(f"ws://{each.logged('serving')['web']}" for each in replicas)),
        )
        with (
            daemon(*backend, stdout=subprocess.PIPE, text=True) as site,
            open_page(program("chromium")) as page,
        ):
            page.set_viewport_size({"width": 320, "height": 640})  # a phone's, cheap to paint
            page.on("pageerror", faults.append)
            page.on("websocket", note)
            page.add_init_script(CAMERA)
            page.goto(site.stdout.readline().strip())
            # A video plays only once it has a picture.
            while page.text_content("#status") == "Starting…":
                page.evaluate("show", as_url(speaker.picture(now)))
                page.wait_for_timeout(500)
            wait_for("Ready")

            page.click("#record")
            wait_for("Type a word first")
            for take in (1, 2, 3):
                for word in WORDS:
                    page.fill("#word", word)
                    page.click("#record")
                    film(0.8)
                    speaker.mouth(word, take, now)
                    film(1.8)
                    wait_for(f"Done: add a take of “{word}”")

            page.click("#listen")
            wait_for("Listening")
            film(1)
            for number, (word, take) in enumerate((w, t) for w in WORDS for t in (4, 5)):
                seconds = speaker.mouth(word, take, now)
                film(seconds / 2)
                if number == 2:  # in the middle of a word
                    streams = [
                        metric(r.metrics_address, "lipdrift_active_streams") for r in replicas
                    ]
                    killed, spared = replicas if streams == [1, 0] else replicas[::-1]
                    killed.process.kill()
                film(seconds / 2 + 1.2)
            page.click("#stop")
            wait_for("Stopped")
            shown = page.locator("#heard li").all_text_contents()

        security = Security(token_file=tmp_path / "token")
        with TeacherClient(spared.address, "ana", security=security) as teacher:
            (tmp_path / "ana.bank").write_bytes(teacher.read_bank())

    reader = FrameReader("lips", 0)
    frames = [reader.read(sent[time]).frame for time in sorted(sent)]
    unbroken = finals(Recognizer(load_bank(tmp_path / "ana.bank")).run(frames))
    assert (faults, len(addresses)) == ([], 2)
    assert shown == list(map(as_shown, unbroken))
    # Posture gives this corpus's words away, so this shows the plumbing and not lipreading.
    assert list(dict.fromkeys(result.word for result in unbroken if result.word)) == WORDS


def as_url(image):
    """As JPEG, which many webcams give. To load a lossless picture costs more than to track it."""
    return "data:image/jpeg;base64," + base64.b64encode(cv2.imencode(".jpg", image)[1]).decode()


def as_shown(result):
    question = f"Did you mean “{best(result)}”? Say it again." if result.asked else ""
    return result.word or question or "(none of the words)"
