"""Reads timed images from a video file, and warns if part of it is missing."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

import av
from av.container import InputContainer

from lipdrift.errors import LipdriftError
from lipdrift.inputs.containers import UNTIMED_FORMATS, Decoding, open_content
from lipdrift.inputs.limits import MAX_FRAMES, MAX_VIDEO_SECONDS, check_length, check_limit
from lipdrift.inputs.warning import Warn, ignore, logged
from lipdrift.numeric.arrays import Seconds
from lipdrift.vision import Image

_MOST_BOXES = 100_000  # of an MP4's top level that are checked, which bounds the work
_UNFINISHED_AVI = 1 << 30  # the frame count that FFmpeg writes when it cannot seek back
_PLAYLISTS = (b"#EXTM3U", b"ffconcat")
_SHORTFALL: Seconds = 0.2  # by which an intact file's header may overstate its length
# Indexes, tags and padding follow the last packet: at most this share of a file, and these bytes.
_TRAILER_SHARE, _TRAILER_BYTES = 0.1, 8192


def video_images(
    source: Path | BinaryIO,
    *,
    fps: float | None = None,
    warn: Warn | None = None,
    max_seconds: Seconds | None = None,
) -> Iterator[tuple[Seconds, Image]]:
    """The frames of a video as a player shows them, at strictly rising times from 0.

    Args:
        source: A file, by name or open and seekable. No file or address that it names is opened.
        fps: The rate of a bare stream that states none.
        warn: Receives a warning for each loss. Without it, they are logged.
        max_seconds: A lower limit on its length than the usual one.
    """
    warn = warn or logged(source if isinstance(source, Path) else "the video")
    longest = min(max_seconds or MAX_VIDEO_SECONDS, MAX_VIDEO_SECONDS)
    with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
        size = file.seek(0, os.SEEK_END)
        is_mp4 = _check_mp4(file, size)
        with _opened(file, fps) as container:
            decoding = Decoding(container, warn)
            _check_limits(file, container, decoding, longest)
            now = 0.0
            for now, image in decoding.images():
                check_length(now, longest)
                yield now, image
            # An MP4's index may be of any size, and its edits may leave packets out.
            check_end(container, decoding, now, warn, 0 if is_mp4 else size)
            if fps is None and container.format.name in UNTIMED_FORMATS and decoding.frames > 1:
                warn(
                    f"it has no timestamps, so {decoding.rate:g} fps is assumed: "
                    "name it .mjpeg, and give --fps"
                )


def check_end(
    container: InputContainer, decoding: Decoding, last: Seconds, warn: Warn, size: int = 0
) -> None:
    """Refuse a video that gave no frame. Warn if it should have gone on after the time `last`.

    With the file's `size`, bytes that were never read count as a loss.
    """
    if not decoding.frames:
        raise LipdriftError("no frame of the video can be decoded: save it as H.264 in MP4")
    declared = _declared_length(container, decoding)
    unread = size - decoding.position if decoding.position and decoding.frames > 1 else 0
    if decoding.fault:
        warn(f"reading stopped at damage after {last:.2f} s: the rest is missing")
    elif not decoding.splices and declared - decoding.end > _SHORTFALL + 2 / decoding.rate:
        warn(f"the file is cut short or damaged: it ends at {last:.2f} of {declared:.2f} s")
    elif unread > _TRAILER_SHARE * size + _TRAILER_BYTES:
        warn(
            f"the last {unread / size:.0%} of the file, after {last:.2f} s, cannot be read: "
            "it is damaged, or files were joined that need `ffmpeg -f concat`"
        )


def _opened(file: BinaryIO, fps: float | None) -> InputContainer:
    file.seek(0)
    if file.read(16).removeprefix(b"\xef\xbb\xbf").startswith(_PLAYLISTS):
        raise LipdriftError("this is a playlist: give the videos that it lists")
    file.seek(0)
    return open_content(file, fps)


def _declared_length(container: InputContainer, decoding: Decoding) -> Seconds:
    stream = decoding.stream
    if container.format.name == "avi" and stream.time_base:
        if stream.frames == _UNFINISHED_AVI:
            return 0.0
        return float(stream.frames * stream.time_base)  # FFmpeg shrinks its duration to fit
    return (container.duration or 0) / av.time_base


def _check_limits(
    file: BinaryIO, container: InputContainer, decoding: Decoding, longest: Seconds
) -> None:
    """Refuse a video that is too long before decoding any of it."""
    declared, frames = _declared_length(container, decoding), decoding.stream.frames
    if declared > longest:  # a jump, a late start or long audio may overstate it, so measure it
        place = file.tell()
        with _opened(file, None) as again:
            length, frames = Decoding(again, ignore).survey(longest)
        file.seek(place)
        if length > longest:
            check_length(declared, longest)
    if container.format.name != "avi":  # an AVI's count includes dropped frames
        check_limit(frames, MAX_FRAMES, "frames", "cut the video into parts")


def _check_mp4(file: BinaryIO, length: int) -> bool:
    """Whether the file is MP4 or QuickTime. One that is cut off, or is two files, is refused.

    FFmpeg would read part of such a file without a word, or fail without saying why.
    """
    file.seek(0)
    if file.read(8)[4:] != b"ftyp":
        return False
    position, boxes = 0, Counter[bytes]()
    for _ in range(_MOST_BOXES):
        if position + 8 > length:
            break
        file.seek(position)
        head = file.read(16)
        size, name = int.from_bytes(head[:4]), head[4:8]
        size = int.from_bytes(head[8:]) if size == 1 else size or length - position
        position += max(size, 8)
        boxes[name] += 1
    if boxes[b"moov"] > 1 and boxes[b"ftyp"] > 1:
        raise LipdriftError(
            f"the file is {boxes[b'ftyp']} MP4 files end to end, of which only the first would "
            "play: give them apart, or join them with `ffmpeg -f concat`"
        )
    if boxes[b"moov"] and boxes[b"mdat"] and (position <= length or name not in (b"moov", b"mdat")):
        return True
    raise LipdriftError("the file is cut short: its recording or copying did not finish")
