"""The JavaScript client in Node, with a socket and a clock that the test works."""

import json
import subprocess

import cv2
import numpy as np
import pytest
from google.protobuf.json_format import MessageToDict

from lipdrift.v1 import recognizer_pb2 as pb
from tests.server.harness import DEADLINE, ROOT, landmark_vectors

CLIENT = ROOT / "recognizer" / "lipdrift" / "client" / "browser"
EXAMPLE = ROOT / "examples" / "web"

FAKES = """
import { Client, LipCamera } from "./index.js";
const url = "ws://localhost", sockets = [], timers = new Set();
const print = (value) => console.log(JSON.stringify(value));
const failure = async (work) => { try { await work(); } catch ({ message }) { return message; } };
let clock = 0;
performance.now = () => 1000 * clock;
globalThis.document = { createElement() {} };
globalThis.clearTimeout = (timer) => timers.delete(timer);
globalThis.setTimeout = (run, milliseconds, ...values) => {
  const timer = { due: clock + milliseconds / 1000, run: () => run(...values) };
  timers.add(timer);
  return timer;
};
async function wait(seconds) {
  await new Promise(setImmediate);
  clock += seconds;
  for (const timer of [...timers]) if (timer.due <= clock && timers.delete(timer)) timer.run();
  await new Promise(setImmediate);
}
globalThis.WebSocket = class {
  constructor(_, protocols) { sockets.push(Object.assign(this, { protocols })); }
  close() {}
};
const tell = (message) => sockets.at(-1).onmessage({ data: JSON.stringify(message) });
const respond = (fields) => tell({ response: { events: [], hints: [], ...fields } });
const end = (code) => tell({ status: { code, message: code } });
"""


@pytest.fixture
def run(program):
    """Run a script beside the fakes, and return what it prints."""
    command = [program("node"), "--input-type=module", "--eval"]
    return lambda script: json.loads(
        subprocess.check_output([*command, FAKES + script], cwd=CLIENT, timeout=DEADLINE)
    )


def test_the_client_is_well_typed_and_its_committed_types_are_current(program, tmp_path):
    if not (EXAMPLE / "node_modules").is_dir():
        pytest.skip("run `npm install` in examples/web")
    command = [program("npm"), "run", "--silent", "types", "--", "--outDir", tmp_path]
    subprocess.run(command, cwd=EXAMPLE, check=True)
    fresh, committed = (
        {file.name: file.read_text() for file in folder.iterdir()}
        for folder in (tmp_path, CLIENT / "types")
    )
    assert fresh == committed, "run `npm run types` in examples/web"


CUT_AND_ENCODE = """
import { readFileSync } from "node:fs";
import { cutPatch, encodeRequests } from "./frames.js";
const { points, picture } = JSON.parse(readFileSync(0));
const read = (x, y, width, height) => picture.slice(y, y + height)
  .flatMap((row) => row.slice(x, x + width).flatMap((level) => [level, level, level, 255]));
const landmarks = cutPatch(points, [picture[0].length, picture.length], read);
const frames = [{ time: 1.5, landmarks }, { time: 2, landmarks: null }];
process.stdout.write(encodeRequests(2, frames)[0]);
"""


@pytest.mark.parametrize(("number", "name"), list(enumerate(["shut", "open", "tilted"])))
def test_the_client_makes_the_frames_of_the_test_vectors(program, number, name):
    right = landmark_vectors()[number][0].landmarks
    picture = cv2.imread(str(ROOT / "proto" / "vectors" / f"{name}.png"), cv2.IMREAD_GRAYSCALE)
    given = {"points": np.reshape(right.points, (-1, 2)).tolist(), "picture": picture.tolist()}
    command = [program("node"), "--input-type=module", "--eval", CUT_AND_ENCODE]
    encoded = subprocess.check_output(command, cwd=CLIENT, input=json.dumps(given).encode())
    seen, unseen = pb.StreamingRecognizeRequest.FromString(encoded).frames.frames
    assert (seen.time, unseen) == (1.5, pb.Frame(time=2, no_face={}))
    np.testing.assert_allclose(list(seen.landmarks.patch), list(right.patch), atol=1)
    seen.landmarks.patch = right.patch
    assert MessageToDict(seen.landmarks) == MessageToDict(right)


def test_a_result_that_was_held_up_is_marked_late(run):
    script = """
    const results = [], onResult = ({ age, late }) => results.push([age, late]);
    const stream = new Client({ url }).listen({ onResult });
    for (; clock < 8; await wait(1)) stream.send({ time: 100 + clock, landmarks: null });
    respond({ events: [101, 106].map((end) => ({ result: { end, isFinal: true } })) });
    print(results);
    """
    assert run(script) == [[7, True], [2, False]]


def test_a_stream_outlasts_the_error_page_of_its_backend(run):
    script = """
    const texts = ["one", "<h1>502 Bad Gateway</h1>", "two\\n"];
    new Client({ url, token: () => texts.shift() }).listen();
    await wait(0);
    respond();
    end("UNAVAILABLE");
    await wait(1);
    await wait(1);
    print(sockets.map(({ protocols }) => atob(protocols[1].replace("bearer.", ""))));
    """
    assert run(script) == ["one", "two"]


def test_a_take_moves_on_from_a_server_that_freezes_before_its_result(run):
    script = """
    const result = new Client({ url, token: "fixed" }).recognize([{ time: 0, landmarks: null }]);
    await wait(0);
    respond();
    await wait(21);
    await wait(1);
    respond({ events: [{ result: { word: "tea", end: 0, isFinal: true } }] });
    end("OK");
    print([(await result).word, sockets.length, timers.size]);
    """
    assert run(script) == ["tea", 2, 0]


def test_the_stream_of_a_hidden_tab_survives_restarts_that_are_far_apart(run):
    script = """
    new Client({ url }).listen();
    for (const code of ["UNAVAILABLE", "DEADLINE_EXCEEDED", "UNAVAILABLE"]) {
      await wait(60);
      respond();
      end(code);
    }
    await wait(1);
    print(sockets.length);
    """
    assert run(script) == 4


def test_a_recording_fails_if_its_camera_is_closed_or_unplugged(run):
    script = """
    const track = Object.assign(new EventTarget(), { stop() {} });
    const getUserMedia = async () => ({ getVideoTracks: () => [track] });
    Object.defineProperty(globalThis, "navigator", { value: { mediaDevices: { getUserMedia } } });
    const camera = await LipCamera.open({ play() {}, requestVideoFrameCallback() {} });
    const interrupted = failure(() => camera.record(2));
    track.dispatchEvent(new Event("ended"));
    print([await interrupted, await failure(() => camera.record(2))]);
    """
    assert run(script) == 2 * ["the camera is off"]


def test_an_unusable_url_is_explained(run):
    script = """
    const urls = ["localhost:8443", "127.0.0.1:8443", [], "ws://lips.example"];
    print(await Promise.all(urls.map((url) => failure(() => new Client({ url })))));
    """
    causes = ["must begin with wss://", "must begin with wss://", "at least one", "use wss://"]
    for cause, message in zip(causes, run(script), strict=True):
        assert cause in message
