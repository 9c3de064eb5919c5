"""Timed images from a video file or a camera."""

import itertools
import os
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

_MOST_BOXES = 100_000

# A file that cannot be read gets one line from us, and none from the decoders.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def video_images(path: Path) -> Iterator[tuple[Seconds, Image]]:
    """The frames of a video as a player shows them, at strictly rising times from 0."""
    whole_mp4 = _is_whole_mp4(path)
    if any("\ud800" <= character <= "\udfff" for character in str(path.absolute())):
        raise LipdriftError("the path is not valid Unicode, which OpenCV needs: rename it")
    capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    try:
        if not capture.isOpened():
            raise LipdriftError(
                "the file has no video track that can be decoded: is it audio only?"
                if whole_mp4
                else "the file holds no video: it is audio only, damaged or of another kind"
            )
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

    wider, taller = _square_pixels(capture)
    first, latest, stamped = 0.0, -1.0, False
    for index in itertools.count():
        decoded, image = capture.read()
        if not decoded:
            break
        stamp = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        first = first if index else stamp
        # A bare stream has a rate but no timestamps. Browsers repeat some, which are dropped.
        stamped = stamped or stamp > first
        now = round(stamp - first if stamped else index / rate, 9)
        if now > latest:
            _check_length(now)
            latest = now
            if wider != taller:
                image = cv2.resize(image, None, fx=wider, fy=taller)
            yield now, np.asarray(image)
    if latest < 0:
        raise LipdriftError("no frame of the video can be decoded: save it as H.264 in MP4")


def _check_length(seconds: Seconds) -> None:
    check_limit(seconds, MAX_VIDEO_SECONDS, "seconds of video", "cut it into parts")


def _square_pixels(capture: cv2.VideoCapture) -> tuple[float, float]:
    """The factors of width and height that undo a camcorder's oblong pixels."""
    across, down = capture.get(cv2.CAP_PROP_SAR_NUM), capture.get(cv2.CAP_PROP_SAR_DEN)
    stretch = across / down if across > 0 and down > 0 else 1.0
    if abs(stretch - 1) < 0.02 or not 0.25 <= stretch <= 4:
        return 1.0, 1.0
    return (1.0, stretch) if capture.get(cv2.CAP_PROP_ORIENTATION_META) % 180 else (stretch, 1.0)


def _is_whole_mp4(path: Path) -> bool:
    """Whether the file is MP4 or QuickTime. One whose index or data is cut off is refused.

    FFmpeg would read part of such a file without a word, or fail without saying why.
    """
    length, position, boxes = path.stat().st_size, 0, set()
    with path.open("rb") as file:
        if file.read(8)[4:] != b"ftyp":
            return False
        for _ in range(_MOST_BOXES):
            if position + 8 > length:
                break
            file.seek(position)
            head = file.read(16)
            size, name = int.from_bytes(head[:4]), head[4:8]
            size = int.from_bytes(head[8:]) if size == 1 else size or length - position
            position += max(size, 8)
            boxes.add(name)
    if {b"moov", b"mdat"} <= boxes and (position <= length or name not in (b"moov", b"mdat")):
        return True
    raise LipdriftError("the file is cut short: its recording or copying did not finish")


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
