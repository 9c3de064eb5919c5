"""One run of `recognize`: each input's events go to the output, the actions and the diary."""

import itertools
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from lipdrift.diagnosis import Hint
from lipdrift.errors import LipdriftError
from lipdrift.events import Activity, Result
from lipdrift.inputs.live.names import display_name, is_live
from lipdrift.measurements import Frame
from lipdrift.numeric.arrays import Seconds
from lipdrift.teaching.coaching import RefreshWatch, refresh_offer
from lipdrift.teaching.diary import DiaryWriter
from lipdrift.vision.models import ModelsError
from lipdrift_app.options.listening import ActionFlags
from lipdrift_app.options.reading import ReadingFlags
from lipdrift_app.output.results import ResultOutput
from lipdrift_app.output.terminal import notify, warn
from lipdrift_app.recognition.clock import StreamClock
from lipdrift_app.recognition.live_input import LiveInput
from lipdrift_app.recognition.person import PersonWatch
from lipdrift_app.recognition.printout import Printout
from lipdrift_app.recognition.setup import StreamSetup

if TYPE_CHECKING:
    from lipdrift_app.actions import ActionReport, Dispatcher

_AFTER_A_WORD: Seconds = 1.0  # of a recording's frames that the diary sees before the word's result


class RecognitionRun:
    """Reads inputs one after another, each as a stream of its own. Call `begin` before `read`.

    Args:
        sentences: Print the grammar's whole sentences in place of words.

    Attributes:
        dispatcher: That of the actions file, if there is one. The caller closes it.
        diary, person: Those of the person whose bank it is, if it has one. The caller sets them.
        failed: Whether an input or an action has failed.
    """

    _setup: StreamSetup

    def __init__(
        self, output: ResultOutput, reading: ReadingFlags, acting: ActionFlags, *, sentences: bool
    ) -> None:
        self.dispatcher: Dispatcher | None = None
        self.diary: DiaryWriter | None = None
        self.person: PersonWatch | None = None
        self.failed = False
        self._output, self._reading, self._sentences = output, reading, sentences
        self._actions_path = acting.actions
        self._refresh = RefreshWatch()
        self._elapsed: Seconds = 0.0  # for cool-downs, recordings play end to end
        self._is_speaking = False
        if acting.actions:
            from lipdrift_app import actions

            file = actions.read_actions(acting.actions)
            self.dispatcher = actions.Dispatcher(file, self._report, dry_run=acting.dry_run)

    def begin(self, setup: StreamSetup) -> None:
        """Listen with this setup. It is an error if the actions do not suit it."""
        if faults := self._use(setup):
            raise LipdriftError(faults[0])
        words = setup.listener.bank.words
        if self.dispatcher and setup.expects_pauses and self.dispatcher.file.has_sentences(words):
            notify("Pause between the words of a sentence, or give --connected or --grammar.")

    def read(self, source: str) -> None:
        """Read one input. A bad one is reported, so that the others are still read."""
        name, rate = display_name(source), self._setup.listener.bank.rate
        printout = Printout(name, self._output, self._setup, sentences=self._sentences)
        live = is_live(source)
        try:
            hints = (self._read_live if live else self._read_recording)(source, printout)
            printout.close()
            for hint in hints:
                printout.explain(hint.message)
            printout.explain_silence()
        except ModelsError:
            raise
        except LipdriftError as error:
            named = str(error).startswith((f"{name}: ", f"{Path(name)}: "))
            notify(f"error: {error}" if named else f"error: {name}: {error}")
            self.failed = True
            if self.dispatcher:
                self.dispatcher.cancel(why="the input failed")
        finally:  # also after Ctrl-C, which is how a camera's labels end
            if self.dispatcher and not isinstance(sys.exception(), KeyboardInterrupt | SystemExit):
                # A source that gave no frame was not lost in this run. To report it would repeat
                # the alarm each time that a service manager restarts the command.
                was_watched = live and printout.end is not None and not self._setup.options.single
                self.dispatcher.end_input(camera_is_lost=was_watched)
            if printout.end is not None:
                duration = printout.end + 1 / rate
                self._elapsed += duration
                self._output.end(name, duration)

    def _use(self, setup: StreamSetup) -> list[str]:
        """Switch to a setup, and return what in the actions file does not suit it."""
        self._setup = setup
        if not self.dispatcher:
            return []
        faults = self.dispatcher.use(setup.listener.bank.words, setup.options, setup.spoken)
        return [f"{self._actions_path}: {fault}" for fault in faults]

    def _read_recording(self, source: str, printout: Printout) -> list[Hint]:
        """Read a file or folder, and return its faults."""
        listener = self._setup.listener
        recording = self._reading.read(Path(source), listener.bank)
        found = listener.recognize(recording, self._setup.options)
        printout.end, seen_until = float(recording.times[-1]), float(recording.times[0])
        for event in found.events:
            if self.diary and isinstance(event, Result):
                for frame in recording.between(seen_until, event.end + _AFTER_A_WORD):
                    self.diary.saw(frame)
                seen_until = event.end + _AFTER_A_WORD
            self._pass_on(event, printout, None)
        return found.hints

    def _read_live(self, source: str, printout: Printout) -> list[Hint]:
        """Read a camera, URL or pipe to its end, and return the faults not yet named."""
        bank, single = self._setup.listener.bank, self._setup.options.single
        live = LiveInput(
            source,
            bank,
            self._reading,
            single=single,
            explain=printout.explain,
            dispatcher=self.dispatcher,
        )
        frames = live.frames()
        with self.person.watching() if self.person and not single else nullcontext():
            for first in frames:  # each turn is one stream, which ends when the setup changes
                self._follow_person(printout)
                stream = self._until_changed(itertools.chain([first], frames), printout)
                listener, options = self._setup.listener, self._setup.options
                for event in listener.listen(stream, options, live.on_connection):
                    self._pass_on(event, printout, live.clock)
        return [] if printout.accepted else live.diagnosis.close()

    def _until_changed(self, frames: Iterable[Frame], printout: Printout) -> Iterator[Frame]:
        """The frames up to the first rest after a change, so that no word is cut in two."""
        for frame in frames:
            if self.diary:
                self.diary.saw(frame)
            printout.advance(frame.time)
            yield frame
            person = self.person
            changed = person and (person.erased or person.latest is not self._setup)
            if changed and not self._is_speaking:
                return

    def _follow_person(self, printout: Printout) -> None:
        if self.person and self.person.erased:
            raise LipdriftError("your words have been deleted, so there is nothing to listen for")
        if self.person and (latest := self.person.latest) is not self._setup:
            printout.close()
            printout.begin(latest)
            for fault in self._use(latest):
                warn(fault)
            notify("Your bank or settings have changed, and apply from now on.")

    def _pass_on(
        self, event: Result | Activity, printout: Printout, clock: StreamClock | None
    ) -> None:
        try:
            printout.add(event)
        finally:  # a call must get through even if the output has been closed
            self._act_on(event, clock)

    def _act_on(self, event: Result | Activity, clock: StreamClock | None) -> None:
        if isinstance(event, Activity) and event.kind in ("speech_begin", "speech_end"):
            self._is_speaking = event.kind == "speech_begin"
        if self.diary and isinstance(event, Result):
            self.diary.heard(event)
            if self._refresh.hear(event):
                notify(refresh_offer(len(self._setup.listener.bank.words)))
                notify("Press Refresh in the page, or use `lipdrift words teach --new-sitting`.")
        if self.dispatcher:
            moment = event.end if isinstance(event, Result) else event.time
            if clock and (said := clock.read(moment)) is not None:
                self.dispatcher.hear(event, said)
            else:
                self.dispatcher.hear(event, self._elapsed + moment, live=False)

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
