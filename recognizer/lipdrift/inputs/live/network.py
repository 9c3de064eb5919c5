"""Timed images from a URL: an RTSP or MJPEG camera, or a video on a web server."""

import errno
import ssl
import time
from collections.abc import Generator, Iterator

import av
from av.container import InputContainer

from lipdrift.arrays import Seconds
from lipdrift.errors import LipdriftError
from lipdrift.inputs.decoding import UNTIMED_FORMATS, open_container
from lipdrift.inputs.live.arrivals import Arrivals
from lipdrift.inputs.live.receiver import PROBING, Receiver
from lipdrift.inputs.timeline import Warn
from lipdrift.inputs.video import check_end
from lipdrift.vision import Image

_SCHEMES = ("rtsp", "rtsps", "http", "https")
_TIMEOUT: Seconds = 10.0  # to connect, and then for each packet
_MOST_LAG: Seconds = 3.0  # a command that is obeyed later than this surprises its speaker
_OPTIONS = {
    **PROBING,
    "protocol_whitelist": "http,https,tcp,tls,rtp,udp,crypto",  # no file, wherever it is led
    "rtsp_flags": "prefer_tcp",  # UDP loses packets, and firewalls block it
    "allowed_media_types": "video",
    "http_proxy": "",  # a camera's pictures go through nobody whom the user did not name
    "tls_verify": "1",
}


def network_images(
    url: str, fps: float, warn: Warn
) -> Generator[tuple[Seconds, Image], None, None]:
    """The frames at a URL, timed from the first. They end only where a recording does.

    Args:
        fps: The rate that MJPEG is taken to have, until its frames' arrival shows another.

    Raises:
        LipdriftError: The stream cannot be opened, or is lost.
    """
    losses: list[str] = []
    with Receiver(lambda: _open(url, fps), losses.append) as receiver:
        container, decoding = receiver.container, receiver.decoding
        images = decoding.images(receiver.packets())
        # A playlist has a size whether it is live or not, and some MJPEG cameras make one up.
        recorded = bool(container.duration) or (
            receiver.size > 0 and container.format.name not in ("hls", "mpjpeg")
        )
        if recorded:
            now = 0.0
            for now, image in images:
                yield now, image
            if not decoding.fault:
                check_end(container, decoding, now, losses.append)
            for loss in losses:
                warn(loss)
        else:
            if container.format.name in UNTIMED_FORMATS:
                arrivals = Arrivals(fps)
                images = ((arrivals.place(receiver.arrived), image) for _, image in images)
            yield from _keeping_up(images, receiver, warn)
        if decoding.fault:
            raise (NotLive if recorded else LipdriftError)(_reason(decoding.fault))
        if not decoding.frames:
            raise LipdriftError("no frame of the stream can be decoded")
        if decoding.frames == 1 and container.format.name.endswith(("_pipe", "image2")):
            raise NotLive("this is a single picture: give the address of the camera's stream")
        if not recorded:
            raise LipdriftError("the stream ended")


class NotLive(LipdriftError):
    """The fault of a snapshot or a recording, which a second attempt would only play again."""


def _open(url: str, fps: float) -> InputContainer:
    scheme, _, rest = url.partition(":")
    if scheme.lower() not in _SCHEMES:
        raise LipdriftError(
            f"only RTSP and HTTP addresses are read: have ffmpeg pipe {scheme} to standard input"
        )
    authorities = ssl.get_default_verify_paths().cafile
    options = _OPTIONS | {"framerate": str(fps)} | ({"ca_file": authorities} if authorities else {})
    try:
        return open_container(f"{scheme.lower()}:{rest}", options, _TIMEOUT)
    except av.FFmpegError as error:
        reason = _reason(error)
        if isinstance(error, av.InvalidDataError):
            reason = "what it sends is not a video stream"
        elif error.errno == errno.EIO:  # all that FFmpeg says of these
            reason = "the host is unknown or hung up"
            if scheme.lower().endswith("s"):
                reason += ", or its certificate is not trusted"
        raise LipdriftError(f"cannot open it: {reason}") from None  # the error holds any password


def _reason(error: av.FFmpegError) -> str:
    if isinstance(error, av.ExitError):
        return f"nothing came for {_TIMEOUT:g} s"
    if isinstance(error, av.HTTPUnauthorizedError):
        return "it wants a name and password, as in rtsp://NAME:PASSWORD@HOST, or refuses these"
    if isinstance(error, av.InvalidDataError) or error.errno == errno.EIO:
        return "the stream broke off"
    return str(error.strerror)


def _keeping_up(
    images: Iterator[tuple[Seconds, Image]], receiver: Receiver, warn: Warn
) -> Iterator[tuple[Seconds, Image]]:
    """Skip frames that have waited too long, unless the stream runs faster than the clock."""
    start, warned = None, False
    for now, image in images:
        start = receiver.arrived if start is None else start
        if time.perf_counter() - max(receiver.arrived, start + now) <= _MOST_LAG:
            yield now, image
        elif not warned:
            warned = True
            warn("skipping frames to keep up: if words are missed, lower the stream's resolution")
