"""Measures any live source, and reconnects when it is lost."""

import logging
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import cache, partial
from typing import TypeAlias

from lipdrift.diagnosis import Diagnosis
from lipdrift.errors import LipdriftError
from lipdrift.inputs.footage import nothing_seen
from lipdrift.inputs.live import names
from lipdrift.inputs.live.camera import await_permission, camera_images
from lipdrift.inputs.live.capture_clock import LiveImage
from lipdrift.inputs.live.network import NetworkSource, NotLive
from lipdrift.inputs.live.pipes import pipe_images
from lipdrift.inputs.warning import Warn
from lipdrift.measurements import Frame
from lipdrift.numeric.arrays import Seconds
from lipdrift.vision.meter import FrameMeter
from lipdrift.vision.observation import Observation

_Connect: TypeAlias = Callable[[], Generator[LiveImage, None, None]]

# The first wait is longer than the gap that a bank bridges, so that it ends a word in progress.
_FIRST_WAIT: Seconds = 0.6
_LONGEST_WAIT: Seconds = 5.0  # so that a camera is read again soon after it is back


def observe(
    source: str, *, mouth_only: bool, fps: float, retry: bool, warn: Warn
) -> Iterator[Observation]:
    """What a source that `is_live` shows. Nothing is read or raised before the first is asked for.

    Call it on the main thread, or macOS will not ask the user for the camera.

    Args:
        fps: The rate of a stream that has no timestamps.
        retry: Wait for a lost camera or URL, giving observations of `no_picture` meanwhile.
        warn: Receives a warning for each loss, and for damage to the stream.
    """
    if names.is_camera(source):
        with suppress(LipdriftError):  # a bad name is raised with the first frame
            await_permission(names.camera_device(names.resolve(source)), warn)
    return _observations(source, mouth_only, fps, retry, warn)


def watch(source: str, *, mouth_only: bool, fps: float, retry: bool, warn: Warn) -> Iterator[Frame]:
    """The frames of `observe`. A frame cannot say what is wrong with its image, so `warn` does."""

    def frames(observations: Iterator[Observation]) -> Iterator[Frame]:
        diagnosis = Diagnosis("mouth" if mouth_only else "lips")
        for seen in observations:
            for hint in diagnosis.push(seen.time, seen.values, seen.problem):
                if hint.code in ("other_face", "dark", "flicker", "small", "turned"):
                    warn(hint.message)
            yield seen.frame

    return frames(observe(source, mouth_only=mouth_only, fps=fps, retry=retry, warn=warn))


def _observations(
    source: str, mouth_only: bool, fps: float, retry: bool, warn: Warn
) -> Iterator[Observation]:
    name, source = names.display_name(source), names.resolve(source)
    connect: _Connect
    if names.is_camera(source):
        connect = partial(camera_images, names.camera_device(source))
    elif names.is_url(source):
        # `cache` passes each warning on once, though every new connection repeats it.
        connect = NetworkSource(source, fps, cache(warn)).images
    else:
        connect, retry = partial(pipe_images, source, fps, warn), False
    meter, any_values = None, False
    with closing(_retrying(connect, name, warn) if retry else connect()) as images:
        for live in images:
            if isinstance(live, Observation):
                yield live
                continue
            meter = meter or FrameMeter(mouth_only)  # a bad source needs no models
            if seen := meter.measure(live.time, live.image):
                any_values = any_values or seen.values is not None
                yield replace(seen, captured=live.captured)
    if not any_values:
        raise nothing_seen(mouth_only)


def _retrying(
    connect: _Connect, name: str, warn: Warn
) -> Generator[LiveImage | Observation, None, None]:
    """The images of one connection after another, and `no_picture` before each new attempt.

    Times run on by the clock across a loss. A source that never gave a frame is not tried again:
    its name is more likely to be wrong.
    """
    latest: tuple[Seconds, Seconds] | None = None  # the last time given, and the clock then
    wait, lost = _FIRST_WAIT, False
    while True:
        offset = None
        try:
            with closing(connect()) as images:
                for live in images:
                    if offset is None:
                        offset = _run_on(latest) - live.time if latest else 0.0
                    if lost:
                        logging.getLogger(__name__).info("%s: the source is back", name)
                        wait, lost = _FIRST_WAIT, False
                    latest = offset + live.time, time.perf_counter()
                    yield live._replace(time=latest[0])
            return
        except LipdriftError as error:
            if latest is None or (isinstance(error, NotLive) and offset == 0):
                raise
            if not lost:
                warn(f"{error}; trying again until it is back")
        time.sleep(wait)
        latest = _run_on(latest), time.perf_counter()
        yield Observation(latest[0], None, "no_picture", captured=time.monotonic())
        wait, lost = min(2 * wait, _LONGEST_WAIT), True


def _run_on(latest: tuple[Seconds, Seconds]) -> Seconds:
    return latest[0] + (time.perf_counter() - latest[1])
