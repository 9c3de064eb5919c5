"""Reading a video file in place of the camera."""

import asyncio
import tempfile
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import BinaryIO

from aiohttp import StreamReader

from lipdrift.client import ServerError
from lipdrift.diagnosis import Diagnosis, Hint
from lipdrift.errors import LipdriftError
from lipdrift.events import Result
from lipdrift.inputs.storage import SUFFIX, decode
from lipdrift.inputs.video import video_images
from lipdrift.measurements import LIPS_WIDTH, Frame, Measurements
from lipdrift.options import StreamOptions
from lipdrift.vision.tracker import Face, LipTracker
from lipdrift_app.live import limits
from lipdrift_app.live.messages import Message
from lipdrift_app.live.service import OutageError, Service, ignore_hint, is_outage
from lipdrift_app.live.studio import Studio
from lipdrift_app.live.takes import trace
from lipdrift_training.takes import Take

ONE_WORD_SECONDS = 3.0
"""A clip this short in which no word stands out is read as one tightly cut word."""


async def read_upload(
    studio: Studio, body: StreamReader, name: str, options: StreamOptions
) -> Message:
    """The lips and the results of a video or a `.take` file, and the `reason` if it reads badly."""
    cancelled = threading.Event()
    losses: list[str] = []
    # The file has no name, so the system removes it however this process ends.
    with tempfile.TemporaryFile() as file:
        async for chunk in body.iter_any():
            file.write(chunk)
        file.seek(0)
        seen = _unpack(file) if name.lower().endswith(SUFFIX) else _track(file, losses.append)
        measuring = asyncio.ensure_future(asyncio.to_thread(_measure, seen, cancelled))
        try:
            recording, hints = await asyncio.shield(measuring)
        except LipdriftError as error:
            raise LipdriftError(f"{name}: {error}") from error
        finally:
            cancelled.set()
            await asyncio.gather(measuring, return_exceptions=True)
    results = await _recognize(studio.service, recording, options)
    is_short = recording.times[-1] <= ONE_WORD_SECONDS
    if any(hint.code == "still" for hint in hints) and not any(r.word for r in results if r.final):
        results = []
    elif is_short and not options.wake and not any(result.final for result in results):
        results = await _recognize(studio.service, recording, replace(options, single=True))
    messages, last_end = [], 0.0
    for result in results:
        messages.append(studio.results.present(result, recording, last_end))
        last_end = result.end if result.final else last_end
    reason = next(iter([*losses, *(hint.message for hint in hints)]), None)
    return {"trace": trace(Take("", recording)), "results": messages, "reason": reason}


def _measure(
    seen: Iterator[tuple[Frame, Face | None]], cancelled: threading.Event
) -> tuple[Measurements, list[Hint]]:
    # Not `read_measurements`, whose cache would outlive "Delete everything".
    frames: list[Frame] = []
    diagnosis, hints = Diagnosis(), []
    for frame, face in seen:
        if cancelled.is_set():
            break
        if frame.time > limits.UPLOAD_SECONDS:
            raise LipdriftError(
                f"the page reads at most {limits.UPLOAD_SECONDS} seconds; "
                "use lipdrift recognize for more"
            )
        frames.append(frame)
        hints += diagnosis.push(*frame, face)
    return Measurements.from_frames("lips", frames), hints + diagnosis.close()


def _unpack(file: BinaryIO) -> Iterator[tuple[Frame, None]]:
    recording = decode(file.read()).measurements
    if recording.width != LIPS_WIDTH:
        raise LipdriftError("the file does not hold measurements of lips")
    yield from ((frame, None) for frame in recording)


def _track(file: BinaryIO, warn: Callable[[str], None]) -> Iterator[tuple[Frame, Face | None]]:
    tracker = LipTracker()
    for time, image in video_images(file, warn=warn, max_seconds=limits.UPLOAD_SECONDS):
        face = tracker.track(image)
        yield Frame(time, face.values if face else None), face


async def _recognize(
    service: Service, recording: Measurements, options: StreamOptions
) -> list[Result]:
    """The results, unless the server is lost first: a stream would wait for it much longer."""

    async def read() -> list[Result]:
        events = service.client.stream(recording, options, on_hint=ignore_hint)
        return [event async for event in events if isinstance(event, Result)]

    reading, lost = asyncio.create_task(read()), asyncio.create_task(service.lost.wait())
    try:
        await asyncio.wait([reading, lost], return_when=asyncio.FIRST_COMPLETED)
        if reading.cancelled():
            raise OutageError(service.source)  # another bank has taken over, so ask again
        if reading.done():
            return reading.result()
    except ServerError as error:
        if not is_outage(error):
            raise
    finally:
        reading.cancel()
        lost.cancel()
    raise service.give_up()
