"""Turning an upload into takes in a store. Pictures are measured, and never cached."""

from collections.abc import Callable, Iterable, Iterator

from lipdrift.errors import LipdriftError
from lipdrift.inputs import read_measurements
from lipdrift.inputs.limits import MAX_WIDTH
from lipdrift.measurements import Frame, Kind
from lipdrift.teaching import Change, NewTake, limits, wire
from lipdrift.teaching.checks import check_take
from lipdrift.teaching.errors import QuotaError, StorageError
from lipdrift.v1 import recognizer_pb2
from lipdrift.v1 import teacher_pb2 as pb
from lipdrift.vision.models import ModelsError
from lipdrift_server.frame_reader import FrameReader
from lipdrift_server.settings import ServerSettings
from lipdrift_server.teaching.people import People
from lipdrift_server.teaching.uploads import Upload, UploadedTake
from lipdrift_training.store import Store


def add_upload(
    people: People, config: pb.AddTakesConfig, upload: Upload, settings: ServerSettings
) -> tuple[Change, list[str]]:
    """Add all of an upload's takes, or none. Return the change, and any warnings about them."""
    try:
        takes, warnings = _read_takes(upload, settings)
    finally:
        upload.check_not_erased()  # another person may have the name by now

    def add(store: Store) -> Change:
        return store.add_takes(
            config.word or [part.config.word for part in upload.parts],
            takes,
            wire.read_origin(config.origin),
            new_sitting=config.new_sitting,
            spoken=config.spoken,
            request_id=config.request_id,
        )

    return people.use(upload.person, add, config.create_person), warnings


def _read_takes(upload: Upload, settings: ServerSettings) -> tuple[list[NewTake], list[str]]:
    takes, warnings, room = [], [], settings.max_person_bytes
    for number, part in enumerate(upload.parts, 1):
        said: list[str] = []
        try:
            takes.append(check_take(_read(part, settings, said.append)))
        except (ModelsError, OSError) as error:
            raise StorageError(str(error)) from error
        except LipdriftError as error:
            cause = str(error).replace(f"{part.file}: ", "")
            raise LipdriftError(f"take {number}: {cause}") from None
        warnings += [f"take {number}: {warning}" for warning in said]
        if (room := room - takes[-1].recording.values.nbytes) < 0:
            raise QuotaError(f"a person has at most {settings.max_person_bytes:,} bytes")
    return takes, warnings


def _read(part: UploadedTake, settings: ServerSettings, warn: Callable[[str], None]) -> NewTake:
    kind = wire.read_kind(part.config.kind)
    if part.pictures and kind == "vector":
        raise LipdriftError("pictures give measurements of kind lips or mouth, not vectors")
    frames: Iterable[Frame]
    if part.content == "video":
        frames = read_measurements(
            part.file,
            mouth_only=kind == "mouth",
            cache=False,
            max_seconds=limits.TAKE_SECONDS,
            warn=warn,
        )
    else:
        frames = _frames(part, kind or "lips", settings)
    return wire.read_take(part.config, within_limits(frames, settings.max_frame_rate))


def _frames(part: UploadedTake, kind: Kind, settings: ServerSettings) -> Iterator[Frame]:
    reader = FrameReader(kind, settings.max_image_pixels)
    for number, frame in enumerate(recognizer_pb2.Frames.FromString(part.file.read_bytes()).frames):
        try:
            if frame.WhichOneof("content") not in ("image", "landmarks"):
                yield wire.read_frame(frame)
            elif observation := reader.read(frame):
                yield observation.frame
        except LipdriftError as error:
            raise LipdriftError(f"frame {number}: {error}") from error


def within_limits(frames: Iterable[Frame], most_per_second: int) -> Iterator[Frame]:
    """Stop at a frame too many, or one of another width, before they are put in one array."""
    width = 0
    for number, frame in enumerate(frames):
        if number >= limits.TAKE_SECONDS * most_per_second:
            raise LipdriftError(f"a take is limited to {number:,} frames")
        if frame.values is not None:
            width = width or min(len(frame.values), MAX_WIDTH)
            if not 0 < len(frame.values) == width:
                raise LipdriftError(
                    f"frame {number} has {len(frame.values)} values: a take's frames must all "
                    f"have the same number, from 1 to {MAX_WIDTH}"
                )
        yield frame
