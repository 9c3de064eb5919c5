"""One run of `recognize`: each input's events go to the output and to the actions."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from lipdrift.arrays import Seconds
from lipdrift.diagnosis import Diagnosis, Hint
from lipdrift.errors import LipdriftError
from lipdrift.events import Activity, Result
from lipdrift.inputs.sources import display_name, is_live, stream_frames
from lipdrift.measurements import LIPS_WIDTH, MOUTH_WIDTH, Frame, check_readable
from lipdrift.options import StreamOptions
from lipdrift.sentences import Sentence, grammar_finder
from lipdrift.vision.models import ModelsError
from lipdrift_app.following import Follower
from lipdrift_app.listening import OpenBank
from lipdrift_app.output import Lines
from lipdrift_app.terminal import notify, warn

if TYPE_CHECKING:
    from lipdrift_app.actions import Dispatcher, Report


@dataclass
class _Input:
    """What is known of the input that is being read.

    Attributes:
        time: That of its latest frame, if there has been one.
        hints: Reasons for silence that have not been given yet.
        explained: Whether one has been given.
        results: How many have been put out, and how many of them are `matches`.
    """

    name: str
    live: bool
    diagnosis: Diagnosis
    time: Seconds | None = None
    hints: list[Hint] = field(default_factory=list)
    explained: bool = False
    results: int = 0
    matches: int = 0

    def watch(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        """Pass frames on. A recording's faults matter if it stays silent, or if they cost words."""
        for frame in frames:
            self.time = frame.time
            yield frame
            for hint in self.diagnosis.push(*frame):
                if self.live or hint.code in ("slow", "time_unit"):
                    self.explain(hint.message)
                else:
                    self.hints.append(hint)

    def explain(self, reason: str) -> None:
        """Give a reason for silence."""
        self.explained = True
        warn(f"{self.name}: {reason}")


@dataclass
class Recognition:
    """Reads inputs one after another, each as a stream of its own.

    Attributes:
        sentences: Put out the grammar's whole sentences in place of words.
        failed: Whether an input or an action has.
    """

    bank: OpenBank
    options: StreamOptions
    output: Lines
    mouth_only: bool
    fps: float
    sentences: bool
    failed: bool = field(default=False, init=False)
    _dispatcher: "Dispatcher | None" = field(default=None, init=False)
    _elapsed: Seconds = field(default=0.0, init=False)  # cool-downs take the inputs end to end

    @contextmanager
    def acting(self, path: Path, *, dry_run: bool) -> Iterator[None]:
        """Obey an actions file, which is checked against the bank now."""
        from lipdrift_app.actions import Dispatcher, read_actions

        file = read_actions(path)
        with Dispatcher(file, self._report, dry_run=dry_run) as self._dispatcher:
            try:
                self._dispatcher.listen(self.bank.words, self.options)
            except LipdriftError as error:
                raise LipdriftError(f"{path}: {error}") from None
            if self._expects_pauses() and file.has_sentences(self.bank.words):
                notify("Pause between the words of a sentence, or give --connected or --grammar.")
            yield

    def _expects_pauses(self) -> bool:
        options = self.options
        return self.bank.pauses and not (options.connected or options.grammar or options.single)

    def read(self, source: str) -> None:
        """Read one input. A bad one is reported, and must not cost the others their results."""
        name = display_name(source)
        state = _Input(name, is_live(source), Diagnosis(self.bank.kind, self.bank.rate))
        try:
            self._listen(self._open(source, state), state)
        except ModelsError:
            raise
        except LipdriftError as error:
            named = str(error).startswith((f"{name}: ", f"{Path(name)}: "))
            notify(f"error: {error}" if named else f"error: {name}: {error}")
            self.failed = True
        finally:  # Ctrl-C is how a camera's labels end
            if state.time is not None:
                duration = state.time + 1 / self.bank.rate
                self._elapsed += duration
                self.output.end(name, duration)

    def _open(self, source: str, state: _Input) -> Iterable[Frame]:
        if not state.live:
            recording = self.bank.read(Path(source), mouth_only=self.mouth_only, fps=self.fps)
            deque(state.watch(recording), maxlen=0)  # first, as a whole recording is read faster
            return recording
        if self.options.single and source.startswith("camera:"):
            raise LipdriftError("a camera has no end, so drop --single")
        mouth_only = self.mouth_only or self.bank.kind == "mouth"
        if mouth_only:
            check_readable("mouth", MOUTH_WIDTH, self.bank.kind, self.bank.width)
        else:
            check_readable("lips", LIPS_WIDTH, self.bank.kind, self.bank.width)
        retry = not self.options.single
        return state.watch(stream_frames(source, mouth_only=mouth_only, fps=self.fps, retry=retry))

    def _listen(self, frames: Iterable[Frame], state: _Input) -> None:
        followers = [self._printer(state)]
        if self._dispatcher:
            followers.append(
                self._dispatcher.listen(
                    self.bank.words, self.options, live=state.live, start=self._elapsed
                )
            )
        for event in self.bank.unhinted(frames, self.options):
            for follow in followers:
                follow(event)
            if isinstance(event, Activity) and event.kind in ("awake", "asleep"):
                fields = {"input": state.name, "state": event.kind, "time": round(event.time, 6)}
                self.output.remark(f"{state.name}  {event.time:6.2f} s  ({event.kind})", fields)
        for follow in followers:
            follow.finish()
        if not state.matches:
            self._explain_silence(state)

    def _printer(self, state: _Input) -> Follower:
        put = partial(self._put, state)
        if not self.sentences:
            return Follower(put, lambda: None, live=False)
        finder = grammar_finder(self.bank.words, self.options)

        def put_whole(found: list[Sentence]) -> None:
            for sentence in found:
                if sentence.patterns:
                    put(sentence.as_result())

        return Follower(
            lambda result: put_whole(finder.push(result)),
            lambda: put_whole(finder.pause()),
            live=state.live,
        )

    def _put(self, state: _Input, result: Result) -> None:
        state.results += 1
        state.matches += result.word is not None
        self.output.result(state.name, result)

    def _explain_silence(self, state: _Input) -> None:
        for hint in state.hints + state.diagnosis.close():
            state.explain(hint.message)
        if state.explained or (state.results and self.output.shows_refusals):
            return
        if self.options.wake:
            reason = f"the wake phrase {self.options.wake!r} was not heard"
        elif self.sentences:
            reason = "no whole sentence of the grammar was heard"
        else:
            reason = "no movement of the lips matched a word of the bank"
            if self._expects_pauses():
                reason += "; it expects a pause around each command, unless you give --connected"
        state.explain(reason)

    def _report(self, report: "Report") -> None:
        fields = asdict(report)
        fields = {"action": fields.pop("status")} | fields
        if report.status == "failed":
            self.failed = True
            self.output.failure(str(report), fields)
        else:
            self.output.remark(str(report), fields)
