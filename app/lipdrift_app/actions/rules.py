"""Which of a stream's sentences act: patterns, thresholds, cool-downs and confirmation.

Every time here is on the stream's clock, so a file acts as the same speech would from a camera.
"""

import math
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from lipdrift.arrays import Seconds
from lipdrift.errors import LipdriftError
from lipdrift.events import Result
from lipdrift.grammar import Grammar, parse_grammar
from lipdrift.options import StreamOptions
from lipdrift.sentences import Sentence, SentenceFinder, grammar_finder
from lipdrift.words import spell
from lipdrift_app.actions.file import ANY_WORD, Action, Actions
from lipdrift_app.actions.reports import Report, Status


@dataclass
class _Rule:
    """An action's state in one stream. Its patterns are given by their place in the finder's."""

    action: Action
    pattern: int | None = None
    confirmation: int | None = None
    unconfirmed: Sentence | None = None


class Cooldowns:
    """One stream's view of when actions may act again. A new stream does not end a cool-down.

    Args:
        ends: When each action's ends, by its `id`, on a clock that the streams share.
        start: The stream's time 0 on that clock. None takes it to be live, by `time.monotonic`.
    """

    def __init__(self, ends: dict[int, Seconds], start: Seconds | None) -> None:
        self._ends, self._start = ends, start

    def left(self, action: Action, sentence: Sentence) -> Seconds:
        """For how long after `sentence` the action still cools down."""
        return self._ends.get(id(action), -math.inf) - self._end_of(sentence)

    def begin(self, action: Action, sentence: Sentence) -> None:
        """Note that `sentence` made it act."""
        if action.cooldown:
            self._ends[id(action)] = self._end_of(sentence) + action.cooldown

    def _end_of(self, sentence: Sentence) -> Seconds:
        if self._start is None:
            self._start = time.monotonic() - sentence.results[-1].end
        return self._start + sentence.results[-1].end


class Rules:
    """Follows one stream's final results, and calls `act` for each action that is due.

    With a grammar, only the words of its whole sentences reach the actions' patterns.

    Args:
        words: The bank's.
        strict: A word that the bank lacks is an error. Otherwise its action is reported as
            unusable, and the others work.
    """

    def __init__(
        self,
        file: Actions,
        words: Sequence[str],
        options: StreamOptions,
        act: Callable[[Action, Sentence], None],
        report: Callable[[Report], None],
        cooldowns: Cooldowns,
        strict: bool,
    ) -> None:
        self._act, self._report, self._cooldowns = act, report, cooldowns
        self._wake, self._wake_doubted = spell(options.wake), False
        self._thresholds = {spell(word): least for word, least in file.thresholds.items()}
        self._grammar = grammar_finder(words, options) if options.grammar else None

        def refuse(said: str, reason: str) -> None:
            if strict:
                raise LipdriftError(reason)
            report(Report("unusable", said, 0.0, reason))

        for word in sorted(self._thresholds.keys() - set(words)):
            refuse(word, f"thresholds: the bank has no word {word!r}")
        self._rules: list[_Rule] = []
        graphs: list[Grammar] = []
        for number, action in enumerate(file.actions, 1):
            rule, key = _Rule(action), "say"
            try:
                if action.say != ANY_WORD:
                    graphs.append(parse_grammar(action.say, words))
                    rule.pattern = len(graphs) - 1
                if isinstance(action.confirm, str):
                    key = "confirm"
                    graphs.append(parse_grammar(action.confirm, words))
                    rule.confirmation = len(graphs) - 1
                self._rules.append(rule)
            except LipdriftError as error:
                refuse(action.say, f"action {number}, {key}{_fault(getattr(action, key), error)}")
        self._finder = SentenceFinder(graphs, words)
        self._in_patterns = {words[i] for graph in graphs for i in graph.arcs[:, 2]} - {self._wake}

    def push(self, result: Result) -> None:
        """Add a final result."""
        least = self._thresholds.get(result.word or "", 0.0)
        if doubted := result.confidence < least:
            self._tell("unsure", Sentence((result,)), f"not counted, as it needs {least:.0%}")
        if result.word == self._wake:
            self._wake_doubted = doubted
        elif self._wake_doubted and result.word is not None and not doubted:
            self._tell("unsure", Sentence((result,)), "not counted, as the wake phrase was not")
        if doubted or self._wake_doubted:
            result = replace(result, word=None)
        if self._grammar:
            self._admit(self._grammar.push(result))
        else:
            self._hear(result)

    def pause(self) -> None:
        """The speaker has stopped, so a whole sentence will grow no longer."""
        if self._grammar:
            self._admit(self._grammar.pause())
        for sentence in self._finder.pause():
            self._obey(sentence)

    def _admit(self, sentences: list[Sentence]) -> None:
        for sentence in sentences:
            self._note_stray(sentence)
            for result in sentence.results:
                self._hear(result if sentence.patterns else replace(result, word=None))

    def _hear(self, result: Result) -> None:
        for rule in self._rules:
            if rule.pattern is None and result.word not in (None, self._wake):
                self._consider(rule, Sentence((result,)))
        for sentence in self._finder.push(result):
            self._obey(sentence)

    def _obey(self, sentence: Sentence) -> None:
        waiting = [] if sentence.words == [self._wake] else self._rules
        answers = [
            self._answer(rule, rule.unconfirmed, sentence) for rule in waiting if rule.unconfirmed
        ]
        if not any(answers):
            self._note_stray(sentence)
            for rule in self._rules:
                if rule.pattern in sentence.patterns:
                    self._consider(rule, sentence)

    def _note_stray(self, sentence: Sentence) -> None:
        if not sentence.patterns and sentence.text in self._in_patterns:
            self._tell("incomplete", sentence, "not done, as it is only part of a sentence")

    def _consider(self, rule: _Rule, sentence: Sentence) -> None:
        action, left = rule.action, self._cooldowns.left(rule.action, sentence)
        if sentence.confidence < action.threshold:
            self._tell("unsure", sentence, f"not done, as it needs {action.threshold:.0%}")
        elif left > 0:
            self._tell("cooling", sentence, f"not done, as it cools down for {left:.1f} s more")
        elif action.confirm:
            rule.unconfirmed = sentence
            answer = "it again" if action.confirm is True else action.confirm
            when = f"within {action.confirm_within:g} s{', while awake' if self._wake else ''}"
            self._tell("confirm", sentence, f"to confirm, say {answer} {when}")
        else:
            self._cooldowns.begin(action, sentence)
            self._act(action, sentence)

    def _answer(self, rule: _Rule, asked: Sentence, answer: Sentence) -> bool:
        """Settle a request for confirmation, and say whether `answer` was meant for it."""
        action = rule.action
        again = action.confirm is True and answer.words == asked.words
        late = answer.results[0].start - asked.results[-1].end > action.confirm_within
        if late or not (again or rule.confirmation in answer.patterns):
            rule.unconfirmed = None
            self._tell("cancelled", asked, f"not done, as it was not confirmed{' in time' * late}")
            return False
        if answer.confidence < action.threshold:
            self._tell("unsure", answer, f"not counted, as it needs {action.threshold:.0%}")
        else:
            rule.unconfirmed = None
            self._cooldowns.begin(action, answer)
            self._act(action, asked)
        return True

    def _tell(self, status: Status, sentence: Sentence, detail: str) -> None:
        self._report(Report(status, sentence.text, sentence.confidence, detail))


def _fault(pattern: str, error: LipdriftError) -> str:
    """What is wrong with a pattern. Plain words of which the first is unknown are one phrase."""
    place = str(error).removeprefix("grammar ").removeprefix("line 1, ")
    if place.startswith("column 1:") and re.fullmatch(r"[\w']+( [\w']+)+", pattern):
        return f": the bank has no word or phrase {pattern[:100]!r}"
    return f", {place}"
