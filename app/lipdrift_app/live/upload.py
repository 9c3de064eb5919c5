"""Reading a video file in place of the camera."""

import asyncio
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from aiohttp import StreamReader

from lipdrift.errors import LipdriftError
from lipdrift.events import Result
from lipdrift.inputs.storage import SUFFIX, load_measurements
from lipdrift.inputs.video import video_images
from lipdrift.measurements import LIPS_WIDTH, Frame, Measurements
from lipdrift.options import StreamOptions
from lipdrift.vision.tracker import LipTracker
from lipdrift_app.live import limits
from lipdrift_app.live.studio import Message, Studio
from lipdrift_app.live.takes import trace
from lipdrift_training.takes import Take

ONE_WORD_SECONDS = 3.0
"""A clip this short in which no word stands out is read as one tightly cut word."""


async def read_upload(
    studio: Studio, body: StreamReader, name: str, threshold: float | None
) -> Message:
    """The lips and the results of a video or a `.take` file. The file is not kept."""
    with tempfile.TemporaryDirectory(prefix="lipdrift-") as folder:
        # The user's name for the file decides only how it is read, never where it goes.
        path = Path(folder, f"upload{SUFFIX}" if name.lower().endswith(SUFFIX) else "upload")
        with path.open("wb") as file:
            async for chunk in body.iter_any():
                file.write(chunk)
        try:
            recording = await asyncio.to_thread(_measure, path)
        except LipdriftError as error:
            raise LipdriftError(f"{name}: {error}") from error
    options = StreamOptions(interim=True, threshold=threshold)
    results = await _recognize(studio, recording, options)
    if not any(result.final for result in results) and recording.times[-1] <= ONE_WORD_SECONDS:
        results = await _recognize(studio, recording, replace(options, single=True))
    messages, last_end = [], 0.0
    for result in results:
        messages.append(studio.present(result, recording, last_end))
        last_end = result.end if result.final else last_end
    return {"trace": trace(Take("", recording)), "results": messages}


def _measure(path: Path) -> Measurements:
    # Not `read_measurements`, whose cache would outlive "Delete everything".
    frames: list[Frame] = []
    for frame in load_measurements(path) if path.suffix == SUFFIX else _track(path):
        if frame.time > limits.UPLOAD_SECONDS:
            raise LipdriftError(
                f"the page reads at most {limits.UPLOAD_SECONDS} seconds; "
                "use lipdrift recognize for more"
            )
        frames.append(frame)
    recording = Measurements.from_frames("lips", frames)
    if recording.width != LIPS_WIDTH:
        raise LipdriftError("the file does not hold measurements of lips")
    return recording


def _track(path: Path) -> Iterator[Frame]:
    tracker = LipTracker()
    for time, image in video_images(path):
        face = tracker.track(image)
        yield Frame(time, face.values if face else None)


async def _recognize(
    studio: Studio, recording: Measurements, options: StreamOptions
) -> list[Result]:
    events = studio.service.client.stream(recording, options)
    return [event async for event in events if isinstance(event, Result)]
