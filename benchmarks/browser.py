"""Clients without Python: `python -m benchmarks.browser [cost|accuracy]`.

`cost` sends real video to a server on one core, at a camera's pace and over WebSockets: once as
JPEG frames, and once as landmarks. `accuracy` tracks GRID's `test` digits in Chromium with the
JavaScript client, and in Python, and reads both with the bundled bank. It needs Chromium, and
`npm install` in examples/web.
"""

import asyncio
import csv
import functools
import http.server
import itertools
import shutil
import sys
import threading
import time
from base64 import b64decode

import aiohttp
import cv2
import numpy as np

from benchmarks.serving.chromium import EXAMPLE, as_url, open_page
from benchmarks.serving.servers import Running, free_port, lipdrift_server
from benchmarks.tables import print_table
from benchmarks.tasks import DATA, DIGITS
from lipdrift.bank.file import load_bank
from lipdrift.events import Result
from lipdrift.inputs.video import video_images
from lipdrift.measurements import Frame
from lipdrift.options import StreamOptions
from lipdrift.recognizer import Recognizer
from lipdrift.v1 import recognizer_pb2 as pb
from lipdrift.vision import Image
from lipdrift.vision.landmarks import mouth_patch
from lipdrift.vision.meter import FrameMeter
from lipdrift.vision.tracker import LipTracker
from lipdrift_server.frame_reader import FrameReader

FPS = 30
SECONDS = 6
ROUNDS = 3
JPEG_QUALITY = 80
# Each kind then takes about half a core.
IMAGE_STREAMS, LANDMARK_STREAMS = 3, 60
VIDEOS = {"640x480": "miracl-face/connection/01.mp4", "360x288": "grid/s1/bbaf3s.mp4"}
LEAD_IN, LEAD_OUT = 0.6, 0.3  # the seconds around a digit that both sides track


def as_jpeg(images: list[Image]) -> list[pb.Frame]:
    quality = [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY]
    return [pb.Frame(image=cv2.imencode(".jpg", each, quality)[1].tobytes()) for each in images]


def as_landmarks(images: list[Image]) -> list[pb.Frame]:
    tracker, frames = LipTracker(), []
    for image in images:
        points = tracker.track(image).points[:, :2]
        patch, box = mouth_patch(image, points)
        fields = {"points": points.ravel(), "box": box, "patch_width": patch.shape[1]}
        frames.append(pb.Frame(landmarks=pb.Landmarks(patch=patch.tobytes(), **fields)))
    return frames


def as_requests(frames: list[pb.Frame]) -> list[bytes]:
    """The video, played forwards and backwards in turn."""
    requests, looped = [], itertools.cycle(frames + frames[-2:0:-1])
    for number, frame in zip(range(SECONDS * FPS), looped, strict=False):
        frame.time = number / FPS
        requests.append(
            pb.StreamingRecognizeRequest(frames={"frames": [frame]}).SerializeToString()
        )
    return requests


async def cpu_per_frame(
    server: Running, port: int, requests: list[bytes], streams: int, single: bool
) -> float:
    """Seconds of the server's CPU for each frame but a stream's first."""
    url = f"ws://127.0.0.1:{port}/lipdrift.v1.Recognizer/StreamingRecognize"
    async with aiohttp.ClientSession() as session:
        sockets = [
            await session.ws_connect(url, protocols=["lipdrift-json"]) for _ in range(streams)
        ]
        for socket in sockets:
            await socket.send_json({"streamingConfig": {"single": single}})
            await socket.receive()
            await socket.send_bytes(requests[0])
        while server.process.cpu_percent(0.5) > 2:  # the first frames load models and find faces
            pass
        before, began = server.cpu_seconds(), time.monotonic()
        for turn, (request, socket) in enumerate(itertools.product(requests[1:], sockets)):
            await asyncio.sleep(began + turn / (streams * FPS) - time.monotonic())
            await socket.send_bytes(request)
        for socket in sockets:
            await socket.send_str("")
            told = "".join([message.data async for message in socket])
            if '"code": "OK"' not in told:
                sys.exit(f"a stream failed: {told[-200:]}")
    return (server.cpu_seconds() - before) / (streams * (len(requests) - 1))


def compare_cost() -> None:
    port, rows = free_port(), []
    flags = f"--web-port {port} --web-origins http://localhost --max-load inf --max-image-streams 8"
    with lipdrift_server(*flags.split()) as server:
        for size, video in VIDEOS.items():
            images = [image for _, image in video_images(DATA / video)]
            loads = {
                # Images go as single takes, of which the server drops none however busy it is.
                "JPEG": (as_requests(as_jpeg(images)), IMAGE_STREAMS, True),
                "Landmarks": (as_requests(as_landmarks(images)), LANDMARK_STREAMS, False),
            }
            rounds = [
                [asyncio.run(cpu_per_frame(server, port, *load)) for load in loads.values()]
                for _ in range(ROUNDS)
            ]
            for (kind, (requests, *_)), cpu in zip(
                loads.items(), np.median(rounds, 0), strict=True
            ):
                figures = 1e6 * cpu, 1 / (FPS * cpu), sum(map(len, requests)) / SECONDS / 1e3
                rows.append([f"{kind}, {size}", *(f"{figure:.0f}" for figure in figures)])
    headings = ["Frames", "CPU for one, µs", "Streams that fill a core", "kB a second"]
    print_table("Images and landmarks", headings, rows)


_TRACK = """
async (pictures) => {
  const { faceMeshTracker, LipCamera } = await import("/lipdrift-client/index.js");
  const { encodeRequests } = await import("/lipdrift-client/frames.js");
  window.camera ??= new LipCamera(await faceMeshTracker("/@mediapipe/face_mesh"));
  // The tracker would look for this face where the last clip's was, so it is first shown none.
  await camera.measure(0, await createImageBitmap(new ImageData(360, 288)));
  const frames = [];
  for (const [time, url] of pictures) {
    const picture = await createImageBitmap(await (await fetch(url)).blob());
    frames.push(await camera.measure(time, picture));
  }
  return encodeRequests(2, frames).map((request) => btoa(String.fromCharCode(...request)));
}
"""


class _QuietFiles(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def compare_accuracy() -> None:
    with (DATA / "grid/words.csv").open(encoding="utf-8") as file:
        takes = [r for r in csv.DictReader(file) if r["split"] == "test" and r["word"] in DIGITS]
    bank, reader = load_bank(None), FrameReader("lips", 0)
    results: dict[str, list[Result]] = {"Python": [], "Chromium": []}
    files = functools.partial(_QuietFiles, directory=EXAMPLE / "node_modules")
    with (
        http.server.ThreadingHTTPServer(("127.0.0.1", 0), files) as site,
        open_page(shutil.which("chromium") or sys.exit("chromium is not installed")) as page,
    ):
        threading.Thread(target=site.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{site.server_port}/")
        for take in takes:
            span = float(take["start"]), float(take["end"])
            whole = video_images(DATA / "grid" / take["path"])
            images = [
                (t, each) for t, each in whole if span[0] - LEAD_IN <= t <= span[1] + LEAD_OUT
            ]
            meter = FrameMeter()
            python = [seen.frame for each in images if (seen := meter.measure(*each))]
            sent = page.evaluate(_TRACK, [(t, as_url(each)) for t, each in images])
            requests = (pb.StreamingRecognizeRequest.FromString(b64decode(each)) for each in sent)
            browser = [
                reader.read(frame).frame if frame.HasField("landmarks") else Frame(frame.time, None)
                for request in requests
                for frame in request.frames.frames
            ]
            for name, frames in zip(results, (python, browser), strict=True):
                events = Recognizer(bank, StreamOptions(single=True, span=span)).run(frames)
                results[name] += [event for event in events if isinstance(event, Result)]
        site.shutdown()
    rows = []
    for name, found in results.items():
        pairs = list(zip(found, (take["word"] for take in takes), strict=True))
        best = np.mean([[a.word for a in each.alternatives[:1]] == [word] for each, word in pairs])
        heard = np.mean([each.word == word for each, word in pairs])
        rows.append([name, len(takes), f"{best:.1%}", f"{heard:.1%}"])
    print_table("Tracking in a browser", ["Tracked in", "Takes", "Best word right", "Heard"], rows)


if __name__ == "__main__":
    parts = {"cost": compare_cost, "accuracy": compare_accuracy}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    for part in sys.argv[1:] or parts:
        parts[part]()
