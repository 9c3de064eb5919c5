"""Reads a camera, a URL or a pipe for `recognize`, and reports its faults and losses."""

import itertools
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Literal, TypeVar

from lipdrift.diagnosis import Diagnosis
from lipdrift.errors import LipdriftError
from lipdrift.inputs.bank_input import BankInput
from lipdrift.inputs.live.names import is_camera, is_url
from lipdrift.inputs.sources import naming
from lipdrift.measurements import (
    DEFAULT_FPS,
    LIPS_WIDTH,
    TRACKED_MOUTH_WIDTH,
    Frame,
    check_fps,
    check_readable,
)
from lipdrift.numeric.arrays import Seconds
from lipdrift.vision.models import ModelsError
from lipdrift.vision.observation import Observation
from lipdrift_app.options.ignored import warn_ignored
from lipdrift_app.options.reading import ReadingFlags
from lipdrift_app.output.terminal import notify, warn
from lipdrift_app.recognition.clock import StreamClock
from lipdrift_app.recognition.listener import OutageError

if TYPE_CHECKING:
    from lipdrift_app.actions import Dispatcher
    from lipdrift_app.actions.presence import Subject

T = TypeVar("T")

_RETRY_AFTER: Seconds = 2.0  # for a camera or server that is missing at the start


def wait_for(
    subject: Literal["camera", "server"], connect: Callable[[], T], dispatcher: "Dispatcher | None"
) -> T:
    """Connect. If an action reports a missing camera or server, try until it is there."""
    if not (dispatcher and dispatcher.file.reports_loss(subject)):
        return connect()
    missing = OutageError if subject == "server" else LipdriftError
    has_warned = False
    while True:
        try:
            connected = connect()
        except ModelsError:
            raise
        except missing as error:
            if not has_warned:
                warn(f"{error}; trying again until it is there")
            has_warned = True
            dispatcher.notice(subject, present=False)
            time.sleep(_RETRY_AFTER)
        else:
            dispatcher.notice(subject, present=True)
            return connected


class LiveInput:
    """One live source, measured as a bank needs it. It is opened at once.

    Args:
        single: The source holds one word, so it is not waited for or reopened.
        explain: Is told of each fault of the source.
        dispatcher: Is told when the face, the camera or the server is lost or back.
    """

    def __init__(
        self,
        source: str,
        bank: BankInput,
        reading: ReadingFlags,
        *,
        single: bool,
        explain: Callable[[str], None],
        dispatcher: "Dispatcher | None",
    ) -> None:
        from lipdrift.inputs.live.watching import observe

        if single and is_camera(source):
            raise LipdriftError("a camera has no end, so drop --single")
        if mouth_only := reading.keywords(bank)["mouth_only"]:
            check_readable("mouth", TRACKED_MOUTH_WIDTH, bank.kind, bank.width)
        else:
            check_readable("lips", LIPS_WIDTH, bank.kind, bank.width)
        warn_ignored("a live source is no table", columns=reading.columns, decimal=reading.decimal)
        if is_camera(source):
            warn_ignored("a camera times its own frames", fps=reading.fps)
        check_fps(fps := DEFAULT_FPS if reading.fps is None else reading.fps)
        self.clock, self.diagnosis = StreamClock(), Diagnosis(bank.kind, bank.rate)
        self._source, self._explain, self._dispatcher = source, explain, dispatcher
        self._server_is_lost = False

        def connect() -> Iterator[Observation]:
            seen = observe(source, mouth_only=mouth_only, fps=fps, retry=not single, warn=explain)
            with naming(source):  # a source is opened when its first frame is asked for
                return itertools.chain(list(itertools.islice(seen, 1)), seen)

        self._await_frame()
        reconnects = not single and (is_camera(source) or is_url(source))
        self._observations = wait_for("camera", connect, dispatcher if reconnects else None)

    def frames(self) -> Iterator[Frame]:
        """The source's frames, to its end."""
        with naming(self._source):
            for seen in self._observations:
                if seen.captured is not None:
                    self.clock.add(seen.time, seen.captured)
                for hint in self.diagnosis.push(seen.time, seen.values, seen.problem):
                    self._explain(hint.message)
                self._notice("camera", seen.problem != "no_picture")
                self._notice("face", seen.values is not None)
                yield seen.frame
                self._await_frame()

    def on_connection(self, is_up: bool) -> None:
        """Note that a server has taken the stream, or is lost."""
        if is_up and self._server_is_lost:
            notify("the server is back")
        elif not is_up and not self._server_is_lost:
            warn("the server is lost; trying again until it is back")
        self._server_is_lost = not is_up
        self._notice("server", is_up)

    def _await_frame(self) -> None:
        """A pipe gives no sign of a stall, so camera and face count as lost until a frame comes."""
        self._notice("camera", present=False)
        self._notice("face", present=False)

    def _notice(self, subject: "Subject", present: bool) -> None:
        if self._dispatcher:
            self._dispatcher.notice(subject, present)
