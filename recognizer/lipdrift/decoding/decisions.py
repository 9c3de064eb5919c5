"""The one decision: accept a word, ask about it, or refuse it.

A word is accepted exactly when its confidence reaches the threshold. Everything else acts on the
confidence: the grammar and priors, a missing pause, and a repeat that answers a question.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lipdrift.bank import Bank
from lipdrift.confidence.calibration import IMPOSTOR_SHARE, logistic
from lipdrift.confidence.pauses import PAUSE, Movement
from lipdrift.decoding.checkpoints import require
from lipdrift.decoding.constraints import read_options
from lipdrift.decoding.wake import NEVER, WakeState
from lipdrift.errors import LipdriftError
from lipdrift.events import ANSWER_WITHIN, Alternative, Event, Reason, Result
from lipdrift.models.protocol import Evidence
from lipdrift.numeric.arrays import Bools, Floats, Seconds
from lipdrift.options import StreamOptions

LEAST_TO_ASK = 0.5
"""A question must be more likely right than wrong."""
REPEAT_ODDS = 10.0
"""A repeat that answers a question multiplies the word's odds by this. With a larger factor, talk
begins to answer its own questions on the panel's development rows."""
_LEAST_TO_ADVANCE = 0.02
"""A refused word that is less likely does not advance a sentence. The search may have invented it
to reach a later word. It was chosen on GRID's training sentences."""
_REST = Movement()
_NONE = -1  # stands for no word among the numbers of a checkpoint


class Decision(NamedTuple):
    """A result, with what it was decided from.

    Attributes:
        result: What is reported.
        word: The index of its best word.
        evidence: What the networks made of the span.
        paused: The probability that it had the pauses that it needed.
        is_word: False where the search took the span for other speech.
        counts: False for a word that was said while the stream was asleep.
    """

    result: Result
    word: int
    evidence: Evidence
    paused: float
    is_word: bool
    counts: bool


class Decider:
    """Decides what was said, and remembers what the next decision depends on.

    Attributes:
        grammar: The words that may be said, in their order.
        log_priors: (words,).
        place: (nodes,) the nodes of the grammar at which the speaker may be.
        wake: The wake state, if the stream has a wake phrase.
        pauses: What must stand on either side of a command, if anything must.
        log: If this is a list, every final decision is added to it.
    """

    def __init__(self, bank: Bank, options: StreamOptions) -> None:
        self._bank, self.options = bank, options
        self._calibration = bank.single if options.single else bank.hands_free
        self.grammar, self.log_priors, wake, self._always_on, question = read_options(
            bank.words, options
        )
        self.place: Bools = self.grammar.start()
        self.wake = None if wake is None else WakeState(wake, options.wake_window)
        self.pauses = (
            None if options.single or options.connected or options.grammar else bank.pauses
        )
        # The word of the open question, and the latest time at which its answer may begin.
        self._question = (_NONE, NEVER) if question is None else (question, math.inf)
        self.log: list[Decision] | None = None

    def decide(
        self,
        evidence: Evidence,
        start: Seconds,
        end: Seconds,
        *,
        final: bool,
        movement: Movement = _REST,
        is_word: bool = True,
    ) -> Decision:
        """Judge one span. This changes nothing; `report` does.

        Args:
            movement: That beside the span, if the stream needs pauses.
            is_word: False where the search took the span for other speech.
        """
        # Which word is it, if it is a taught one?
        shares, ranked, outvoted = self._rank(evidence)
        best = ranked[0]

        # Is it a taught word at all, and does it stand between pauses?
        log_odds = self._calibration.log_odds(evidence)
        if math.isnan(log_odds + shares[best]):
            raise LipdriftError("the scores overflow: the bank or the frames hold huge values")
        taught = logistic(log_odds)
        paused = self._paused(best, start, movement)
        alone = taught * paused * shares[best]

        # Ask only if a repeat that is just as good would be accepted.
        threshold = self._threshold(best, is_word)
        least_to_ask = _least_to_ask(threshold)
        worth_asking = alone >= least_to_ask
        answers = worth_asking and best == self._question[0] and start <= self._question[1]
        confidence = _with_odds(alone, REPEAT_ODDS) if answers else alone
        accepted = confidence >= threshold

        # Name what kept it from the next better outcome.
        reason: Reason
        needed = threshold if worth_asking else min(threshold, least_to_ask)
        if accepted:
            reason = "sure" if alone >= threshold else "repeated"
        elif taught * shares[best] >= needed:
            reason = "no_pause"
        elif taught >= LEAST_TO_ASK and shares[best] < taught:
            reason = "not_allowed" if outvoted else "near_another"
        else:
            reason = "unsure" if taught >= LEAST_TO_ASK else "unlike_any"

        # The other words share what probability the best one leaves.
        words, others = self._bank.words, taught * paused * (1 - confidence) / max(1 - alone, 1e-12)
        alternatives = (
            Alternative(words[best], confidence),
            *(Alternative(words[word], others * shares[word]) for word in ranked[1:]),
        )
        word, asked = words[best] if accepted else None, final and worth_asking and not accepted
        result = Result(word, confidence, start, end, alternatives, final, asked, reason)
        return Decision(
            result, best, evidence, paused, is_word, self._counts(best, start, final=final)
        )

    def report(self, decision: Decision) -> list[Event]:
        """A decision's events. A final one moves the grammar, question and wake state on."""
        result, word, accepted = decision.result, decision.word, decision.result.word is not None
        events: list[Event] = [result] if decision.counts else []
        if not result.final:
            return events
        if self.log is not None:
            self.log.append(decision)
        asked = result.asked and decision.counts
        self._question = (word, result.end + ANSWER_WITHIN) if asked else (_NONE, NEVER)
        plausible = decision.is_word and result.confidence >= _LEAST_TO_ADVANCE
        if self.grammar.nodes > 1 and (accepted or plausible):
            # After a refusal the speaker may go on, or may say the word again.
            self.place = self.grammar.after(self.place, word) | (self.place & (not accepted))
        if self.wake and accepted and word == self.wake.word:
            events += self.wake.wake(result.end)
        elif self.wake:
            events += self.wake.advance(result.end)
        return events

    def snapshot(self) -> Floats:
        """The question and the wake state, as the numbers of a checkpoint."""
        wake = self.wake or WakeState(_NONE, 0.0)
        return np.array([*self._question, wake.word, wake.woke_at, bool(wake.awake)], np.float64)

    def restore(self, place: Bools, snapshot: Floats) -> None:
        """Go on from a checkpoint."""
        asked, until, wake_word, woke_at, awake = snapshot.tolist()
        require(wake_word == (self.wake.word if self.wake else _NONE))
        require(len(self.grammar.open_arcs(place)) > 0)
        self.place, self._question = place, (int(asked), until)
        if self.wake:
            self.wake.woke_at, self.wake.awake = woke_at, bool(awake)

    def _rank(self, evidence: Evidence) -> tuple[Sequence[float], list[int], bool]:
        """Each word's share, the leading allowed words, and whether a forbidden word beats them."""
        log_priors, allowed = self.log_priors, np.ones(len(self.log_priors), bool)
        if self.options.grammar or self.options.vocabulary:
            allowed = np.bincount(self.grammar.open_arcs(self.place)[:, 2], None, len(allowed)) > 0
            # The other words compete as impostors: saying one must not pass for an allowed word.
            odds = IMPOSTOR_SHARE / (1 - IMPOSTOR_SHARE) * allowed.sum() / max((~allowed).sum(), 1)
            log_priors = np.where(allowed, log_priors, math.log(min(odds, 1)))
        logits = self._calibration.logits(evidence) + log_priors
        order, shares = (-logits).argsort(kind="stable"), np.exp(logits - logits.max())
        ranked = order[allowed[order]][: self.options.max_alternatives]
        outvoted = not allowed[evidence.scores.argmax()]
        return (shares / shares.sum()).tolist(), ranked.tolist(), outvoted

    def _counts(self, word: int, start: Seconds, *, final: bool) -> bool:
        """Whether a word is reported. A refused wake phrase always is, so that it is said again."""
        if not self.wake or self.wake.covers(start):
            return True
        return word in self._always_on or (final and word == self.wake.word)

    def _paused(self, word: int, start: Seconds, movement: Movement) -> float:
        """A command may follow its wake phrase at once, so no pause is needed between the two."""
        if self.wake and word == self.wake.word:
            movement = movement._replace(after=0.0)
        elif self.wake and start - self.wake.woke_at <= PAUSE:
            movement = movement._replace(before=0.0)
        return self.pauses.probability(movement) if self.pauses else 1.0

    def _threshold(self, word: int, is_word: bool) -> float:
        """The stream's own, or else the bank's, lowered where more evidence must follow."""
        options, usual, lenient = self.options, self._bank.threshold, self._bank.sentence_threshold
        given = options.threshold
        only_wakes = self.wake and word == self.wake.word and word not in self._always_on
        if only_wakes and (given is None or given < usual):
            # The command must still pass in full, so a try that is worth a question is enough.
            # A threshold that was lowered to hear more must not make waking harder.
            return min(_least_to_ask(usual), usual if given is None else given)
        if given is not None:
            return given
        if lenient is None or options.single or not is_word:
            return usual
        connected = not self._is_sentence(word) if options.grammar else options.connected
        return lenient if connected else usual

    def _is_sentence(self, word: int) -> bool:
        """Whether the grammar lets a word stand alone, with no other word to confirm it."""
        after = self.grammar.after(self.grammar.start(), word)
        return bool((self.grammar.open_arcs(after)[:, 0] == 0).any())


def _least_to_ask(threshold: float) -> float:
    return max(LEAST_TO_ASK, _with_odds(threshold, 1 / REPEAT_ODDS))


def _with_odds(probability: float, factor: float) -> float:
    """The probability whose odds are `factor` times as high."""
    return probability * factor / (probability * factor + 1 - probability)
