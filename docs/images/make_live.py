"""Make `live.gif`: the real page reading generated lip movement, so that it shows no one's face.

    python docs/images/make_live.py

Each word is drawn once, and the film shows whatever the page makes of it.
"""

import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

from lipdrift.bank.file import load_bank
from lipdrift.generate import generate_stream
from lipdrift.inputs import save_measurements

WORDS = ["four", "one", "five", "seven"]
FRAME_MS, LAST_FRAME_MS = 80, 1500
COLOURS = 255  # all that a GIF has, less the one that means "unchanged"
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    "--deny-permission-prompts",
]


def film(address: str, recording: Path, seconds: float) -> list[Image.Image]:
    """Play the recording on the page, whose clock is moved by hand so that no frame is late."""
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        page = browser.new_page(
            viewport={"width": 1200, "height": 750},
            device_scale_factor=0.8,
            reduced_motion="reduce",
        )
        page.clock.install(time="2026-01-01T09:59:00")
        page.goto(address)
        page.clock.pause_at("2026-01-01T10:00:00")
        page.locator("#invitation").wait_for()
        page.set_input_files("#video-file", recording)
        page.locator("#player").wait_for()
        frames = []
        for _ in range(round(1000 * seconds / FRAME_MS)):
            page.clock.run_for(FRAME_MS)
            frames.append(Image.open(io.BytesIO(page.screenshot())).convert("RGB"))
        read = page.locator("#transcript li > :nth-child(2)").all_inner_texts()[::-1]
    print(f"Drew {', '.join(WORDS)}. The page shows: {', '.join(read)}.")
    return frames


def save(frames: list[Image.Image], path: Path) -> None:
    """With one palette and no dithering, a frame costs only the pixels that change."""
    palette = frames[-1].quantize(COLOURS, Image.Quantize.MEDIANCUT)
    first, *others = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [FRAME_MS] * len(others) + [LAST_FRAME_MS]
    first.save(path, save_all=True, append_images=others, duration=durations, loop=0)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        recording = Path(folder, "generated lip movement.take")
        generated = generate_stream(load_bank(None), WORDS, np.random.default_rng(0))
        save_measurements(recording, generated)
        command = [sys.executable, "-m", "lipdrift_app", "live", "--no-browser", "--port", "0"]
        with subprocess.Popen([*command, "--home", folder], stdout=subprocess.PIPE) as server:
            try:
                address = server.stdout.readline().decode().strip()
                frames = film(address, recording, generated.times[-1])
            finally:
                server.terminate()
    save(frames, Path(__file__).with_name("live.gif"))


if __name__ == "__main__":
    main()
