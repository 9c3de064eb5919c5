"""Videos that a page sends: to be read in place of the camera, or to be taught from."""

import asyncio
import itertools
import tempfile
import threading
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from typing import IO, BinaryIO

from aiohttp import StreamReader

from lipdrift.errors import LipdriftError
from lipdrift.inputs.footage import measure
from lipdrift.inputs.storage import SUFFIX, decode
from lipdrift.inputs.video import video_images
from lipdrift.measurements import LIPS_WIDTH, Frame, Measurements
from lipdrift.options import StreamOptions
from lipdrift.teaching import NewTake, Teaching
from lipdrift_app.live import limits
from lipdrift_app.live.descriptions import describe_lips, describe_result, pack_take
from lipdrift_app.live.pages import Message
from lipdrift_app.live.shared import SharedState
from lipdrift_app.recognition.listener import OutageError, RecordingResults
from lipdrift_training.store.recordings import takes_of_list, takes_of_word


@asynccontextmanager
async def received(body: StreamReader) -> AsyncIterator[BinaryIO]:
    """A request's body in a file with no name, which the system removes however we end."""
    with tempfile.TemporaryFile() as file:
        async for chunk in body.iter_any():
            file.write(chunk)
        file.seek(0)
        yield file


async def measure_upload(body: StreamReader, name: str) -> tuple[Measurements, list[str]]:
    """The lips in a video or a `.take` file, and any warnings about its picture."""
    cancelled, warnings = threading.Event(), list[str]()
    async with received(body) as file:
        work = asyncio.ensure_future(asyncio.to_thread(_measure, file, name, warnings, cancelled))
        try:
            return await asyncio.shield(work), warnings
        except LipdriftError as error:
            raise LipdriftError(f"{name}: {error}") from error
        finally:
            cancelled.set()
            await asyncio.gather(work, return_exceptions=True)  # it must leave the file first


async def read_video(
    shared: SharedState, recording: Measurements, warnings: Sequence[str], options: StreamOptions
) -> Message:
    """The lips and the results of a recording, and a `hint` if it reads badly."""
    answer = await _recognize(shared, recording, options)
    messages, last_end = [], 0.0
    for result in answer.results:
        messages.append(message := describe_result(result))
        if result.final:
            message["id"] = shared.acting.register(result)
            message["take"] = pack_take(result, recording, last_end)
            last_end = result.end
    hint = next(iter([*warnings, *(hint.message for hint in answer.hints)]), None)
    return {"trace": describe_lips(NewTake(recording)), "results": messages, "hint": hint}


def teach_recording(store: Teaching, recording: Measurements, phrases: Sequence[str]) -> int:
    """Split a recording into takes of one phrase, or into one of each. Return how many."""
    if not phrases:
        raise LipdriftError("say which phrase or phrases the recording holds")
    if len(phrases) == 1:
        change = store.add_takes(phrases[0], takes_of_word(recording))
    else:
        change = store.add_takes(phrases, [take for _, take in takes_of_list(recording, phrases)])
    return len(change.takes)


def _measure(
    file: BinaryIO, name: str, warnings: list[str], cancelled: threading.Event
) -> Measurements:
    # Not `read_measurements`, whose cache would outlive "Delete everything".
    if name.lower().endswith(SUFFIX):
        return _unpack(file)
    images = video_images(file, warn=warnings.append, max_seconds=limits.UPLOAD_SECONDS)
    frames: Iterable[Frame] = measure(images, mouth_only=False, warn=warnings.append)
    wanted = itertools.takewhile(lambda _: not cancelled.is_set(), frames)
    return Measurements.from_frames("lips", wanted)


def _unpack(file: IO[bytes]) -> Measurements:
    recording = decode(file.read()).measurements
    if recording.width != LIPS_WIDTH:
        raise LipdriftError("the file does not hold measurements of lips")
    if recording.times[-1] > limits.UPLOAD_SECONDS:
        raise LipdriftError(
            f"the page reads at most {limits.UPLOAD_SECONDS} seconds; "
            "use lipdrift recognize for more"
        )
    return recording


async def _recognize(
    shared: SharedState, recording: Measurements, options: StreamOptions
) -> RecordingResults:
    """The answer, unless the server is lost first: a stream would wait for it much longer."""
    bank = shared.bank
    if bank.listener is None:
        raise shared.options.outage()
    reading = asyncio.ensure_future(asyncio.to_thread(bank.listener.recognize, recording, options))
    lost = asyncio.ensure_future(bank.lost.wait())
    try:
        await asyncio.wait([reading, lost], return_when=asyncio.FIRST_COMPLETED)
        if reading.done():
            return reading.result()
    except OutageError:
        pass
    finally:
        reading.cancel()
        lost.cancel()
    raise shared.options.outage()
