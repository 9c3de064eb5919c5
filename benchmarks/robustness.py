"""grid-digits on a second day, and through a server: `python -m benchmarks.robustness`.

One bank, from the default `train` on clean `train` clips, hears the `test` clips in each condition.
The first run tracks every changed video, which takes about fifteen minutes of one core.
"""

import argparse
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np

from benchmarks.conditions import CONDITIONS, Condition
from benchmarks.serving.servers import lipdrift_server
from benchmarks.streams import PERIOD, sentences
from benchmarks.tables import print_table
from benchmarks.tasks import DATA, DIGITS, load_task
from lipdrift import Bank, Measurements, save_bank
from lipdrift.client import Client
from lipdrift_training import Take, TrainingOptions, evaluate, read_dataset, train
from lipdrift_training.evaluation.outcomes import try_take

REST_FRAMES = round(1 / PERIOD)


def under(condition: Condition, videos: Sequence[Path], takes: Sequence[Take]) -> list[Take]:
    """The takes, measured again from changed video."""
    return joblib.Parallel(-1)(map(joblib.delayed(condition.apply), videos, takes))


def amid_rest(take: Take, speech_begins: float) -> Take:
    """The word alone and unlabelled, with a second of its clip's opening rest on each side."""
    word = take.recording.between(take.start - 1.5 * PERIOD, take.end + PERIOD / 2)
    rest = take.recording.between(0, speech_begins - 3 * PERIOD)
    rest = rest.values[rest.seen] if rest.seen.any() else word.values[:1]
    rest = np.pad(rest, ((REST_FRAMES, 0), (0, 0)), "reflect")[-REST_FRAMES:]
    values = np.vstack([rest, word.values[word.seen], rest[::-1]])
    recording = Measurements.from_matrix(values, 1 / PERIOD, "lips")
    return replace(take, recording=recording, start=None, end=None)


def served_accuracy(bank: Bank, takes: Sequence[Take]) -> float:
    """The share that `lipdrift serve` gets right."""
    with tempfile.TemporaryDirectory() as folder:
        save_bank(bank, path := Path(folder, "digits.bank"))
        with (
            lipdrift_server("--bank", str(path)) as server,
            Client(f"127.0.0.1:{server.port}") as client,
        ):
            return np.mean([try_take(client.stream, bank.words, take).right for take in takes])


def main() -> None:
    """Print a Markdown table."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.robustness", description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of corpora")
    data = parser.parse_args().data
    ((taught, tested),) = load_task("grid-digits", data)
    rows = read_dataset(data / "grid", ["split=test"])
    videos = [row.source for row in rows if row.word in DIGITS]
    bank = train(taught, TrainingOptions(jobs=-1)).bank
    clean = evaluate(bank, tested).accuracy
    table: list[list[object]] = []

    def show(name: str, accuracy: float) -> None:
        table.append([name, f"{100 * accuracy:.1f}", f"{100 * (clean - accuracy):.1f}"])

    show("clean", clean)
    for condition in CONDITIONS:
        changed = under(condition, videos, tested)
        show(condition.name, evaluate(bank, changed).accuracy)
        if condition.name == "30 fps":
            show("30 fps, through a server", served_accuracy(bank, changed))
    clips = sentences(load_task("grid-words", data)[0].test)
    begins = {said[0].recording: said[0].start for said in clips}
    padded = [amid_rest(take, begins[take.recording]) for take in tested]
    show("cut out, with a second of rest on each side", evaluate(bank, padded).accuracy)
    print_table("Robustness", ["Test clips", "Accuracy", "Points lost"], table)


if __name__ == "__main__":
    main()
