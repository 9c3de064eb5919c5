"""Turns results into commands, by the file's patterns, thresholds and confirmations.

The recogniser alone decides whether a word is accepted. A threshold in the file can only hold
an accepted word back, and there is none by default.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from lipdrift.errors import LipdriftError
from lipdrift.language.grammar import Grammar, parse_grammar
from lipdrift.language.sentences import Sentence, SentenceFinder, grammar_patterns
from lipdrift.language.words import Vocabulary
from lipdrift.numeric.arrays import Seconds
from lipdrift.options import StreamOptions
from lipdrift_app.actions.commands import ActionReport, Command, Status, TimedResult
from lipdrift_app.actions.file import ANY_WORD, Action, Actions
from lipdrift_app.actions.runner import Runner


@dataclass
class _Rule:
    """An action that words set off.

    Attributes:
        pattern: The place of its `say` among the finder's patterns. None for any word.
        confirmation: The place of its `confirm`, if that is a pattern.
        unconfirmed: The command that waits to be confirmed.
    """

    number: int
    action: Action
    pattern: int | None = None
    confirmation: int | None = None
    unconfirmed: Command | None = None


class Rules:
    """Follows final results, and gives the runner each command that is due.

    With a grammar, only the words of its whole sentences reach the actions' patterns.

    Attributes:
        always_on: The words that the stream or the file marks so.
        faults: What in the file does not suit the bank's words. The other actions work.
    """

    def __init__(
        self,
        file: Actions,
        words: Sequence[str],
        options: StreamOptions,
        runner: Runner,
        report: Callable[[ActionReport], object],
    ) -> None:
        self._runner, self._report = runner, report
        taught = Vocabulary(words)
        self._wake, self._wake_is_unsure = taught.find(options.wake) or "", False
        self.always_on = {
            *filter(None, map(taught.find, options.always_on)),
            *file.always_on(words),
        }
        self.faults: list[str] = []
        self._thresholds: dict[str, float] = {}
        for word, least in file.thresholds.items():
            try:
                self._thresholds[taught.require(word, "thresholds")] = least
            except LipdriftError as error:
                self.faults.append(str(error))
        self._rules: list[_Rule] = []
        graphs: list[Grammar] = []
        for number, action in enumerate(file.actions, 1):
            if action.say is None:
                continue
            rule, key = _Rule(number, action), "say"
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
                self.faults.append(f"action {number}, {key}{_fault(getattr(action, key), error)}")
        self._in_patterns = {words[i] for graph in graphs for i in graph.arcs[:, 2]} - {self._wake}
        self._finder = SentenceFinder[TimedResult](graphs, words, options.sentence_timeout)
        self._grammar: SentenceFinder[TimedResult] | None = None
        if options.grammar:
            patterns = grammar_patterns(words, options)
            self._grammar = SentenceFinder(patterns, words, options.sentence_timeout)

    def push(self, result: TimedResult) -> None:
        """Add a final result."""
        if result.word is not None and (doubt := self._doubt(result.word, result.confidence)):
            self._tell("unsure", Sentence((result,)), f"not counted, as {doubt}")
            result = replace(result, word=None)
        if self._grammar:
            self._admit(self._grammar.push(result))
        else:
            self._hear(result)

    def advance(self, time: Seconds) -> None:
        """Note that no further word began before `time`, which ends sentences and waits."""
        if self._grammar:
            self._admit(self._grammar.advance(time))
            time = min([time, *(result.start for result in self._grammar.pending)])
        for sentence in self._finder.advance(time):
            self._obey(sentence)
        self._expire(min([time, *(result.start for result in self._finder.pending)]))

    def close(self) -> None:
        """An input has ended, and with it any sentence in progress."""
        if self._grammar:
            self._admit(self._grammar.close())
        for sentence in self._finder.close():
            self._obey(sentence)

    def cancel(self, why: str, result: int | None = None) -> None:
        """Drop the unfinished sentence or unconfirmed command that holds a result, or all."""
        for finder in filter(None, (self._grammar, self._finder)):
            if any(result in (None, word.id) for word in finder.pending):
                self._tell("cancelled", Sentence(tuple(finder.pending)), f"not done, as {why}")
                finder.pending = []
        for rule in self._rules:
            if rule.unconfirmed and result in (None, *rule.unconfirmed.results):
                self._give_up(rule, why)

    def _doubt(self, word: str, confidence: float) -> str:
        """Why the file's `[thresholds]` keep an accepted word from acting, if they do."""
        least = self._thresholds.get(word, 0.0)
        if word == self._wake:
            self._wake_is_unsure = confidence < least
        if confidence < least:
            return f"it needs {least:.0%}"
        if self._wake_is_unsure and word not in self.always_on:
            return "the wake phrase was under its threshold"
        return ""

    def _admit(self, sentences: list[Sentence[TimedResult]]) -> None:
        """Pass on the words of the grammar's sentences. A stray word becomes a refusal."""
        for sentence in sentences:
            self._note_stray(sentence)
            for result in sentence.results:
                word, waited = result.word, sentence.results[-1].end - result.end
                self._hear(replace(result, word=word if sentence.patterns else None, waited=waited))

    def _hear(self, result: TimedResult) -> None:
        for sentence in self._finder.advance(result.start):  # what was said earlier acts first
            self._obey(sentence)
        for rule in self._rules:
            if rule.pattern is None and result.word not in (None, self._wake):
                self._consider(rule, Command.of(Sentence((result,))))
        for sentence in self._finder.push(result):
            self._obey(sentence)

    def _obey(self, sentence: Sentence[TimedResult]) -> None:
        """Take a sentence as a confirmation if one is awaited, and else as a new command."""
        self._expire(sentence.results[0].start)
        waiting = [] if sentence.words == [self._wake] else self._rules
        answers = [
            self._answer(rule, rule.unconfirmed, sentence) for rule in waiting if rule.unconfirmed
        ]
        if not any(answers):
            self._note_stray(sentence)
            for rule in self._rules:
                if rule.pattern in sentence.patterns:
                    self._consider(rule, Command.of(sentence))

    def _note_stray(self, sentence: Sentence[TimedResult]) -> None:
        if not sentence.patterns and sentence.text in self._in_patterns:
            self._tell("incomplete", sentence, "not done, as it is only part of a sentence")

    def _consider(self, rule: _Rule, command: Command) -> None:
        action, number = rule.action, rule.number
        if command.confidence < action.threshold:
            detail = f"not done, as it needs {action.threshold:.0%}"
            self._report(command.report("unsure", detail, number))
        elif not action.confirm:
            self._act(rule, command)
        elif objection := self._runner.objection(number, command):
            self._report(objection)
        else:
            rule.unconfirmed = command
            answer = "it again" if action.confirm is True else action.confirm
            awake = ", while awake" if self._wake and not action.always_on else ""
            detail = f"to confirm, say {answer} within {action.confirm_within:g} s{awake}"
            self._report(command.report("confirm", detail, number, waits=action.confirm_within))

    def _answer(self, rule: _Rule, asked: Command, sentence: Sentence[TimedResult]) -> bool:
        """Settle a request for confirmation, and say whether the sentence was meant for it."""
        action, answer = rule.action, Command.of(sentence)
        again = action.confirm is True and answer.words == asked.words
        if not (again or rule.confirmation in sentence.patterns):
            self._give_up(rule, "it was not confirmed")
            return False
        if answer.confidence < action.threshold:
            self._tell("unsure", sentence, f"not counted, as it needs {action.threshold:.0%}")
        else:
            rule.unconfirmed = None
            results = asked.results + answer.results
            self._act(rule, replace(asked, time=answer.time, waited=answer.waited, results=results))
        return True

    def _expire(self, time: Seconds) -> None:
        for rule in self._rules:
            if rule.unconfirmed and time > rule.unconfirmed.time + rule.action.confirm_within:
                self._give_up(rule, "it was not confirmed in time")

    def _give_up(self, rule: _Rule, why: str) -> None:
        if command := rule.unconfirmed:
            rule.unconfirmed = None
            self._report(command.report("cancelled", f"not done, as {why}", rule.number))

    def _act(self, rule: _Rule, command: Command) -> None:
        self._runner.submit(rule.number, command, always_on=self.always_on >= set(command.words))

    def _tell(self, status: Status, sentence: Sentence[TimedResult], detail: str) -> None:
        self._report(Command.of(sentence).report(status, detail))


def _fault(pattern: str, error: LipdriftError) -> str:
    """What is wrong with a pattern. Plain words of which the first is unknown are one phrase."""
    place = str(error).removeprefix("grammar ").removeprefix("line 1, ")
    if place.startswith("column 1:") and re.fullmatch(r"[\w']+( [\w']+)+", pattern):
        return f": the bank has no word or phrase {pattern[:100]!r}"
    return f", {place}"
