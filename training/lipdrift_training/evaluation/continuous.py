"""Measuring hands-free recognition on whole recordings."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from lipdrift.arrays import Seconds
from lipdrift.events import Result
from lipdrift.measurements import Measurements
from lipdrift.options import StreamOptions
from lipdrift.recognizer import Listener
from lipdrift.words import spell
from lipdrift_training.calibration.matching import Said, match, word_errors
from lipdrift_training.takes import Take


@dataclass(frozen=True)
class Tally:
    """Counts over some recordings. Labels of words that the bank lacks are not among them.

    Attributes:
        labels: The taught words that were said.
        accepted: The words that were reported.
        matched: Those that agree with, and overlap, a label of their own.
        errors: The substitutions, insertions and deletions between the two lists of words.
        duration: The length of the recordings.
    """

    labels: int
    accepted: int
    matched: int
    errors: int
    duration: Seconds

    def missing(self, labels: int) -> "Tally":
        """The tally with more labels, none of which was heard."""
        return replace(self, labels=self.labels + labels, errors=self.errors + labels)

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
        label = Said(spell(take.word), start, math.inf if take.end is None else take.end)
        recordings[take.own_frames()] += [label] if label.word in words else []
    said = accepted = matched = errors = 0
    for recording, labels in recordings.items():
        labels.sort(key=lambda label: label.start)
        heard = [
            Said(event.word, event.start, event.end)
            for event in listen(recording, options)
            if isinstance(event, Result) and event.final and event.word is not None
        ]
        said, accepted = said + len(labels), accepted + len(heard)
        matched += sum(match(heard, labels))
        errors += word_errors([label.word for label in labels], [word for word, _, _ in heard])
    duration = sum(float(recording.times[-1] - recording.times[0]) for recording in recordings)
    return Tally(said, accepted, matched, errors, duration)
