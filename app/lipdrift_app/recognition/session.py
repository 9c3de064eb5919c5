"""One run of `recognize`: each input's events go to the output, the actions and the diary."""

import itertools
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

from lipdrift.diagnosis import Diagnosis
from lipdrift.errors import LipdriftError
from lipdrift.events import Activity, Result
from lipdrift.inputs.bank_input import read_for
from lipdrift.inputs.live.names import display_name, is_camera, is_live, is_url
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
from lipdrift.teaching.coaching import RefreshWatch, refresh_offer
from lipdrift.teaching.diary import DiaryWriter
from lipdrift.vision.models import ModelsError
from lipdrift.vision.observation import Observation
from lipdrift_app.output.results import Lines
from lipdrift_app.output.terminal import notify, warn
from lipdrift_app.recognition.listener import OutageError
from lipdrift_app.recognition.printout import Printout
from lipdrift_app.recognition.setup import PersonWatch, Setup
from lipdrift_app.recognition.watching import LiveWatch, StreamClock

if TYPE_CHECKING:
    from lipdrift_app.actions import ActionReport, Actions, Dispatcher

T = TypeVar("T")

_AFTER_A_WORD: Seconds = 1.0  # of a recording's frames that the diary sees before the word's result
_RETRY_AFTER: Seconds = 2.0  # for a camera or server that is missing at the start


@dataclass(frozen=True)
class Reading:
    """How inputs are read. `lipdrift.read_measurements` describes the fields."""

    mouth_only: bool
    fps: float | None
    columns: Sequence[str]
    decimal: Literal["point", "comma"] | None


class Session:
    """Reads inputs one after another, each as a stream of its own. `begin` comes before `read`.

    Args:
        sentences: Put out the grammar's whole sentences in place of words.

    Attributes:
        diary: That of the person whose bank it is, if it has one.
        person: Follows that person's changes, which a live source takes on.
        failed: Whether an input or an action has.
    """

    _setup: Setup

    def __init__(self, output: Lines, reading: Reading, *, sentences: bool) -> None:
        self.diary: DiaryWriter | None = None
        self.person: PersonWatch | None = None
        self.failed = False
        self._output, self._reading, self._sentences = output, reading, sentences
        self._actions: Actions | None = None
        self._actions_path = Path()
        self._dispatcher: Dispatcher | None = None
        self._refresh = RefreshWatch()
        self._elapsed: Seconds = 0.0  # cool-downs take recordings end to end
        self._is_speaking = False

    @contextmanager
    def acting(self, path: Path, *, dry_run: bool) -> Iterator["Actions"]:
        """Obey an actions file."""
        from lipdrift_app.actions import Dispatcher, read_actions

        self._actions, self._actions_path = read_actions(path), path
        with Dispatcher(self._actions, self._report, dry_run=dry_run) as self._dispatcher:
            yield self._actions

    def wait_for(self, subject: Literal["camera", "server"], connect: Callable[[], T]) -> T:
        """Connect. If an action is to report a missing camera or server, try until it is there."""
        if not (self._dispatcher and self._actions and self._actions.reports_loss(subject)):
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
                self._dispatcher.notice(subject, present=False)
                time.sleep(_RETRY_AFTER)
            else:
                self._dispatcher.notice(subject, present=True)
                return connected

    def begin(self, setup: Setup) -> None:
        """Listen with this setup, which the actions must suit."""
        if faults := self._use(setup):
            raise LipdriftError(faults[0])
        words = setup.listener.bank.words
        if self._actions and self._expects_pauses() and self._actions.has_sentences(words):
            notify("Pause between the words of a sentence, or give --connected or --grammar.")

    def read(self, source: str) -> None:
        """Read one input. A bad one is reported, and must not cost the others their results."""
        name, rate = display_name(source), self._setup.listener.bank.rate
        printout = Printout(name, self._output, sentences=self._sentences)
        printout.begin(self._setup)
        try:
            read = self._read_live if is_live(source) else self._read_recording
            faults = read(source, printout)
            printout.close()
            if self._dispatcher:
                self._dispatcher.end_input()
            for fault in faults:
                printout.explain(fault)
            self._explain_silence(printout)
        except ModelsError:
            raise
        except LipdriftError as error:
            named = str(error).startswith((f"{name}: ", f"{Path(name)}: "))
            notify(f"error: {error}" if named else f"error: {name}: {error}")
            self.failed = True
            if self._dispatcher:
                self._dispatcher.cancel(why="the input failed")
            if is_live(source):
                self._lose_camera()
        finally:  # Ctrl-C is how a camera's labels end
            if printout.end is not None:
                duration = printout.end + 1 / rate
                self._elapsed += duration
                self._output.end(name, duration)

    def _use(self, setup: Setup) -> list[str]:
        """Take on a setup, and return what in the actions file does not suit it."""
        self._setup, words = setup, setup.listener.bank.words
        if not self._dispatcher:
            return []
        faults = self._dispatcher.use(words, setup.options, setup.spoken)
        return [f"{self._actions_path}: {fault}" for fault in faults]

    def _read_recording(self, source: str, printout: Printout) -> list[str]:
        """Read a file or folder, and return its faults."""
        listener = self._setup.listener
        recording = read_for(listener.bank, Path(source), **vars(self._reading))
        answer = listener.recognize(recording, self._setup.options)
        printout.end, seen_until = float(recording.times[-1]), float(recording.times[0])
        for event in answer.events:
            if self.diary and isinstance(event, Result):
                for frame in recording.between(seen_until, event.end + _AFTER_A_WORD):
                    self.diary.saw(frame)
                seen_until = event.end + _AFTER_A_WORD
            self._hand_on(event, printout, None)
        return [hint.message for hint in answer.hints]

    def _read_live(self, source: str, printout: Printout) -> list[str]:
        """Read a camera, URL or pipe to its end, and return the faults not yet named."""
        bank, single = self._setup.listener.bank, self._setup.options.single
        diagnosis = Diagnosis(bank.kind, bank.rate)
        watch = LiveWatch(diagnosis, printout.explain, self._dispatcher)
        frames = self._noting(source, watch.frames(self._observe(source, printout)), printout)
        with self.person.watching() if self.person and not single else nullcontext():
            for first in frames:  # each turn is one stream, which ends when the setup changes
                self._follow_person(printout)
                stream = self._until_changed(itertools.chain([first], frames))
                listener, options = self._setup.listener, self._setup.options
                for event in listener.listen(stream, options, watch.connection):
                    self._hand_on(event, printout, watch.clock)
        if not (single or is_camera(source) or is_url(source)):  # a pipe has closed
            self._lose_camera()
        return [] if printout.matches else [hint.message for hint in diagnosis.close()]

    def _observe(self, source: str, printout: Printout) -> Iterator[Observation]:
        """Open a live source, in the way that the bank needs it measured."""
        from lipdrift.inputs.live.watching import observe

        bank, single = self._setup.listener.bank, self._setup.options.single
        if single and is_camera(source):
            raise LipdriftError("a camera has no end, so drop --single")
        if mouth_only := self._reading.mouth_only or bank.kind == "mouth":
            check_readable("mouth", TRACKED_MOUTH_WIDTH, bank.kind, bank.width)
        else:
            check_readable("lips", LIPS_WIDTH, bank.kind, bank.width)
        check_fps(fps := DEFAULT_FPS if self._reading.fps is None else self._reading.fps)

        def connect() -> Iterator[Observation]:
            seen = observe(
                source, mouth_only=mouth_only, fps=fps, retry=not single, warn=printout.explain
            )
            with naming(source):
                return itertools.chain(list(itertools.islice(seen, 1)), seen)

        can_return = not single and (is_camera(source) or is_url(source))
        return self.wait_for("camera", connect) if can_return else connect()

    def _noting(self, source: str, frames: Iterable[Frame], printout: Printout) -> Iterator[Frame]:
        with naming(source):
            for frame in frames:
                if self.diary:
                    self.diary.saw(frame)
                printout.advance(frame.time)
                yield frame

    def _until_changed(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """The frames up to the first rest after a change, so that no word is cut in two."""
        for frame in frames:
            yield frame
            if self.person and self.person.latest is not self._setup and not self._is_speaking:
                return

    def _follow_person(self, printout: Printout) -> None:
        if not self.person or (latest := self.person.latest) is self._setup:
            return
        if latest is None:
            raise LipdriftError("your words have been deleted, so there is nothing to listen for")
        printout.close()
        printout.begin(latest)
        for fault in self._use(latest):
            warn(fault)
        notify("Your bank or settings have changed, and apply from now on.")

    def _lose_camera(self) -> None:
        """Nobody is listened to any more, which is what these events are there to tell."""
        if self._dispatcher:
            self._dispatcher.lose_for_good("camera")
            self._dispatcher.lose_for_good("face")

    def _hand_on(
        self, event: Result | Activity, printout: Printout, clock: StreamClock | None
    ) -> None:
        printout.add(event)
        if isinstance(event, Activity) and event.kind in ("speech_begin", "speech_end"):
            self._is_speaking = event.kind == "speech_begin"
        if self.diary and isinstance(event, Result):
            self.diary.heard(event)
            if self._refresh.hear(event):
                notify(refresh_offer(len(self._setup.listener.bank.words)))
                notify("Press Refresh in the page, or use `lipdrift words teach --new-sitting`.")
        if self._dispatcher:
            moment = event.end if isinstance(event, Result) else event.time
            if clock and (said := clock.read(moment)) is not None:
                self._dispatcher.hear(event, said)
            else:
                self._dispatcher.hear(event, self._elapsed + moment, live=False)

    def _expects_pauses(self) -> bool:
        """Whether the bank is known to. A server does not say."""
        options, pauses = self._setup.options, getattr(self._setup.listener.bank, "pauses", None)
        return bool(pauses) and not (options.connected or options.grammar or options.single)

    def _explain_silence(self, printout: Printout) -> None:
        shown = printout.results and self._output.shows_refusals  # each with its own reason
        if printout.matches or printout.explained or shown:
            return
        if self._setup.options.wake:
            reason = f"the wake phrase {self._setup.options.wake!r} was not heard"
        elif self._sentences:
            reason = "no whole sentence of the grammar was heard"
        else:
            reason = "no movement of the lips matched a word of the bank"
            if self._expects_pauses():
                reason += "; it expects a pause around each command, unless you give --connected"
        printout.explain(reason)

    def _report(self, report: "ActionReport") -> None:
        if self.diary:
            self.diary.acted(report.said, report.confidence, report.status, report.detail)
        fields = asdict(report)
        del fields["results"]  # lines of results have no ids
        fields = {"action": fields.pop("status")} | fields
        if report.status == "failed":
            self.failed = True
        put = self._output.failure if report.status == "failed" else self._output.remark
        with suppress(OSError):  # a closed output must not stop an action; the next result raises
            put(str(report), fields)
