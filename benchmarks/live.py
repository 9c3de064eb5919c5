"""What the webcam page costs in Python, and how long a frame takes to reach the screen.

    python -m benchmarks.live

Chromium's camera plays GRID test clips at 640x480 and 30 fps into a real `lipdrift live`, which
listens hands-free with the bundled bank. The delay runs from a frame's capture to the animation
frame in which its lips are drawn. It needs chromium and ffmpeg on the PATH.
"""

import argparse
import csv
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import sync_playwright

from benchmarks.tables import print_table
from benchmarks.tasks import DATA

CLIPS = 6
WARM_UP_SECONDS = 3
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
]
# Each answer repeats its frame's time, which is late by the least that a frame takes to get from
# the camera into the page, so the least that one takes to be painted, which is more, is added back.
STOPWATCH = """
window.delays = [];
window.transit = Infinity;
addEventListener("DOMContentLoaded", () => {
  const video = document.getElementById("camera");
  video.requestVideoFrameCallback(function painted(_, { captureTime }) {
    transit = Math.min(transit, performance.now() - captureTime);
    video.requestVideoFrameCallback(painted);
  });
});
window.WebSocket = class extends WebSocket {
  constructor(url) {
    super(url);
    this.addEventListener("message", ({ data }) => {
      const { type, time, contour } = JSON.parse(data);
      if (type !== "tracked" || !contour) return;
      requestAnimationFrame(() => delays.push(performance.now() - 1000 * time));
    });
  }
};
"""


def write_footage(grid: Path, path: Path) -> None:
    """Join some test clips into a file that Chromium can use as its camera."""
    with (grid / "words.csv").open(encoding="utf-8") as file:
        names = dict.fromkeys(row["path"] for row in csv.DictReader(file) if row["split"] == "test")
    inputs = [part for name in list(names)[:CLIPS] for part in ("-i", str(grid / name))]
    filters = f"concat=n={CLIPS},scale=640:480,fps=30,format=yuv420p"
    subprocess.run(["ffmpeg", "-v", "error", *inputs, "-filter_complex", filters, path], check=True)


def measure(
    address: str, server: psutil.Process, footage: Path, seconds: float
) -> dict[str, float]:
    """Watch the page for `seconds`, once it has settled."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=[*CHROMIUM_FLAGS, f"--use-file-for-fake-video-capture={footage}"],
        )
        page = browser.new_page()
        page.add_init_script(STOPWATCH)
        page.goto(address)
        page.locator("#overlay path[d^='M']").wait_for()
        page.wait_for_timeout(1000 * WARM_UP_SECONDS)
        page.evaluate("delays.length = 0")
        began, used = time.monotonic(), sum(server.cpu_times()[:2])
        page.wait_for_timeout(1000 * seconds)
        delays = page.evaluate("delays.map((delay) => delay + transit)")
        elapsed, used = time.monotonic() - began, sum(server.cpu_times()[:2]) - used
        browser.close()
    return {
        "Frames a second": len(delays) / elapsed,
        "Python, percent of a core": 100 * used / elapsed,
        "Python, ms a frame": 1000 * used / len(delays),
        "Delay, median, ms": float(np.median(delays)),
        "Delay, 95th percentile, ms": float(np.percentile(delays, 95)),
        "Delay, median of the last tenth, ms": float(np.median(delays[-len(delays) // 10 :])),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--data", type=Path, default=DATA, help="the folder of corpora, which holds grid/"
    )
    parser.add_argument("--seconds", type=float, default=30)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        footage = Path(folder, "camera.y4m")
        write_footage(arguments.data / "grid", footage)
        command = [sys.executable, "-m", "lipdrift_app", "live", "--no-browser", "--port", "0"]
        with psutil.Popen([*command, "--home", folder], stdout=subprocess.PIPE) as server:
            try:
                address = server.stdout.readline().decode().strip()
                figures = measure(address, server, footage, arguments.seconds)
            finally:
                server.terminate()
    rows = [(name, f"{value:.0f}") for name, value in figures.items()]
    print_table("The webcam page", ["Measure", "Measured"], rows)


if __name__ == "__main__":
    main()
