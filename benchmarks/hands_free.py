"""Hands-free recognition of GRID: `python -m benchmarks.hands_free`.

Banks come from the default `train` on `train` clips, and listen at their default thresholds.
"""

import argparse
import time
import tracemalloc
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.streams import GRAMMAR, PERIOD, first_takes, join, phrases, sentences
from benchmarks.tables import HEADINGS, print_table, row
from benchmarks.tasks import DATA, DIGITS, Fold, load_task, select
from lipdrift import Bank, Frame, Recognizer, Result, StreamOptions
from lipdrift.recognizer import listener
from lipdrift_training import Take, TrainingOptions, train
from lipdrift_training.calibration.matching import Said, match
from lipdrift_training.evaluation.continuous import evaluate_continuous
from lipdrift_training.evaluation.outcomes import reliability

HOURS = 10
FRESH_SECONDS = 20
HOUR_FRAMES = round(3600 / PERIOD)


def finals(bank: Bank, frames: Iterable[Frame]) -> Iterator[tuple[Result, float]]:
    """Each final, with the time of the frame that decided it."""
    recognizer, now = Recognizer(bank), 0.0
    for now, values in frames:
        events = recognizer.push(now, values)
        yield from ((event, now) for event in events if isinstance(event, Result))
    yield from ((event, now) for event in recognizer.close() if isinstance(event, Result))


def rates(bank: Bank, takes: Sequence[Take], **chosen: object) -> dict[str, float | None]:
    """What `evaluate --continuous` reports."""
    options = StreamOptions(**chosen)
    return evaluate_continuous(listener(bank), bank.words, takes, options).rates()


def calibration_error(bank: Bank, takes: Sequence[Take]) -> float:
    """The expected calibration error of every final's best word, accepted or not."""
    confidences, right = [], []
    for said in sentences(takes):
        results = [result for result, _ in finals(bank, said[0].recording)]
        heard = [Said(r.alternatives[0].word, r.start, r.end) for r in results]
        right += match(heard, [Said(take.word, take.start, take.end) for take in said])
        confidences += [result.confidence for result in results]
    claimed, found, mass = reliability(np.array(confidences), np.array(right, float)).T
    return float(mass @ abs(claimed - found))


def _train(takes: Sequence[Take]) -> Bank:
    return train(takes, TrainingOptions(jobs=-1)).bank


class Benchmark:
    """Each public method gives the rows of one part."""

    def __init__(self, fold: Fold) -> None:
        self._train, self._test = fold

    @cached_property
    def _digits(self) -> Bank:
        return _train(select(self._train, "word", DIGITS))

    def words(self) -> Iterator[tuple[str, str]]:
        """All 51 words, on whole clips."""
        bank, clips = _train(self._train), sentences(self._test)
        ways = {"GRID's grammar": {"grammar": GRAMMAR}, "`connected`": {"connected": True}}
        for name, chosen in (ways | {"default options": {}}).items():
            error = rates(bank, self._test, **chosen)["word_error_rate"]
            yield row(f"Word error, 51 words, {name}", error)
        delays, at_rest = [], 0
        for said in clips:
            first, last = said[0], said[-1]
            heard = [(r, now) for r, now in finals(bank, first.recording) if r.word]
            at_rest += sum(r.end <= first.start or r.start >= last.end for r, _ in heard)
            waits = [
                now - last.end for r, now in heard if r.word == last.word and r.end > last.start
            ]
            delays += waits[-1:]
        late = 1000 * np.quantile(delays, 0.95)
        yield row("From a clip's last word to its final, 95th percentile", late, "{:.0f} ms")
        yield row("Words reported during rest, in 100 clips", 100 * at_rest / len(clips), "{:.1f}")
        yield _calibration("51 words", bank, self._test)

    def digits(self) -> Iterator[tuple[str, str]]:
        """A bank of digits, among the other words of whole clips."""
        yield from _spotting("Digits among other words", self._digits, self._test)
        yield _calibration("digits among other words", self._digits, self._test)

    def phrases(self) -> Iterator[tuple[str, str]]:
        """16 phrases from 5 takes each, in one stream with real rest between them."""
        taught, stream = first_takes(phrases(self._train), 5), join(phrases(self._test))
        yield from _spotting("16 phrases from 5 takes each", _train(taught), stream)
        # Confidences suppose that a quarter of what is said is not taught.
        names = sorted({take.word for take in taught})
        known = [name for place, name in enumerate(names) if place % 4 != place // 4]
        bank = _train(select(taught, "word", known))
        yield _calibration("the phrases with 4 of them untaught", bank, stream)

    def endless(self) -> Iterator[tuple[str, str]]:
        """The test clips over and over, for 10 hours of stream time."""
        loop = join([said[0] for said in sentences(self._test)])[0].recording
        total = HOURS * HOUR_FRAMES

        def frames(start: int) -> Iterator[Frame]:
            for index in range(start, total):
                at = index % len(loop)
                yield Frame(index * PERIOD, loop.values[at] if loop.seen[at] else None)

        tracemalloc.start()
        recognizer, source, costs, sizes, last = Recognizer(self._digits), frames(0), [], [], None
        for _ in range(HOURS):
            began = time.process_time()
            for frame in islice(source, HOUR_FRAMES):
                for event in recognizer.push(*frame):
                    last = event if isinstance(event, Result) and event.word else last
            costs.append(time.process_time() - began)
            sizes.append(tracemalloc.get_traced_memory()[0])
        tracemalloc.stop()
        afresh = finals(self._digits, frames(round((last.start - FRESH_SECONDS) / PERIOD)))
        twin = min((result for result, _ in afresh), key=lambda r: abs(r.start - last.start))
        yield (
            f"Hour {HOURS} of a stream, share of hour 2's CPU time",
            f"{costs[-1] / costs[1]:.2f}",
        )
        yield ("Its memory beyond hour 2's", f"{(sizes[-1] - sizes[1]) / 1e3:+.1f} kB")
        apart = abs(twin.confidence - last.confidence)
        yield row("Its last confidence, from that of a fresh stream", apart, "{:.0e}")


def _spotting(title: str, bank: Bank, takes: Sequence[Take]) -> Iterator[tuple[str, str]]:
    found = rates(bank, takes)
    yield row(f"{title}: recall", found["recall"])
    yield row(f"{title}: precision", found["precision"])


def _calibration(title: str, bank: Bank, takes: Sequence[Take]) -> tuple[str, str]:
    return row(f"Calibration error, {title}", calibration_error(bank, takes), "{:.3f}")


if __name__ == "__main__":
    parts = [name for name in vars(Benchmark) if not name.startswith("_")]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.hands_free", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of corpora")
    arguments = parser.parse_args()
    benchmark = Benchmark(*load_task("grid-words", arguments.data))
    rows = [line for part in arguments.parts for line in getattr(benchmark, part)()]
    print_table("Hands-free", HEADINGS, rows)
