"""Timed images from a camera."""

import time
from collections.abc import Iterator

import cv2
import numpy as np

from lipdrift.arrays import Seconds
from lipdrift.errors import LipdriftError
from lipdrift.vision import Image

cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def camera_images(number: int) -> Iterator[tuple[Seconds, Image]]:
    """A camera's frames as they arrive, timed from the first, until the caller stops asking."""
    capture = cv2.VideoCapture(number)
    try:
        if not capture.isOpened():
            raise LipdriftError("no such camera can be opened: is it plugged in, free and allowed?")
        first = None
        while capture.grab():
            now = time.perf_counter()
            first = now if first is None else first
            decoded, image = capture.retrieve()
            if decoded:
                yield now - first, np.asarray(image)
        raise LipdriftError("the camera stopped sending frames")
    finally:
        capture.release()
