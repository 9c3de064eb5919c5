"""Outside the laboratory: strangers, talk and turning heads. `python -m benchmarks.home`.

Every bank is the bundled one or comes from the default `train`. The control is the same task with
every take, taught or tested, frozen at its first frame; the bundled bank is only tested so.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.columns import freeze
from benchmarks.hands_free import finals
from benchmarks.streams import sentences
from benchmarks.tables import against, print_table
from benchmarks.tasks import DATA, DIGITS, Fold, load_corpus, select
from lipdrift import Bank, Measurements, Recognizer, Result, StreamOptions, load_bank
from lipdrift.speaking.spans import find_word
from lipdrift.words import BACKGROUND
from lipdrift_training import Take, evaluate, train

HEARD = 0.9  # the share of taught words at which untaught ones are counted
PAUSE = 1.0  # seconds


class Row(NamedTuple):
    """A line of the table."""

    measure: str
    target: str
    measured: str
    control: str = ""


def at_least(measure: str, target: float, share: float, control: float) -> Row:
    """The row of a share that should be high."""
    return Row(measure, f"{target:.0%}", against(f"{share:.1%}", share >= target), f"{control:.1%}")


@cache
def webcam_bank(data: Path) -> Bank:
    """The bank of all of `webcam`."""
    return train(load_corpus(data / "webcam")).bank


def miracl_fold(data: Path) -> Fold:
    """Takes 1-3 of `miracl-face`, and takes 4-10."""
    takes = load_corpus(data / "miracl-face")
    return Fold(select(takes, "take", range(1, 4)), select(takes, "take", range(4, 11)))


@cache
def miracl_bank(data: Path) -> Bank:
    """The bank of `miracl-face`'s ten words, from takes 1-3."""
    return train(miracl_fold(data).train).bank


@cache
def pose_banks(data: Path, *, frozen: bool = False) -> list[tuple[Bank, list[Take]]]:
    """For each head pose of `webcam`, the bank of the other two and the takes of that one."""
    takes = [freeze(take) if frozen else take for take in load_corpus(data / "webcam")]
    return [
        (train(select(takes, "take", {1, 2, 3} - {pose})).bank, select(takes, "take", [pose]))
        for pose in (1, 2, 3)
    ]


def grid_clips(data: Path) -> list[Measurements]:
    """Every clip of GRID: talk in which no word of the other corpora is said."""
    return [said[0].recording for said in sentences(load_corpus(data / "grid"))]


def amid_rest(recording: Measurements, seconds: float = PAUSE) -> Measurements:
    """The recording with its first and last frames held for `seconds`. Its times stay theirs."""
    period = float(np.median(np.diff(recording.times)))
    steps = period * np.arange(1, round(seconds / period) + 1)
    times = np.r_[recording.times[0] - steps[::-1], recording.times, recording.times[-1] + steps]
    rows = np.pad(np.arange(len(recording)), len(steps), mode="edge")
    return replace(recording, times=times, values=recording.values[rows], seen=recording.seen[rows])


def accepted(bank: Bank, recording: Measurements, threshold: float | None = None) -> list[Result]:
    """The matches of one hands-free stream."""
    events = Recognizer(bank, StreamOptions(threshold=threshold)).run(recording)
    return [event for event in events if isinstance(event, Result) and event.word]


def heard(bank: Bank, takes: Sequence[Take]) -> float:
    """The share of takes, each a hands-free stream, whose word is reported."""
    found = [take.word in {r.word for r in accepted(bank, take.recording)} for take in takes]
    return float(np.mean(found))


def strangers(data: Path) -> Iterator[Row]:
    """The bundled bank on single digits."""
    bank, digits = load_bank(), select(load_corpus(data / "grid"), "word", DIGITS)
    for split, whose, target in (("unseen", "`unseen`", 0.85), ("test", "s1's `test`", 0.95)):
        takes = select(digits, "split", [split])
        shares = (evaluate(bank, some).accuracy for some in (takes, [*map(freeze, takes)]))
        yield at_least(f"Bundled bank on {whose} digits", target, *shares)


def talk(data: Path) -> Iterator[Row]:
    """Two banks of commands listen to every GRID clip, each as a stream of its own."""
    clips = grid_clips(data)
    hours = sum(np.ptp(clip.times) for clip in clips) / 3600
    for name, bank, target in (("webcam", webcam_bank, 5), ("miracl-face", miracl_bank, 2)):
        rate = sum(len(accepted(bank(data), clip)) for clip in clips) / hours
        measure = f"False accepts an hour in GRID's clips, bank of `{name}`"
        yield Row(measure, str(target), against(f"{rate:.1f}", rate <= target))


def commands(data: Path) -> Iterator[Row]:
    """The bank of `miracl-face` hears its own words."""
    taught, tested = miracl_fold(data)
    control = heard(train([*map(freeze, taught)]).bank, [*map(freeze, tested)])
    share = heard(miracl_bank(data), tested)
    yield at_least("`miracl-face` takes 4-10 heard hands-free", 0.92, share, control)


def poses(data: Path) -> Iterator[Row]:
    """Two head poses are taught, and the third is tested."""
    tasks = pose_banks(data), pose_banks(data, frozen=True)
    ways = (("single", 1.0, lambda *fold: evaluate(*fold).accuracy), ("hands-free", 0.93, heard))
    for name, target, score in ways:
        shares = (np.mean([score(*fold) for fold in folds]) for folds in tasks)
        yield at_least(f"`webcam` in an untaught pose, {name}", target, *shares)


def untaught_accepted(takes: Sequence[Take], *, with_talk: bool) -> float:
    """The share of untaught words accepted, at the threshold that hears HEARD of taught ones.

    Three words are taught from takes 1-3, in ten ways, and takes 6-10 test them and four others.
    Talk is takes 1-3 of the remaining three words. NaN if no threshold hears so many.
    """
    early, late = select(takes, "take", range(1, 4)), select(takes, "take", range(6, 11))
    words, taught, untaught = sorted({take.word for take in takes}), [], []
    for turn in range(len(words)):
        known, other, unknown = np.split(np.roll(words, -turn), [3, 6])
        chatter = [replace(t, word=BACKGROUND) for t in select(early, "word", other) if with_talk]
        bank = train(select(early, "word", known) + chatter).bank
        for take in select(late, "word", [*known, *unknown]):
            results = accepted(bank, take.recording, threshold=0.0)
            counted = [r.confidence for r in results if r.word == take.word or take.word in unknown]
            (taught if take.word in known else untaught).append(max(counted, default=-1))
    threshold = sorted(taught, reverse=True)[int(np.ceil(HEARD * len(taught))) - 1]
    return float(np.mean(np.array(untaught) >= threshold)) if threshold >= 0 else np.nan


def few_words(data: Path) -> Iterator[Row]:
    """A bank of three words refuses the same person's other words."""
    takes = load_corpus(data / "miracl-face")
    for with_talk, target in ((False, 0.2), (True, 0.08)):
        share, control = (
            untaught_accepted(some, with_talk=with_talk) for some in (takes, [*map(freeze, takes)])
        )
        texts = ["too few heard" if np.isnan(x) else f"{x:.1%}" for x in (share, control)]
        measure = f"Three words{' and talk' * with_talk}: untaught accepted, {HEARD:.0%} heard"
        yield Row(measure, f"{target:.0%}", against(texts[0], share <= target), texts[1])


def delay(data: Path) -> Iterator[Row]:
    """From a command's end to its final, with a pause on both sides.

    A take of `miracl-face` ends where its authors cut it. `webcam` has no labels of time, so its
    words end where the word finder says.
    """
    tasks = {"miracl-face": [(miracl_bank(data), miracl_fold(data).test)]}
    for name, folds in (tasks | {"webcam": pose_banks(data)}).items():
        waits, tested = [], [(bank, take) for bank, takes in folds for take in takes]
        for bank, take in tested:
            times, values = take.recording.times, take.recording.values
            end = find_word(times, values)[1] if name == "webcam" else times[-1]
            results = finals(bank, amid_rest(take.recording))
            waits += [now - end for result, now in results if result.word == take.word][:1]
        late = 1000 * np.quantile(waits, 0.95) if waits else np.nan
        measure = f"Command's end to its final, 95th percentile, `{name}`"
        figure = f"{late:.0f} ms ({len(waits)} of {len(tested)} heard)"
        yield Row(measure, "500 ms", against(figure, late <= 500))


PARTS: dict[str, Callable[[Path], Iterator[Row]]] = {
    part.__name__: part for part in (strangers, talk, commands, poses, few_words, delay)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.home", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=[*PARTS])
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of corpora")
    arguments = parser.parse_args()
    rows = [row for name in arguments.parts for row in PARTS[name](arguments.data)]
    print_table("At home", ["Measure", "Target", "Measured", "Frozen frames"], rows)
