"""Receiving takes and archives. They go to disk as they come, so that no upload holds memory."""

import asyncio
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from lipdrift.errors import LipdriftError
from lipdrift.teaching.errors import MissingError, StorageError
from lipdrift.teaching.limits import TAKE_SECONDS
from lipdrift.v1 import teacher_pb2 as pb
from lipdrift_server.calls import Call
from lipdrift_server.refusal import over_limit
from lipdrift_server.settings import ServerSettings
from lipdrift_server.teaching.metrics import TeachingMetrics
from lipdrift_server.teaching.workers import Workers

_HELD_BYTES = 64 * 2**10  # before they are written; so tiny messages cost no write each
_CONFIG_BYTES = 2**20  # of all the `take` requests of an upload, which stay in memory


@dataclass
class Part:
    """One take of an upload.

    Attributes:
        config: Its `TakeConfig`, encoded.
        file: A video, or `Frames` messages end to end, which are one such message.
        content: "video", "frames", or empty until it has either.
        pictures: Whether it has to be measured.
        frames: How many have come in `Frames` messages.
    """

    config: bytes
    file: Path
    content: str = ""
    pictures: bool = False
    frames: int = 0


@dataclass
class Upload:
    """The takes of one call, and their bytes."""

    person: str
    folder: Path
    parts: list[Part] = field(default_factory=list)
    size: int = 0


class UploadReceiver:
    """Spools uploads, within the limits on one upload and on all those of one person."""

    def __init__(
        self, settings: ServerSettings, workers: Workers, metrics: TeachingMetrics
    ) -> None:
        self._settings, self._workers, self._metrics = settings, workers, metrics
        self._spooled: Counter[str] = Counter()

    async def receive(self, call: Call, upload: Upload) -> None:
        """Read the rest of a call. `release` must follow, however this ends."""
        held = bytearray()
        while (request := await call.read(pb.AddTakesRequest)) is not None:
            if upload.size + request.ByteSize() > (most := self._settings.max_upload_bytes):
                raise self._refusal("too many bytes in one upload", most, "max-upload-bytes")
            self.count(upload, request.ByteSize())
            content = request.WhichOneof("request")
            if content in (None, "config"):
                raise LipdriftError("each request after the first must hold take, frames or video")
            if content == "take" or not upload.parts:
                await _write(upload, held)
                self._begin_part(upload, request.take)
            if content != "take":
                self._extend_part(upload.parts[-1], request)
                held += request.video or request.frames.SerializeToString()
            if len(held) >= _HELD_BYTES:
                await _write(upload, held)
        await _write(upload, held)
        if not upload.parts or not all(part.content for part in upload.parts):
            raise LipdriftError("each take must hold frames or a video, and there must be one")

    async def receive_archive(self, call: Call, upload: Upload, content: bytes) -> Path:
        """Read the rest of an import that began with `content`. `release` must follow."""
        upload.parts.append(Part(b"", upload.folder / "archive"))
        held = bytearray(content)
        self.count(upload, len(content))
        while (request := await call.read(pb.ImportPersonRequest)) is not None:
            self.count(upload, len(request.content))
            held += request.content
            if len(held) >= _HELD_BYTES:
                await _write(upload, held)
        await _write(upload, held)
        return upload.parts[0].file

    def release(self, upload: Upload) -> None:
        """Stop counting an upload's bytes."""
        self._spooled -= Counter({upload.person: upload.size})

    def count(self, upload: Upload, size: int) -> None:
        """Count more bytes on disk, and refuse if a person's uploads and exports hold too many."""
        upload.size += size
        self._spooled[upload.person] += size
        most = max(self._settings.max_upload_bytes, self._settings.max_person_bytes)
        if self._spooled[upload.person] > most:
            raise self._refusal("too many bytes in uploads at once", most, "max-person-bytes")

    def _begin_part(self, upload: Upload, config: pb.TakeConfig) -> None:
        if len(upload.parts) >= self._settings.max_takes:
            raise self._refusal("too many takes", self._settings.max_takes, "max-takes")
        if config.ByteSize() + sum(len(part.config) for part in upload.parts) > _CONFIG_BYTES:
            raise LipdriftError("the takes' column names are too long: send fewer takes at once")
        file = upload.folder / f"{len(upload.parts)}.upload"
        upload.parts.append(Part(config.SerializeToString(), file))

    def _extend_part(self, part: Part, request: pb.AddTakesRequest) -> None:
        content = "video" if request.HasField("video") else "frames"
        if part.content not in ("", content):
            raise LipdriftError("a take is frames or a video, not both: begin the next with `take`")
        part.content = content
        count, settings = len(request.frames.frames), self._settings
        if count > settings.max_frames_per_message:
            what = f"{count} frames in one request"
            raise over_limit(what, settings.max_frames_per_message, "max-frames-per-message")
        part.frames += count
        if part.frames > (most := TAKE_SECONDS * settings.max_frame_rate):
            raise LipdriftError(f"a take is limited to {TAKE_SECONDS} seconds and {most:,} frames")
        if not part.pictures and (
            content == "video" or any(frame.HasField("image") for frame in request.frames.frames)
        ):
            part.pictures = True
            self._workers.check_room()

    def _refusal(self, what: str, limit: int, setting: str) -> LipdriftError:
        self._metrics.refusals.labels("upload").inc()
        return over_limit(what, limit, setting)


async def _write(upload: Upload, held: bytearray) -> None:
    def append() -> None:
        with upload.parts[-1].file.open("ab") as file:
            file.write(held)

    try:
        if upload.parts:
            await asyncio.to_thread(append)
            held.clear()
    except FileNotFoundError:
        raise MissingError(f"{upload.person!r} has been erased") from None
    except OSError as error:
        raise StorageError(f"cannot write in {upload.folder}: {error.strerror}") from error
