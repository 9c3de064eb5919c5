"""Strangers, the wake phrase and the delay of a result: `python -m benchmarks.home`.

Every bank is the bundled one, or comes from the default `train`. `miracl-face` is taught from takes
1-3 and tested on takes 6-10. `webcam` is taught from two head poses and tested in the third.
"""

import argparse
from collections.abc import Iterator, Sequence
from itertools import permutations
from pathlib import Path

import numpy as np

from benchmarks.columns import freeze
from benchmarks.hands_free import finals
from benchmarks.streams import accepted, amid_rest, in_turn, sentences, talk
from benchmarks.tables import print_table
from benchmarks.tasks import DATA, DIGITS, load_corpus, select
from lipdrift import Bank, Measurements, load_bank
from lipdrift.options import StreamOptions
from lipdrift.recognizer import listener
from lipdrift.speaking import find_word
from lipdrift_training import Take, evaluate, train
from lipdrift_training.evaluation.continuous import evaluate_continuous

Folds = Sequence[tuple[Bank, list[Take]]]


def print_bundled(data: Path) -> None:
    """The bundled bank on single digits, and on digits among the other words of their clips."""
    bank, rows = load_bank(), []
    for split, whose in ("test", "s1, whom it learned from"), ("unseen", "13 strangers"):
        takes = select(load_corpus(data / "grid"), "split", [split])
        digits = select(takes, "word", DIGITS)
        found, frozen = (evaluate(bank, some) for some in (digits, [*map(freeze, digits)]))
        rates = evaluate_continuous(listener(bank), bank.words, takes, StreamOptions()).rates()
        shares = found.accuracy, frozen.accuracy, found.heard, rates["recall"], rates["precision"]
        rows.append([whose, len(sentences(takes)), *(f"{100 * share:.1f}" for share in shares)])
    headings = ["Speakers", "Digits", "Best word right", "Frozen frame", "Heard at once"]
    print_table("The bundled bank", [*headings, "Amid talk: heard", "Right, of those"], rows)


def pairs_heard(folds: Folds) -> Iterator[bool]:
    """For each two words of one round of takes, whether the second gets through after the first.

    Each word serves as the wake phrase in turn, so that none is picked for doing well.
    """
    for bank, takes in folds:
        for wake, command in permutations(takes, 2):
            if wake.columns["take"] == command.columns["take"]:
                heard = accepted(bank, in_turn(wake.recording, command.recording), wake.word)
                yield [word for word in heard if word != wake.word] == [command.word]


def false_commands(bank: Bank, stream: Measurements) -> int:
    """Those that talk sets off, summed over every choice of wake phrase."""
    return sum(word != wake for wake in bank.words for word in accepted(bank, stream, wake))


def delays(folds: Folds) -> Iterator[float]:
    """From the end of each command that is heard to its result, with a pause on both sides."""
    for bank, takes in folds:
        for take in takes:
            _, end = find_word(take.recording) or (0, take.recording.times[-1])
            results = finals(bank, amid_rest(take.recording))
            yield from [now - end for result, now in results if result.word == take.word][:1]


def print_commands(data: Path) -> None:
    """The wake phrase and the delay, for both sets of whole faces."""
    face, webcam = load_corpus(data / "miracl-face"), load_corpus(data / "webcam")
    splits = {
        "`miracl-face`": [(face, [1, 2, 3], range(6, 11))],
        "`webcam`": [(webcam, {1, 2, 3} - {pose}, [pose]) for pose in (1, 2, 3)],
    }
    rows, stream = [], talk(data)
    for name, own in splits.items():
        folds = [
            (train(select(takes, "take", taught)).bank, select(takes, "take", tested))
            for takes, taught, tested in own
        ]
        pairs, late = [*pairs_heard(folds)], 1000 * np.quantile([*delays(folds)], 0.95)
        heard = f"{np.mean(pairs):.1%} of {len(pairs)}"
        rows.append([name, heard, false_commands(folds[0][0], stream), f"{late:.0f} ms"])
    headings = ["Set", "Phrase and command both heard at once", "False commands in talk"]
    print_table("Wake phrase and delay", [*headings, "Delay, 95th percentile"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.home", description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of corpora")
    print_bundled(parser.parse_args().data)
    print_commands(parser.parse_args().data)
