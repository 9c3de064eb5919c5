"""Measuring any live source, and getting it back when it is lost."""

import logging
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial
from typing import TypeAlias

from lipdrift.arrays import Seconds
from lipdrift.errors import LipdriftError
from lipdrift.inputs.footage import measure
from lipdrift.inputs.live.camera import await_permission, camera_images
from lipdrift.inputs.live.names import CAMERA, display_name, is_url
from lipdrift.inputs.live.network import NotLive, network_images
from lipdrift.inputs.live.pipes import pipe_images
from lipdrift.measurements import Frame
from lipdrift.vision import Image

_Connect: TypeAlias = Callable[[], Generator[tuple[Seconds, Image], None, None]]

_log = logging.getLogger(__name__)

# The first wait is longer than the gap that a bank bridges, so that it ends a word in progress.
_FIRST_WAIT: Seconds = 0.6
_LONGEST_WAIT: Seconds = 5.0
_JUDGED_EVERY = 50  # faces: about two seconds


def watch(source: str, *, mouth_only: bool, fps: float, retry: bool) -> Iterator[Frame]:
    """The frames of a source that `is_live`. Nothing is read or raised before the first is asked.

    Call it on the main thread, from which alone macOS asks for a camera.
    """
    name, warned = display_name(source), set[str]()

    def warn(warning: str) -> None:
        if warning not in warned:
            warned.add(warning)
            _log.warning("%s: %s", name, warning)

    connect: _Connect
    if source.startswith(CAMERA):
        number = source.removeprefix(CAMERA)
        if number.isdecimal() and len(number) <= 2:
            await_permission(int(number))
            connect = partial(camera_images, int(number))
        else:
            connect = _misnamed_camera
    elif is_url(source):
        connect = partial(network_images, source, fps, warn)
    else:
        connect, retry = partial(pipe_images, source, fps, warn), False

    def frames() -> Iterator[Frame]:
        with closing(_retrying(connect, name) if retry else connect()) as images:
            yield from measure(images, mouth_only=mouth_only, warn=warn, every=_JUDGED_EVERY)

    return frames()


def _misnamed_camera() -> Generator[tuple[Seconds, Image], None, None]:
    raise LipdriftError("a camera is named by its number, as in camera:0")


def _retrying(connect: _Connect, name: str) -> Generator[tuple[Seconds, Image | None], None, None]:
    """The images of one connection after another, with None before each attempt at the next.

    Times run on by the clock across a loss. A source that never gave a frame is not tried again:
    its name is more likely to be wrong.
    """
    latest: tuple[Seconds, Seconds] | None = None  # the last time given, and the clock then
    wait, lost = _FIRST_WAIT, False
    while True:
        offset = None
        try:
            with closing(connect()) as images:
                for now, image in images:
                    if offset is None:
                        offset = _run_on(latest) - now if latest else 0.0
                    if lost:
                        _log.info("%s: the source is back", name)
                        wait, lost = _FIRST_WAIT, False
                    latest = offset + now, time.perf_counter()
                    yield latest[0], image
            return
        except LipdriftError as error:
            if latest is None or (isinstance(error, NotLive) and offset == 0):
                raise
            if not lost:
                _log.warning("%s: %s; trying again until it is back", name, error)
        time.sleep(wait)
        latest = _run_on(latest), time.perf_counter()
        yield latest[0], None
        wait, lost = min(2 * wait, _LONGEST_WAIT), True


def _run_on(latest: tuple[Seconds, Seconds]) -> Seconds:
    return latest[0] + (time.perf_counter() - latest[1])
