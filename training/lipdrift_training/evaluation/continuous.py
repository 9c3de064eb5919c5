"""Measuring hands-free recognition on whole recordings."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from lipdrift.events import Result
from lipdrift.measurements import Measurements
from lipdrift.numeric.arrays import Seconds
from lipdrift.options import StreamOptions
from lipdrift.recognizer import Listener
from lipdrift_training.calibration.matching import Said, match, word_errors
from lipdrift_training.evaluation.outcomes import taught_spelling
from lipdrift_training.evaluation.tradeoff import Tradeoff
from lipdrift_training.takes import Take


@dataclass(frozen=True)
class Tally:
    """Counts over some recordings. Labels of words that the bank lacks are not among them.

    Attributes:
        labels: The taught words that were said.
        accepted: The words that were reported.
        matched: The reported words that overlap a label of the same word. A label counts once.
        errors: The substitutions, insertions and deletions between the two lists of words.
        duration: The length of the recordings.
        candidates: For every final, accepted or not, its confidence and whether it matches a label.
    """

    labels: int
    accepted: int
    matched: int
    errors: int
    duration: Seconds
    candidates: tuple[tuple[float, bool], ...] = field(default=(), repr=False, compare=False)

    def missing(self, labels: int) -> "Tally":
        """The tally with more labels, none of which was heard."""
        return replace(self, labels=self.labels + labels, errors=self.errors + labels)

    def tradeoff(self) -> Tradeoff:
        """Missed words, against false accepts an hour."""
        hits = [confidence for confidence, right in self.candidates if right]
        false = [confidence for confidence, right in self.candidates if not right]
        hours = self.duration / 3600
        return Tradeoff(np.array(hits), self.labels, np.array(false), hours, hourly=True)

    def rates(self) -> dict[str, float | None]:
        """The four measures, each None where there is nothing to divide by."""
        ratios = {
            "word_error_rate": (self.errors, self.labels),
            "recall": (self.matched, self.labels),
            "precision": (self.matched, self.accepted),
            "false_accepts_per_hour": (self.accepted - self.matched, self.duration / 3600),
        }
        return {name: part / whole if whole else None for name, (part, whole) in ratios.items()}


def evaluate_continuous(
    listen: Listener, words: Sequence[str], takes: Sequence[Take], options: StreamOptions
) -> Tally:
    """Stream each recording of `takes` once, and compare its finals with its labels."""
    recordings: dict[Measurements, list[Said]] = defaultdict(list)
    for take in takes:
        start = -math.inf if take.start is None else take.start
        end = math.inf if take.end is None else take.end
        label = Said(taught_spelling(words, take.word), start, end)
        recordings[take.own_frames()] += [label] if label.word in words else []
    said = accepted = matched = errors = 0
    candidates: list[tuple[float, bool]] = []
    for recording, labels in recordings.items():
        labels.sort(key=lambda label: label.start)
        finals = [e for e in listen(recording, options) if isinstance(e, Result) and e.final]
        heard = [Said(one.word, one.start, one.end) for one in finals if one.word is not None]
        # The most confident result is matched first, since a strict threshold would keep only it.
        finals.sort(key=lambda one: -one.confidence)
        best = [Said(one.alternatives[0].word, one.start, one.end) for one in finals]
        candidates += zip((one.confidence for one in finals), match(best, labels), strict=True)
        said, accepted = said + len(labels), accepted + len(heard)
        matched += sum(match(heard, labels))
        errors += word_errors([label.word for label in labels], [word for word, _, _ in heard])
    duration = sum(float(recording.times[-1] - recording.times[0]) for recording in recordings)
    return Tally(said, accepted, matched, errors, duration, tuple(candidates))
