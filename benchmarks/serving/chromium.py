"""Chromium for the JavaScript client, whose tracker needs WebGL even without a graphics card."""

import base64
import contextlib
from collections.abc import Iterator
from pathlib import Path

import cv2
from playwright.sync_api import Page, sync_playwright

from lipdrift.vision import Image

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "web"

_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu-compositing",
    "--disable-quic",
    "--disable-sync",
    "--enable-unsafe-swiftshader",
    "--no-first-run",
    "--use-angle=swiftshader",
]


@contextlib.contextmanager
def open_page(chromium: str) -> Iterator[Page]:
    """An empty page in a browser of its own."""
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=_FLAGS) as browser,
    ):
        yield browser.new_page()


def as_url(image: Image) -> str:
    """A picture in a form that a page can fetch, with nothing lost."""
    return "data:image/bmp;base64," + base64.b64encode(cv2.imencode(".bmp", image)[1]).decode()
