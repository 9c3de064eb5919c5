"""One run of `recognize`: each input's events go to the output, the actions and the diary."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from lipdrift.diagnosis import Diagnosis
from lipdrift.errors import LipdriftError
from lipdrift.events import Activity, Result
from lipdrift.inputs.bank_input import read_for
from lipdrift.inputs.live.names import display_name, is_camera, is_live
from lipdrift.inputs.sources import naming
from lipdrift.language.sentences import Sentence, SentenceFinder, SpeechWatch, grammar_patterns
from lipdrift.measurements import (
    DEFAULT_FPS,
    LIPS_WIDTH,
    TRACKED_MOUTH_WIDTH,
    Frame,
    check_fps,
    check_readable,
)
from lipdrift.numeric.arrays import Seconds
from lipdrift.options import StreamOptions
from lipdrift.teaching.coaching import RefreshWatch, refresh_offer
from lipdrift.teaching.diary import DiaryWriter
from lipdrift.vision.models import ModelsError
from lipdrift_app.output.results import Lines
from lipdrift_app.output.terminal import notify, warn
from lipdrift_app.recognition.listener import Listener
from lipdrift_app.recognition.watching import LiveWatch, StreamClock

if TYPE_CHECKING:
    from lipdrift_app.actions import ActionReport, Dispatcher

_AFTER_A_WORD: Seconds = 1.0  # of a recording's frames that the diary sees before the word's result


class _Printout:
    """What is put out for one input: its results or, given a finder, its whole sentences.

    A client reads frames on one thread and gives results on another, so there is a lock.

    Attributes:
        end: The time of the latest frame, if there has been one.
        results: How many have been put out, of which `matches` were accepted.
        explained: Whether a fault of the input has been named.
    """

    def __init__(
        self,
        name: str,
        output: Lines,
        spoken: Mapping[str, str],
        finder: SentenceFinder[Result] | None,
    ) -> None:
        self.name, self._output, self._spoken, self._finder = name, output, spoken, finder
        self.end: Seconds | None = None
        self.results = self.matches = 0
        self.explained = False
        self._speech, self._lock = SpeechWatch(), threading.Lock()

    def add(self, event: Result | Activity) -> None:
        """Add an event of the stream."""
        with self._lock:
            if isinstance(event, Activity):
                self._speech.note(event)
                if event.kind in ("awake", "asleep"):
                    fields = {"input": self.name, "state": event.kind, "time": round(event.time, 6)}
                    self._output.remark(f"{self.name}  {event.time:6.2f} s  ({event.kind})", fields)
            elif self._finder:
                self._put_whole(self._finder.push(event))
            else:
                self._put(event, [event.word] if event.word else [])

    def advance(self, time: Seconds) -> None:
        """Note the time of a live frame, since a pause can end a sentence."""
        with self._lock:
            self.end = time
            if self._finder:
                self._put_whole(self._finder.advance(self._speech.settled(time)))

    def close(self) -> None:
        """Note that the stream has ended."""
        if self._finder:
            self._put_whole(self._finder.close())

    def explain(self, fault: str) -> None:
        """Name a fault of the input."""
        self.explained = True
        warn(f"{self.name}: {fault}")

    def _put_whole(self, sentences: list[Sentence[Result]]) -> None:
        for sentence in sentences:
            if sentence.patterns:
                self._put(sentence.as_result(), sentence.words)

    def _put(self, result: Result, words: list[str]) -> None:
        self.results += 1
        self.matches += bool(words)
        spoken = " ".join(self._spoken.get(word) or word for word in words)
        self._output.result(self.name, result, spoken or None)


@dataclass(frozen=True)
class Reading:
    """How inputs are read. `lipdrift.read_measurements` describes the fields."""

    mouth_only: bool
    fps: float | None
    columns: Sequence[str]
    decimal: Literal["point", "comma"] | None


@dataclass
class Session:
    """Reads inputs one after another, each as a stream of its own.

    Attributes:
        sentences: Put out the grammar's whole sentences in place of words.
        spoken: What words are spoken as, where that is not the word itself.
        diary: That of the person whose bank it is, if it has one.
        failed: Whether an input or an action has.
    """

    listener: Listener
    options: StreamOptions
    output: Lines
    reading: Reading
    sentences: bool
    spoken: Mapping[str, str] = field(default_factory=dict)
    diary: DiaryWriter | None = None
    failed: bool = field(default=False, init=False)
    _dispatcher: "Dispatcher | None" = field(default=None, init=False)
    _refresh: RefreshWatch = field(default_factory=RefreshWatch, init=False)
    _elapsed: Seconds = field(default=0.0, init=False)  # cool-downs take recordings end to end

    @contextmanager
    def acting(self, path: Path, *, dry_run: bool) -> Iterator[None]:
        """Obey an actions file, which is checked against the bank now."""
        from lipdrift_app.actions import Dispatcher, read_actions

        file, words = read_actions(path), self.listener.bank.words
        always_on = dict.fromkeys(self.options.always_on + file.always_on(words))
        self.options = replace(self.options, always_on=tuple(always_on))
        with Dispatcher(file, self._report, dry_run=dry_run) as self._dispatcher:
            if faults := self._dispatcher.use(words, self.options, self.spoken):
                raise LipdriftError(f"{path}: {faults[0]}")
            if self._expects_pauses() and file.has_sentences(words):
                notify("Pause between the words of a sentence, or give --connected or --grammar.")
            yield

    def read(self, source: str) -> None:
        """Read one input. A bad one is reported, and must not cost the others their results."""
        name, bank, options = display_name(source), self.listener.bank, self.options
        finder: SentenceFinder[Result] | None = None
        if self.sentences:
            patterns = grammar_patterns(bank.words, options)
            finder = SentenceFinder(patterns, bank.words, options.sentence_timeout)
        printout = _Printout(name, self.output, self.spoken, finder)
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
        finally:  # Ctrl-C is how a camera's labels end
            if printout.end is not None:
                duration = printout.end + 1 / bank.rate
                self._elapsed += duration
                self.output.end(name, duration)

    def _read_recording(self, source: str, printout: _Printout) -> list[str]:
        """Read a file or folder, and return its faults."""
        recording = read_for(self.listener.bank, Path(source), **vars(self.reading))
        answer = self.listener.recognize(recording, self.options)
        printout.end, seen_until = float(recording.times[-1]), float(recording.times[0])
        for event in answer.events:
            if self.diary and isinstance(event, Result):
                for frame in recording.between(seen_until, event.end + _AFTER_A_WORD):
                    self.diary.saw(frame)
                seen_until = event.end + _AFTER_A_WORD
            self._hand_on(event, printout, None)
        return [hint.message for hint in answer.hints]

    def _read_live(self, source: str, printout: _Printout) -> list[str]:
        """Read a camera, URL or pipe to its end, and return the faults not yet named."""
        from lipdrift.inputs.live.watching import observe

        bank, single = self.listener.bank, self.options.single
        if single and is_camera(source):
            raise LipdriftError("a camera has no end, so drop --single")
        if mouth_only := self.reading.mouth_only or bank.kind == "mouth":
            check_readable("mouth", TRACKED_MOUTH_WIDTH, bank.kind, bank.width)
        else:
            check_readable("lips", LIPS_WIDTH, bank.kind, bank.width)
        check_fps(fps := DEFAULT_FPS if self.reading.fps is None else self.reading.fps)
        diagnosis = Diagnosis(bank.kind, bank.rate)
        watch = LiveWatch(diagnosis, printout.explain, self._dispatcher)
        seen = observe(
            source, mouth_only=mouth_only, fps=fps, retry=not single, warn=printout.explain
        )
        frames = self._noting(source, watch.frames(seen), printout)
        for event in self.listener.listen(frames, self.options, watch.connection):
            self._hand_on(event, printout, watch.clock)
        return [] if printout.matches else [hint.message for hint in diagnosis.close()]

    def _noting(self, source: str, frames: Iterable[Frame], printout: _Printout) -> Iterator[Frame]:
        with naming(source):
            for frame in frames:
                if self.diary:
                    self.diary.saw(frame)
                printout.advance(frame.time)
                yield frame

    def _hand_on(
        self, event: Result | Activity, printout: _Printout, clock: StreamClock | None
    ) -> None:
        printout.add(event)
        if self.diary and isinstance(event, Result):
            self.diary.heard(event)
            if self._refresh.hear(event):
                notify(refresh_offer(len(self.listener.bank.words)))
                notify("Press Refresh in the page, or use `lipdrift words teach --new-sitting`.")
        if self._dispatcher:
            time = event.end if isinstance(event, Result) else event.time
            if clock and (said := clock.read(time)) is not None:
                self._dispatcher.hear(event, said)
            else:
                self._dispatcher.hear(event, self._elapsed + time, live=False)

    def _expects_pauses(self) -> bool:
        """Whether the bank is known to. A server does not say."""
        options, pauses = self.options, getattr(self.listener.bank, "pauses", None)
        return bool(pauses) and not (options.connected or options.grammar or options.single)

    def _explain_silence(self, printout: _Printout) -> None:
        shown = printout.results and self.output.shows_refusals  # each with its own reason
        if printout.matches or printout.explained or shown:
            return
        if self.options.wake:
            reason = f"the wake phrase {self.options.wake!r} was not heard"
        elif self.sentences:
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
        put = self.output.failure if report.status == "failed" else self.output.remark
        with suppress(OSError):  # a closed output must not stop an action; the next result raises
            put(str(report), fields)
