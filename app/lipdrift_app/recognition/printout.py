"""What `recognize` prints for one input."""

import threading

from lipdrift.events import Activity, Result
from lipdrift.language.sentences import Sentence, SentenceFinder, SpeechWatch, grammar_patterns
from lipdrift.numeric.arrays import Seconds
from lipdrift_app.output.results import ResultOutput
from lipdrift_app.output.terminal import warn
from lipdrift_app.recognition.setup import StreamSetup


class Printout:
    """Prints an input's results or, with `sentences`, the whole sentences of its grammar.

    A client reads frames on one thread and gives results on another, so there is a lock.

    Attributes:
        end: The time of the latest frame, if there has been one.
        accepted: Whether any word has been accepted.
    """

    def __init__(
        self, name: str, output: ResultOutput, setup: StreamSetup, *, sentences: bool
    ) -> None:
        self._name, self._output, self._sentences = name, output, sentences
        self._finder: SentenceFinder[Result] | None = None
        self.end: Seconds | None = None
        self.accepted = self._explained = False
        self._speech, self._lock = SpeechWatch(), threading.Lock()
        self.begin(setup)

    def begin(self, setup: StreamSetup) -> None:
        """Note that a stream begins."""
        self._setup = setup
        if self._sentences:
            words, options = setup.listener.bank.words, setup.options
            patterns = grammar_patterns(words, options)
            self._finder = SentenceFinder(patterns, words, options.sentence_timeout)

    def add(self, event: Result | Activity) -> None:
        """Add an event of the stream."""
        with self._lock:
            if isinstance(event, Activity):
                self._speech.note(event)
                if event.kind in ("awake", "asleep"):
                    fields = {
                        "input": self._name,
                        "state": event.kind,
                        "time": round(event.time, 6),
                    }
                    self._output.remark(
                        f"{self._name}  {event.time:6.2f} s  ({event.kind})", fields
                    )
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
        self._explained = True
        warn(f"{self._name}: {fault}")

    def explain_silence(self) -> None:
        """Say why no word came, unless one did or a reason has been given."""
        if self.accepted or self._explained:
            return
        if wake := self._setup.options.wake:
            reason = f"the wake phrase {wake!r} was not heard"
        elif self._sentences:
            reason = "no whole sentence of the grammar was heard"
        else:
            reason = "no movement matched a word of the bank"
            if self._setup.expects_pauses:
                reason += "; it expects a pause around each command, unless you give --connected"
        self.explain(reason)

    def _put_whole(self, sentences: list[Sentence[Result]]) -> None:
        for sentence in sentences:
            if sentence.patterns:
                self._put(sentence.as_result(), sentence.words)

    def _put(self, result: Result, words: list[str]) -> None:
        self.accepted |= bool(words)
        self._explained |= self._output.shows_refusals  # each result gives its own reason
        spoken = " ".join(self._setup.spoken.get(word) or word for word in words)
        self._output.result(self._name, result, spoken or None)
