"""Make `live.png`: the real page reading generated lip movement, so that it shows no one's face.

python docs/images/make_live.py
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from lipdrift.bank.file import load_bank
from lipdrift.generate import generate_stream
from lipdrift.inputs import save_measurements

WORDS = ["four", "one", "five", "seven"]
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    "--deny-permission-prompts",
]


def photograph(address: str, recording: Path) -> None:
    """Open the recording on the page, and take the picture once its last word is read."""
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        page = browser.new_page(viewport={"width": 1280, "height": 796}, device_scale_factor=1.5)
        page.emulate_media(reduced_motion="reduce")
        page.goto(address)
        page.locator("#invitation").wait_for()
        page.set_input_files("#video-file", recording)
        page.locator("#word", has_text=WORDS[-1]).wait_for()
        page.screenshot(path=Path(__file__).with_name("live.png"))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        recording = Path(folder, "generated lip movement.take")
        generated = generate_stream(load_bank(None), WORDS, np.random.default_rng(2))
        save_measurements(recording, generated)
        command = [sys.executable, "-m", "lipdrift_app", "live", "--no-browser", "--port", "0"]
        with subprocess.Popen([*command, "--home", folder], stdout=subprocess.PIPE) as server:
            try:
                photograph(server.stdout.readline().decode().strip(), recording)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
