"""Receiving takes and archives. They go to disk as they come, so that no upload holds memory."""

import asyncio
import copy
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

QUICK_FRAMES, QUICK_BYTES = 4000, 8 * 2**20
"""The measurements of a camera's longest take. So many are added without waiting for a worker."""

_BUFFER_BYTES = 64 * 2**10  # are collected before a write, so tiny messages cost no write each
_CONFIG_BYTES = 2**20  # of all the `take` requests of an upload, which stay in memory


@dataclass
class UploadedTake:
    """One take of an upload.

    Attributes:
        file: A video, or `Frames` messages end to end, which parse as one such message.
        content: "video", "frames", or empty until it has either.
        pictures: Whether it has to be measured.
        frames: How many have come in `Frames` messages.
    """

    config: pb.TakeConfig
    file: Path
    content: str = ""
    pictures: bool = False
    frames: int = 0


@dataclass
class Upload:
    """The files of one call, which are takes or an archive, and their size in bytes."""

    person: str
    folder: Path
    parts: list[UploadedTake] = field(default_factory=list)
    size: int = 0
    _buffer: bytearray = field(default_factory=bytearray)

    @property
    def archive(self) -> Path:
        """The file of an import or an export."""
        return self.folder / "archive"

    @property
    def is_quick(self) -> bool:
        """Whether its takes can be added without a worker."""
        is_small = self.size <= QUICK_BYTES and sum(p.frames for p in self.parts) <= QUICK_FRAMES
        return is_small and not any(part.pictures for part in self.parts)

    def check_not_erased(self) -> None:
        """Refuse if the person has been erased, which deletes their uploads."""
        if not self.folder.exists():
            raise MissingError(f"{self.person!r} has been erased")

    async def write(self, content: bytes = b"", *, flush: bool = False) -> None:
        """Add to the file of the last take, or else to the archive."""
        self._buffer += content
        if flush or len(self._buffer) >= _BUFFER_BYTES:
            await asyncio.to_thread(self._flush)

    def _flush(self) -> None:
        try:
            with (self.parts[-1].file if self.parts else self.archive).open("ab") as file:
                file.write(self._buffer)
        except OSError as error:
            self.check_not_erased()
            raise StorageError(f"cannot write in {self.folder}: {error.strerror}") from error
        self._buffer.clear()


class UploadReceiver:
    """Reads uploads, within the limits on one upload and on all those of one person."""

    def __init__(
        self, settings: ServerSettings, workers: Workers, metrics: TeachingMetrics
    ) -> None:
        self._settings, self._workers, self._metrics = settings, workers, metrics
        self._spooled: Counter[str] = Counter()

    async def receive_takes(self, call: Call, upload: Upload) -> None:
        """Read the rest of an `AddTakes` call. `release` must follow, however this ends."""
        while (request := await call.read(pb.AddTakesRequest)) is not None:
            if upload.size + request.ByteSize() > (most := self._settings.max_upload_bytes):
                raise self._refusal("too many bytes in one upload", most, "max-upload-bytes")
            self.count(upload, request.ByteSize())
            content = request.WhichOneof("request")
            if content in (None, "config"):
                raise LipdriftError("each request after the first must hold take, frames or video")
            if content == "take" or not upload.parts:
                await upload.write(flush=bool(upload.parts))
                self._begin_part(upload, request.take)
            if content != "take":
                self._extend_part(upload.parts[-1], request)
                await upload.write(request.video or request.frames.SerializeToString())
        if not upload.parts or not all(part.content for part in upload.parts):
            raise LipdriftError("each take must hold frames or a video, and there must be one")
        await upload.write(flush=True)

    async def receive_archive(
        self, call: Call, upload: Upload, request: pb.ImportPersonRequest | None
    ) -> None:
        """Read an `ImportPerson` call from its first request on. `release` must follow."""
        while request is not None:
            self.count(upload, len(request.content))
            await upload.write(request.content)
            request = await call.read(pb.ImportPersonRequest)
        await upload.write(flush=True)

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
        if config.ByteSize() + sum(part.config.ByteSize() for part in upload.parts) > _CONFIG_BYTES:
            raise LipdriftError("the takes' column names are too long: send fewer takes at once")
        file = upload.folder / f"{len(upload.parts)}.upload"
        # A copy, since the field would keep its whole request in memory.
        upload.parts.append(UploadedTake(copy.deepcopy(config), file))

    def _extend_part(self, part: UploadedTake, request: pb.AddTakesRequest) -> None:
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
