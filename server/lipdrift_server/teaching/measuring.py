"""Turning a spooled upload into takes in a store. Pictures are measured, and never cached."""

from collections.abc import Callable, Iterable, Iterator

from lipdrift.errors import LipdriftError
from lipdrift.inputs import read_measurements
from lipdrift.inputs.limits import MAX_WIDTH
from lipdrift.measurements import Frame, Kind
from lipdrift.teaching import Change, NewTake, limits, wire
from lipdrift.teaching.checks import check_take
from lipdrift.teaching.errors import MissingError, QuotaError, StorageError
from lipdrift.v1 import recognizer_pb2
from lipdrift.v1 import teacher_pb2 as pb
from lipdrift.vision.models import ModelsError
from lipdrift_server.frame_reader import FrameReader
from lipdrift_server.settings import ServerSettings
from lipdrift_server.teaching.uploads import Part, Upload
from lipdrift_training.store import Store


def add_upload(
    open_store: Callable[[], Store], encoded_config: bytes, upload: Upload, settings: ServerSettings
) -> tuple[Change, list[str]]:
    """Add all of an upload's takes, or none. Beside the change come the warnings about them."""
    config = pb.AddTakesConfig.FromString(encoded_config)
    takes, room = [], settings.max_person_bytes
    warnings: list[str] = []
    for number, part in enumerate(upload.parts, 1):
        try:
            said: list[str] = []
            takes.append(check_take(_read(part, settings, said.append)))
            warnings += [f"take {number}: {warning}" for warning in said]
        except ModelsError as error:
            raise StorageError(str(error)) from error
        except (LipdriftError, OSError) as error:
            if not upload.folder.exists():
                raise MissingError(f"{upload.person!r} has been erased") from None
            if isinstance(error, OSError):
                raise StorageError(f"cannot read {part.file}: {error.strerror}") from error
            cause = str(error).replace(f"{part.file}: ", "")
            raise LipdriftError(f"take {number}: {cause}") from None
        if (room := room - takes[-1].recording.values.nbytes) < 0:
            raise QuotaError(f"a person has at most {settings.max_person_bytes:,} bytes")
    if not upload.folder.exists():  # another person may have the name by now
        raise MissingError(f"{upload.person!r} has been erased")
    change = open_store().add_takes(
        config.word or [pb.TakeConfig.FromString(part.config).word for part in upload.parts],
        takes,
        wire.read_origin(config.origin),
        new_sitting=config.new_sitting,
        request_id=config.request_id,
    )
    return change, warnings


def _read(part: Part, settings: ServerSettings, warn: Callable[[str], None]) -> NewTake:
    config = pb.TakeConfig.FromString(part.config)
    kind = wire.read_kind(config.kind)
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
    return wire.read_take(config, within_limits(frames, settings.max_frame_rate))


def _frames(part: Part, kind: Kind, settings: ServerSettings) -> Iterator[Frame]:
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
    """Stop at the first frame that is too late, or whose width is wrong."""
    first, width = None, 0
    for number, frame in enumerate(frames):
        first = frame.time if first is None else first
        if frame.time - first > limits.TAKE_SECONDS:
            raise LipdriftError(
                f"a take is limited to {limits.TAKE_SECONDS} s: cut it, and time it in seconds"
            )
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
