"""What `recognize` puts out for one input."""

import threading
from collections.abc import Mapping

from lipdrift.events import Activity, Result
from lipdrift.language.sentences import Sentence, SentenceFinder, SpeechWatch, grammar_patterns
from lipdrift.numeric.arrays import Seconds
from lipdrift_app.output.results import Lines
from lipdrift_app.output.terminal import warn
from lipdrift_app.recognition.setup import Setup


class Printout:
    """Puts out an input's results or, with `sentences`, the whole sentences of its grammar.

    A client reads frames on one thread and gives results on another, so there is a lock.

    Attributes:
        end: The time of the latest frame, if there has been one.
        results: How many have been put out, of which `matches` were accepted.
        explained: Whether a fault of the input has been named.
    """

    def __init__(self, name: str, output: Lines, *, sentences: bool) -> None:
        self.name, self._output, self._sentences = name, output, sentences
        self._spoken: Mapping[str, str] = {}
        self._finder: SentenceFinder[Result] | None = None
        self.end: Seconds | None = None
        self.results = self.matches = 0
        self.explained = False
        self._speech, self._lock = SpeechWatch(), threading.Lock()

    def begin(self, setup: Setup) -> None:
        """Note that a stream begins."""
        self._spoken = setup.spoken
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
