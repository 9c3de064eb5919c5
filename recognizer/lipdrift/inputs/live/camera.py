"""Reads timed images from a camera of this machine."""

import sys
import time
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from lipdrift.errors import LipdriftError
from lipdrift.inputs.live.capture_clock import LiveImage
from lipdrift.inputs.warning import Warn
from lipdrift.numeric.arrays import Seconds
from lipdrift.vision import Image

_SILENCE: Seconds = 5.0  # before a camera counts as lost. macOS and Windows fail a read after 1 s.
_REST: Seconds = 0.02  # after a failed read, which on Linux returns at once
_PERMISSION_TRIES, _PERMISSION_REST = 15, 2.0  # half a minute in all

_DEVICES, _DRIVERS = Path("/dev"), Path("/sys/class/video4linux")
_PI_DRIVERS = ("unicam", "rp1-cfe")  # these give the sensor's raw data, which needs libcamera

# A camera that cannot be opened gets one line from us, and none from each of OpenCV's drivers.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def await_permission(device: int | str, warn: Warn) -> None:
    """On macOS, have the user asked for the camera, and give them half a minute to answer.

    An attempt to open the camera asks, but only from the main thread, and fails without waiting
    for the answer. Once that is given, any thread may open it.
    """
    if sys.platform == "darwin":
        for attempt in range(_PERMISSION_TRIES):
            capture = _open(device)
            opened = capture.isOpened()
            capture.release()
            if opened:
                break
            if not attempt:
                warn(
                    "waiting for the camera: allow it when macOS asks, "
                    "or under Privacy & Security in System Settings"
                )
            time.sleep(_PERMISSION_REST)


def camera_images(device: int | str) -> Generator[LiveImage, None, None]:
    """The frames of the camera with this number or path, timed from the first, without end."""
    node = None
    if sys.platform == "linux":
        node = _DEVICES / f"video{device}" if isinstance(device, int) else Path(device).resolve()
        _refuse_pi_module(node)
    capture = _open(device)
    try:
        if not capture.isOpened():
            raise LipdriftError("no such camera can be opened: is it plugged in, free and allowed?")
        first = None
        while True:
            image = _next_image(capture, node)
            now = time.perf_counter()  # not after `grab`, which on DirectShow waits for nothing
            first = now if first is None else first
            yield LiveImage(now - first, image, time.monotonic())
    finally:
        capture.release()


def _open(device: int | str) -> cv2.VideoCapture:
    if isinstance(device, int):
        return cv2.VideoCapture(device)
    return cv2.VideoCapture(device, cv2.CAP_V4L2)


def _refuse_pi_module(node: Path) -> None:
    with suppress(OSError):
        if (_DRIVERS / node.name / "name").read_text("utf-8").startswith(_PI_DRIVERS):
            raise LipdriftError(
                "this is a Raspberry Pi camera module, which must be piped in: "
                "rpicam-vid -n -t 0 --codec mjpeg --framerate 30 -o - | lipdrift recognize -"
            )


def _next_image(capture: cv2.VideoCapture, node: Path | None) -> Image:
    deadline = time.perf_counter() + _SILENCE
    while time.perf_counter() < deadline:
        read, image = capture.read()
        if read:
            return np.asarray(image)
        # Release it at once. If Linux's old device stays open, the camera gets a new number.
        if node and not node.exists():
            raise LipdriftError("the camera was unplugged")
        time.sleep(_REST)
    raise LipdriftError("the camera stopped sending frames")
