"""Decodes the video track of an open container, and warns of any frames that are lost."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, BinaryIO, TypeAlias, cast

import av
from av.container import InputContainer
from av.format import Flags
from av.stream import Disposition
from av.video.frame import VideoFrame
from av.video.stream import VideoStream

from lipdrift.errors import LipdriftError
from lipdrift.inputs.limits import MAX_PIXELS
from lipdrift.inputs.pictures import Pictures, check_pixels
from lipdrift.inputs.timeline import Timeline
from lipdrift.inputs.warning import Warn
from lipdrift.measurements import DEFAULT_FPS
from lipdrift.numeric.arrays import Seconds
from lipdrift.vision import Image

if TYPE_CHECKING:
    Packet: TypeAlias = av.Packet[VideoStream]
else:
    Packet = av.Packet

UNTIMED_FORMATS = ("mjpeg", "mpjpeg", "jpeg_pipe")

_OPTIONS = {"merge_pmt_versions": "1"}  # joined transport streams may number tracks differently
# PyAV 18, the last for Python 3.11, refuses a title that is not UTF-8. 19 has no such argument.
_ANY_TITLE: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__ < "19" else {}
_TEXT_CODECS = {"ansi", "bintext", "idf", "xbin"}  # FFmpeg draws these as a terminal would
_STILLS = Disposition.attached_pic | Disposition.timed_thumbnails
_LEADING_FRAMES = 3  # an intact stream that was cut at an open GOP cannot show this many
_LATE: Seconds = 0.5  # more than any encoder's delay between sound and picture

# A file's format is unknown until it is open, so every demuxer gets the options of all formats.
warnings.filterwarnings("ignore", "The demuxer did not use", module=__name__)


def open_container(
    source: BinaryIO | str,
    options: dict[str, str],
    timeout: Seconds | None = None,
    form: str | None = None,
) -> InputContainer:
    """`av.open` for reading, with the settings that every source shares.

    `form` names the format, which FFmpeg otherwise guesses.
    """
    container: InputContainer = av.open(
        source, "r", form, container_options=_OPTIONS | options, timeout=timeout, **_ANY_TITLE
    )
    return container


def open_content(
    file: BinaryIO, fps: float | None, more: dict[str, str] | None = None
) -> InputContainer:
    """The container in an open file. `fps` times a bare stream that states no rate.

    FFmpeg gets no file name and no protocol. So it cannot misread a colon or a percent sign in a
    name, and cannot follow a playlist to other files or addresses.
    """
    options = {"protocol_whitelist": "none"} | ({"framerate": str(fps)} if fps else {})
    try:
        return open_container(file, options | (more or {}))
    except (av.FFmpegError, OSError) as error:  # damage may ask for a seek before the start
        raise LipdriftError(
            "there is no video in it: it is audio only, damaged or of another kind"
        ) from error


class Decoding:
    """One pass over a container's main video track.

    Attributes:
        stream: That track.
        rate: The frames a second that it declares.
        splices: Whether the format allows jumps in time. Its stated length is then an estimate.
        frames: How many frames have been decoded.
        end: The latest timestamp that any track has reached.
        position: The furthest byte that any track has reached.
        fault: The error that stopped the reading early, if any.
    """

    def __init__(self, container: InputContainer, warn: Warn) -> None:
        self.stream = _main_track(container, warn)
        self.rate = float(self.stream.guessed_rate or self.stream.average_rate or DEFAULT_FPS)
        self.splices = bool(Flags(container.format.flags) & Flags.ts_discont)
        self.frames = self.position = 0
        self.end: Seconds = 0.0
        self.fault: av.FFmpegError | None = None
        self._container, self._warn = container, warn
        self._timeline = Timeline(self.rate, self.splices, warn)
        self._sound: Seconds = 0.0  # so far, in the longest track
        self._damaged = self._expected = 0
        self._interlaced = False
        self._damaged_at: Seconds = 0.0
        self._now: Seconds = 0.0
        codec = self.stream.codec_context
        check_pixels(codec.width, codec.height)
        codec.thread_count = 1  # more would delay frames, and hide which of them are damaged
        codec.options = {"max_pixels": str(2 * MAX_PIXELS)}

    def images(
        self, packets: Iterable[Packet | None] | None = None
    ) -> Iterator[tuple[Seconds, Image]]:
        """The frames as a player shows them, at strictly rising times from 0.

        Args:
            packets: What `packets` gave, where another thread reads them.
        """
        pictures, tick = Pictures(self.stream), self.stream.time_base
        in_order = self._container.format.name == "avi"  # which stores no times of showing
        for frame in self._decoded(packets or self.packets()):
            ticks = frame.dts if in_order else frame.best_effort_timestamp
            stamp = None if ticks is None or tick is None else float(ticks * tick)
            if not self.frames and stamp is not None:
                self._check_start(stamp)
            self.frames += 1
            self._interlaced |= frame.interlaced_frame
            now = self._timeline.place(stamp, self._sound)
            if now is None:
                continue
            self._now = now
            if frame.is_corrupt:
                self._note_damage()
            try:
                image = pictures.show(frame)
            except av.FFmpegError as error:
                raise LipdriftError(
                    f"its {frame.format.name} colours cannot be converted: save it as H.264 in MP4"
                ) from error
            yield now, image
        self._warn_of_losses()

    def survey(self, longest: Seconds) -> tuple[Seconds, int]:
        """The track's length and its frames, up to `longest`. It reads, but decodes nothing."""
        count, length, tick = 0, 0.0, self.stream.time_base
        for packet in self.packets():
            if packet is None or length > longest:
                break
            count += 1
            stamp = None if packet.dts is None or tick is None else float(packet.dts * tick)
            length = self._timeline.place(stamp, self._sound) or length
        return length, count

    def _decoded(self, packets: Iterable[Packet | None]) -> Iterator[VideoFrame]:
        for packet in packets:
            self._expected += packet is not None and not packet.is_discard
            try:
                yield from self.stream.codec_context.decode(packet)
            except av.FFmpegError:
                self._note_damage()

    def packets(self) -> Iterator[Packet | None]:
        """The track's packets, then None, which flushes the decoder."""
        sound: defaultdict[int, Seconds] = defaultdict(float)
        try:
            for packet in self._container.demux():
                if not packet.size:
                    if packet.dts is None and packet.pos is None:  # PyAV's mark of the end
                        break
                    continue
                tick = float(packet.time_base or 0)
                length = (packet.duration or 0) * tick
                self.end = max(self.end, (packet.pts or packet.dts or 0) * tick + length)
                self.position = max(self.position, (packet.pos or 0) + packet.size)
                if packet.stream is self.stream:
                    yield cast(Packet, packet)
                elif packet.stream.type == "audio":
                    sound[packet.stream_index] += length
                    self._sound = max(sound.values())
        except av.FFmpegError as error:
            self.fault = error
        yield None

    def _check_start(self, stamp: Seconds) -> None:
        late = stamp - (self._container.start_time or 0) / av.time_base
        if self._container.start_time is not None and late > _LATE:
            self._warn(f"the first picture comes {late:.2f} s in, and times count from it")

    def _note_damage(self) -> None:
        if not self._damaged:
            self._damaged_at = self._now
        self._damaged += 1

    def _undecoded(self) -> int:
        """How many packets gave neither a frame nor an error, where each should give a frame."""
        # A packet may hold one field of an interlaced frame, or one of VP8's hidden frames.
        if self._interlaced or self.stream.codec_context.name == "vp8":
            return 0
        return self._expected - self.frames

    def _warn_of_losses(self) -> None:
        if self._damaged and self.frames:
            self._warn(
                f"the video is damaged in {self._damaged:,} of its frames, the first at about "
                f"{self._damaged_at:.2f} s: words there may be missed"
            )
        elif self.frames and self._undecoded() > _LEADING_FRAMES:
            self._warn(
                f"only {self.frames:,} of {self._expected:,} frames could be decoded: "
                "the video is damaged, or was cut between its key frames"
            )
        if 10 * self._timeline.repeats > self.frames:
            self._warn(
                f"{self._timeline.repeats:,} of {self.frames:,} frames repeat the timestamp "
                "before theirs, and were left out"
            )


def _main_track(container: InputContainer, warn: Warn) -> VideoStream:
    tracks = [track for track in container.streams.video if not track.disposition & _STILLS]
    if not tracks:
        raise LipdriftError("there is no video track: is it audio only?")
    best = container.streams.best("video")
    main = next((track for track in tracks if track is best), tracks[0])
    if main.codec_context is None:
        raise LipdriftError("the video's codec cannot be decoded: save it as H.264 in MP4")
    if main.codec_context.name in _TEXT_CODECS:
        raise LipdriftError(
            "this is text, not video: if it is a table of numbers, name it .txt or .csv"
        )
    if len(tracks) > 1:
        warn(f"of its {len(tracks)} video tracks, only number {tracks.index(main) + 1} is read")
    return main
