"""Timed images from a video file or a camera."""

import itertools
import os
import struct
import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from lipdrift.arrays import Seconds
from lipdrift.errors import LipdriftError
from lipdrift.inputs.limits import MAX_PIXELS, MAX_VIDEO_SECONDS, check_limit
from lipdrift.measurements import DEFAULT_FPS
from lipdrift.vision import Image

# A file that cannot be read gets one line from us, and none from the decoders.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def video_images(path: Path) -> Iterator[tuple[Seconds, Image]]:
    """The frames of a video as a player shows them, at strictly rising times from 0."""
    boxes = _mp4_boxes(path)
    capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    try:
        if not capture.isOpened():
            if b"moov" in boxes:
                raise LipdriftError("the file has no video track, only sound: record with a camera")
            raise LipdriftError("the file holds no video that can be decoded: save it as MP4")
        yield from _decode(capture)
    finally:
        capture.release()


def _decode(capture: cv2.VideoCapture) -> Iterator[tuple[Seconds, Image]]:
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    rate = capture.get(cv2.CAP_PROP_FPS)
    rate = rate if rate > 0 else DEFAULT_FPS
    _check_length(capture.get(cv2.CAP_PROP_FRAME_COUNT) / rate)
    pixels = capture.get(cv2.CAP_PROP_FRAME_WIDTH) * capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
    check_limit(pixels, MAX_PIXELS, "pixels a frame", "scale the video down")

    first, latest, stamped = 0.0, -1.0, False
    for index in itertools.count():
        decoded, image = capture.read()
        if not decoded:
            break
        stamp = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        first = first if index else stamp
        # A bare stream has a rate but no timestamps. Browsers repeat some: those frames are dropped.
        stamped = stamped or stamp > first
        now = round(stamp - first if stamped else index / rate, 9)
        if now > latest:
            _check_length(now)
            latest = now
            yield now, np.asarray(image)
    if latest < 0:
        raise LipdriftError("no frame of the video can be decoded: save it as H.264 in MP4")


def _check_length(seconds: Seconds) -> None:
    check_limit(seconds, MAX_VIDEO_SECONDS, "seconds of video", "cut it into parts")


def _mp4_boxes(path: Path) -> set[bytes]:
    return set()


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
