"""Reads timed images from a URL: an RTSP or MJPEG camera, or a video on a web server."""

import errno
import os
import ssl
import time
import zlib
from collections.abc import Generator, Iterator
from contextlib import suppress
from urllib.parse import urlsplit

import av
from av.container import InputContainer

from lipdrift.errors import LipdriftError
from lipdrift.inputs.containers import UNTIMED_FORMATS, open_container
from lipdrift.inputs.live.arrivals import Arrivals
from lipdrift.inputs.live.capture_clock import LiveImage
from lipdrift.inputs.live.receiver import PROBING, Receiver
from lipdrift.inputs.live.urls import escaped
from lipdrift.inputs.video import check_end
from lipdrift.inputs.warning import Warn
from lipdrift.numeric.arrays import Seconds

_SCHEMES = ("rtsp", "rtsps", "http", "https")
_TIMEOUT: Seconds = 10.0  # to connect, and then for each packet
_MOST_LAG: Seconds = 3.0  # a command that is obeyed later than this surprises its speaker
_DOWNLOAD_PACE = 3.0  # times real time. A camera sends only its first second or two this fast.
_LIVE_PACE = 1.5  # times real time. Over a few seconds, a camera's mean pace is lower.
_CAMERA_FORMATS = ("rtsp", "hls", "mpjpeg")
_ONE_FRAME = {"analyzeduration": "1"}  # frames that are read while probing lose their arrival times
_NO_VIDEO = "what it sends is not a video stream"
_OPTIONS = {
    **PROBING,
    "protocol_whitelist": "http,https,tcp,tls,rtp,udp,crypto",  # a redirect cannot reach a file
    "rtsp_flags": "prefer_tcp",  # UDP loses packets, and firewalls block it
    "allowed_media_types": "video",
    "http_proxy": "",  # a proxy would see the camera's pictures
    "tls_verify": "1",
}


class NotLive(LipdriftError):
    """An error in reading a snapshot or a recording. A retry would only play it again."""


class NetworkSource:
    """One URL, over however many connections it takes.

    A recording is read once. If the server states no length, a stream counts as a recording if
    it came much faster than it plays, or if the next connection starts with the same picture.

    Args:
        fps: The rate that MJPEG is taken to have, until its frames' arrival shows another.
    """

    def __init__(self, url: str, fps: float, warn: Warn) -> None:
        scheme, _, rest = url.partition(":")
        self._scheme, self._fps, self._warn = scheme.lower(), fps, warn
        self._url = escaped(f"{self._scheme}:{rest}")
        self._unbounded = False  # it is MJPEG whose first part has no boundary before it
        self._pace = 0.0  # at which the last connection's frames came, in times real time
        self._opening: int | None = None  # a checksum of the last connection's first picture

    def images(self) -> Generator[LiveImage, None, None]:
        """One connection's frames, timed from the first. They end only where a recording does.

        Raises:
            LipdriftError: The stream cannot be opened, or is lost.
        """
        losses: list[str] = []
        with Receiver(self._open, losses.append) as receiver:
            decoding, form = receiver.decoding, receiver.container.format.name
            # A playlist has a size whether it is live or not, and some MJPEG cameras make one up.
            for_cameras = self._unbounded or form in _CAMERA_FORMATS
            # A fragmented MP4 states the duration of as much as has come.
            fragmented = "mp4" in form and not decoding.stream.frames
            has_duration = bool(receiver.container.duration) and not fragmented
            if recorded := has_duration or (receiver.size > 0 and not for_cameras):
                yield from self._recorded_images(receiver, losses)
            else:
                last_opening = self._opening
                start, length = time.perf_counter(), 0.0
                # Fragmented MP4 is made for live viewing, so only a fast one may be a recording.
                may_repeat = not for_cameras and (self._pace > _LIVE_PACE or not fragmented)
                for live in self._live_images(receiver):
                    if may_repeat and not length and self._opening == last_opening:
                        self._warn("it has started over, so it is a recording, and has been read")
                        return
                    length = live.time
                    yield live
                self._pace = length / max(receiver.arrived - start, 1e-3)
                if last_opening is None and not for_cameras and not _fault(receiver):
                    recorded = self._pace > _DOWNLOAD_PACE
            if fault := _fault(receiver):
                raise (NotLive if recorded else LipdriftError)(_reason(fault))
            if not decoding.frames:
                raise LipdriftError("no frame of the stream can be decoded")
            if decoding.frames == 1 and form.endswith(("_pipe", "image2")):
                raise NotLive("this is a single picture: give the address of the camera's stream")
            if not recorded:
                raise LipdriftError("the stream ended")

    def _recorded_images(self, receiver: Receiver, losses: list[str]) -> Iterator[LiveImage]:
        now = 0.0
        for now, image, _ in receiver.images():
            yield LiveImage(now, image, None)
        receiver.decoding.fault = _fault(receiver)
        if not receiver.decoding.fault:
            check_end(receiver.container, receiver.decoding, now, losses.append)
        for loss in losses:
            self._warn(loss)

    def _live_images(self, receiver: Receiver) -> Iterator[LiveImage]:
        """Skip frames that have waited too long, unless the stream runs faster than the clock."""
        untimed = receiver.container.format.name in UNTIMED_FORMATS
        start = None
        for live in receiver.images(Arrivals(self._fps).place if untimed else None):
            if start is None:
                start, self._opening = receiver.arrived, zlib.crc32(live.image.data)
            if time.perf_counter() - max(receiver.arrived, start + live.time) <= _MOST_LAG:
                yield live
            else:
                self._warn(
                    "skipping frames to keep up: if words are missed, lower the stream's resolution"
                )

    def _open(self) -> InputContainer:
        if self._scheme not in _SCHEMES:
            raise LipdriftError(
                "only RTSP and HTTP addresses are read: "
                f"have ffmpeg pipe {self._scheme} to standard input"
            )
        options = _OPTIONS | {"framerate": str(self._fps)}
        if authorities := ssl.get_default_verify_paths().cafile:
            options["ca_file"] = authorities
        if self._scheme == "rtsps":
            _exempt_from_proxy(self._url)
        try:
            if not self._unbounded:
                try:
                    return open_container(self._url, options, _TIMEOUT)
                except av.InvalidDataError:
                    if not self._scheme.startswith("http"):
                        raise
            return self._open_unbounded(options)
        except av.FFmpegError as error:
            reason = _reason(error)
            if isinstance(error, av.InvalidDataError):
                reason = _NO_VIDEO
            elif error.errno == errno.EIO:  # FFmpeg gives one code for all of these
                reason = "the host is unknown or hung up"
                if self._scheme.endswith("s"):
                    reason += ", or its certificate is not trusted"
            raise LipdriftError(f"cannot open it: {reason}") from None  # the cause shows the URL

    def _open_unbounded(self, options: dict[str, str]) -> InputContainer:
        """Read whatever JPEGs there are. Some ESP32-CAM firmware sends no first boundary."""
        container = open_container(self._url, options | _ONE_FRAME, _TIMEOUT, "mjpeg")
        if not container.streams.video[0].width:
            container.close()
            raise LipdriftError(f"cannot open it: {_NO_VIDEO}")
        self._unbounded = True
        return container


def _fault(receiver: Receiver) -> av.FFmpegError | None:
    """The error that cut a stream short. EIO is FFmpeg's normal end for one of unknown size."""
    fault = receiver.decoding.fault
    return None if fault and fault.errno == errno.EIO and receiver.size <= 0 else fault


def _exempt_from_proxy(url: str) -> None:
    """FFmpeg passes no proxy option on to RTSP's TLS, which heeds only the environment."""
    exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
    with suppress(ValueError):  # FFmpeg will say what is wrong with the address
        host = urlsplit(url).hostname
        if os.environ.get("http_proxy") and host:
            hosts = dict.fromkeys([*exempt.split(","), host])
            os.environ["no_proxy"] = ",".join(filter(None, hosts))


def _reason(error: av.FFmpegError) -> str:
    if isinstance(error, av.ExitError):
        return f"nothing came for {_TIMEOUT:g} s"
    if isinstance(error, av.HTTPUnauthorizedError):
        return "it wants a name and password, as in rtsp://NAME:PASSWORD@HOST, or refuses these"
    if isinstance(error, av.InvalidDataError) or error.errno == errno.EIO:
        return "the stream broke off"
    return str(error.strerror)
