"""What a wake phrase keeps out, and what it lets through: `python -m benchmarks.wake`.

The banks are those of `benchmarks.home`, at their default thresholds and window. Each of a bank's
words serves as the wake phrase in turn, so that none is picked for doing well.

Talk is all of GRID's clips as one stream, so a false waking in one clip opens the next. A pair is a
take of the wake phrase and a take of another word, neither of them taught. The lips move evenly
from the end of one to the start of the other, and are held still before and after.
"""

import argparse
from collections.abc import Iterator, Sequence
from itertools import permutations
from pathlib import Path

import numpy as np

from benchmarks.home import PAUSE, amid_rest, miracl_bank, miracl_fold, pose_banks, webcam_bank
from benchmarks.streams import join, sentences
from benchmarks.tables import against, print_table
from benchmarks.tasks import DATA, load_corpus
from lipdrift import Bank, Measurements, Recognizer, Result, StreamOptions
from lipdrift_training import Take

TARGET = 0.85


def words_heard(bank: Bank, recording: Measurements, wake: str = "") -> list[str]:
    """The accepted words of one stream, the wake phrase among them."""
    events = Recognizer(bank, StreamOptions(wake=wake)).run(recording)
    return [event.word for event in events if isinstance(event, Result) and event.word]


def in_turn(first: Measurements, second: Measurements) -> Measurements:
    """Two takes as one recording, with a pause between and around them."""
    period = float(np.median(np.diff(first.times)))
    shares = np.linspace(0, 1, round(PAUSE / period) + 1)[1:-1]
    between = first.values[-1] + shares[:, None] * (second.values[0] - first.values[-1])
    later = first.times[-1] + PAUSE + second.times - second.times[0]
    times = np.r_[first.times, first.times[-1] + PAUSE * shares, later]
    values = np.vstack([first.values, between, second.values], dtype=np.float32)
    seen = np.r_[first.seen, np.full(len(shares), first.seen[-1] & second.seen[0]), second.seen]
    return amid_rest(Measurements(first.kind, times, values, seen))


def pairs_heard(bank: Bank, takes: Sequence[Take]) -> Iterator[bool]:
    """For each two words of one round of takes, whether the command and no other got through."""
    for wake, command in permutations(takes, 2):
        if wake.columns["take"] == command.columns["take"]:
            heard = words_heard(bank, in_turn(wake.recording, command.recording), wake.word)
            yield [word for word in heard if word != wake.word] == [command.word]


def main(data: Path) -> None:
    """Print the table."""
    talk = join([said[0] for said in sentences(load_corpus(data / "grid"))])[0].recording
    tasks = (
        (webcam_bank(data), pose_banks(data)),
        (miracl_bank(data), [(miracl_bank(data), miracl_fold(data).test)]),
    )
    columns = []
    for bank, folds in tasks:
        runs = {wake: words_heard(bank, talk, wake) for wake in bank.words}
        wakings = sum(heard.count(wake) for wake, heard in runs.items())
        false = sum(map(len, runs.values())) - wakings
        pairs = [heard for fold in folds for heard in pairs_heard(*fold)]
        columns.append(
            [
                len(words_heard(bank, talk)),
                wakings,
                against(str(false), false == 0),
                against(f"{np.mean(pairs):.1%} of {len(pairs)}", np.mean(pairs) >= TARGET),
            ]
        )
    measures = (
        f"False commands in {np.ptp(talk.times) / 60:.0f} minutes of talk, with no wake phrase",
        "False wakings, summed over every choice of phrase",
        "False commands, summed likewise",
        "Wake-and-command pairs heard",
    )
    rows = zip(measures, ("", "", "0", f"{TARGET:.0%}"), *columns, strict=True)
    print_table("Wake phrase", ["Measure", "Target", "`webcam`", "`miracl-face`"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.wake", description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of corpora")
    main(parser.parse_args().data)
