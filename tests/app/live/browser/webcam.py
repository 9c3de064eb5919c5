"""Cameras for Chromium that show the corpus's speaker."""

import base64

import cv2

from tests.app.live.speaker import AFTER_A_WORD, BEFORE_A_WORD, FPS, HEIGHT, WIDTH
from tests.app.live.visitor import packet

# This takes the place of the page's `capture.js`. From there on, a frame goes the usual way, except
# that a packet that is ready skips the encoder, which would double the cost.
CAPTURE = """
import { on, reserveFrame } from "../static/link.js";
import { state } from "../static/state.js";

export const worksHidden = true;

Math.random = () => 0.5; // so that a lesson's order, and so its pictures, are the same each time

// The page opens a still picture as its camera.
const canvas = Object.assign(document.createElement("canvas"), { width: 320, height: 240 });
navigator.mediaDevices.getUserMedia = async () => {
  const stream = canvas.captureStream();
  canvas.getContext("2d").fillRect(0, 0, 1, 1);
  return stream;
};

export function watchFrames(video, onFrame) {
  let answered = () => {};
  on("tracked", () => answered());
  window.feed = async ([frames, encodes]) => {
    for (let tries = 0; state.camera !== "on"; tries++) {
      if (tries > 3000) throw new Error(`the camera is ${state.camera}`);
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
    const { style } = document.getElementById("overlay");
    style.display = "none"; // painting the lips of every frame would double the cost
    for (const [seconds, text] of frames) {
      const packet = Uint8Array.fromBase64(text);
      const answer = new Promise((resolve) => (answered = resolve));
      if (encodes) onFrame(seconds, () => createImageBitmap(new Blob([packet.slice(8)])));
      else reserveFrame()(packet);
      await answer;
    }
    style.display = "";
  };
  // Time stands still between the test's frames, so the page must not think its camera stalled.
  const { setInterval } = window;
  window.setInterval = (run, ms) => ms === 1000 || setInterval(run, ms);
}
"""


def write_footage(path, speaker):
    """A Y4M file of the speaker at rest, which Chromium plays slowly as its camera."""
    pictures = (cv2.cvtColor(speaker.picture(0), cv2.COLOR_BGR2YUV_I420) for _ in range(4))
    header = f"YUV4MPEG2 W{WIDTH} H{HEIGHT} F2:1 Ip C420jpeg\n".encode()
    path.write_bytes(header + b"".join(b"FRAME\n" + picture.tobytes() for picture in pictures))


class Webcam:
    """Feeds a page real video on a clock of its own.

    Each frame has the time that the script gives it, and is sent once the last has been answered.
    So a busy machine makes a test slower, and changes nothing else.

    Attributes:
        encodes: Whether the frames go through the page's encoder.
    """

    def __init__(self, speaker):
        self.speaker, self.encodes = speaker, False
        self._page, self._now = None, 0.0

    def plug_into(self, page):
        self._page = page
        script = {"body": CAPTURE, "content_type": "text/javascript"}
        page.route("**/client/capture.js", lambda route: route.fulfill(**script))

    def rest(self, seconds):
        """Let this much time pass."""
        frames = []
        for _ in range(round(seconds * FPS)):
            self._now += 1 / FPS
            ready = packet(self._now, self.speaker.picture(self._now))
            frames.append((self._now, base64.b64encode(ready).decode()))
        self._page.evaluate("(given) => feed(given)", [frames, self.encodes])

    def mouth(self, word, take):
        """Mouth a take of the corpus, with no rest around it."""
        self.rest(self.speaker.mouth(word, take, self._now))

    def say(self, word, take):
        """Mouth a take amid rest."""
        self.rest(BEFORE_A_WORD)
        self.mouth(word, take)
        self.rest(AFTER_A_WORD)
