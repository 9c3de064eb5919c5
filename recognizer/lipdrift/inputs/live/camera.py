"""Timed images from a camera of this machine."""

import logging
import sys
import time
from collections.abc import Generator

import cv2
import numpy as np

from lipdrift.arrays import Seconds
from lipdrift.errors import LipdriftError
from lipdrift.vision import Image

_SILENCE: Seconds = 5.0  # before a camera counts as lost. macOS and Windows fail a read after 1 s.
_REST: Seconds = 0.02  # after a failed read, which on Linux returns at once
_PERMISSION_TRIES, _PERMISSION_REST = 15, 2.0

# A camera that cannot be opened gets one line from us, and none from each of OpenCV's drivers.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def await_permission(number: int) -> None:
    """On macOS, have the user asked for the camera, and give them half a minute to answer.

    An attempt to open the camera asks, but only from the main thread, and fails without waiting
    for the answer. Once that is given, any thread may open it.
    """
    if sys.platform == "darwin":
        for attempt in range(_PERMISSION_TRIES):
            capture = cv2.VideoCapture(number)
            opened = capture.isOpened()
            capture.release()
            if opened:
                break
            if not attempt:
                logging.getLogger(__name__).warning(
                    "waiting for the camera: allow it when macOS asks, "
                    "or under Privacy & Security in System Settings"
                )
            time.sleep(_PERMISSION_REST)


def camera_images(number: int) -> Generator[tuple[Seconds, Image], None, None]:
    """A camera's frames as they arrive, timed from the first, until the caller stops asking."""
    capture = cv2.VideoCapture(number)
    try:
        if not capture.isOpened():
            raise LipdriftError("no such camera can be opened: is it plugged in, free and allowed?")
        first = None
        while True:
            image = _next_image(capture)
            now = time.perf_counter()  # not after `grab`, which on DirectShow waits for nothing
            first = now if first is None else first
            yield now - first, image
    finally:
        capture.release()


def _next_image(capture: cv2.VideoCapture) -> Image:
    deadline = time.perf_counter() + _SILENCE
    while time.perf_counter() < deadline:
        read, image = capture.read()
        if read:
            return np.asarray(image)
        time.sleep(_REST)
    raise LipdriftError("the camera stopped sending frames")
