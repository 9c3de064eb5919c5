"""The speaking detector's share of frames right on GRID: `python -m benchmarks.speaking`.

A frame is speech from the start of a sentence's first word to the end of its last. Each clip is
entered five times, at a random frame of its first third. The rivals are fitted on the `train`
split: the logistic regression on the detector's own inputs and generated variations, and the
others on the cropped clips.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.tables import print_table
from benchmarks.tasks import DATA
from lipdrift.measurements import Measurements
from lipdrift.numeric.arrays import Bools, Floats
from lipdrift.speaking import SpeakingDetector, find_takes
from lipdrift.speaking.motion import INPUTS, TICK
from lipdrift_training.speaking import Clip, read_clips
from lipdrift_training.speaking.fit_detector import training_set

SPLITS = "test", "unseen"
CROPS = 5

Sentences = list[tuple[Measurements, Floats]]
Labeller = Callable[[Measurements], Bools]


def detector(recording: Measurements) -> Bools:
    """The bundled detector's answers, frame by frame."""
    stream = SpeakingDetector()
    return np.array([v is not None and stream.push(time, v) for time, v in recording])


def latest_inputs(recording: Measurements) -> Floats:
    """(frames, INPUTS) the detector's inputs at the last tick up to each frame."""
    clip = Clip.of(recording, np.empty((0, 2)))
    inputs = np.vstack([np.zeros(INPUTS), clip.examples()[0]])
    ticks = np.floor((recording.times - clip.times[0]) / TICK + 0.01).astype(int)
    return inputs[ticks.clip(0, len(inputs) - 1)]


def rivals(train: Sentences, rng: np.random.Generator) -> dict[str, Labeller]:
    """Simpler detectors, and a control that cannot see the lips."""
    clips = [Clip.of(*sentence) for sentence in train]
    regression = LogisticRegression(max_iter=1000).fit(*training_set(clips, rng)[:2])
    examples = [clip.cropped(rng).examples() for clip in clips]
    inputs, labels = (np.concatenate(part) for part in zip(*examples, strict=True))
    _, column, level = max(
        (np.mean((values > level) == labels), column, level)
        for column, values in enumerate(inputs.T)
        for level in np.quantile(values, np.linspace(0, 1, 100))
    )
    age = np.concatenate([np.arange(1, len(rows) + 1) for rows, _ in examples])
    usual = np.bincount(age, labels) > np.bincount(age) / 2
    return {
        "logistic regression": lambda recording: regression.predict(latest_inputs(recording)),
        "threshold on the best input": lambda r: latest_inputs(r)[:, column] > level,
        "time since the start (control)": lambda r: usual.take(np.arange(len(r)), mode="clip"),
    }


def accuracy(labeller: Labeller, sentences: Sentences, stride: int = 1) -> float:
    """The share of frames right. Every labeller gets the same crops."""
    rng, right = np.random.default_rng(0), []
    for recording, words in sentences:
        for first in rng.integers(len(recording) // 3 + 1, size=CROPS):
            rows = slice(first, None, stride)
            part = Measurements(
                "lips", recording.times[rows], recording.values[rows], recording.seen[rows]
            )
            right.append(labeller(part) == Clip.of(part, words).speaking(part.times))
    return float(np.concatenate(right).mean())


def found_whole(sentences: Sentences) -> float:
    """The share of clips in which one take covers at least 80% of the sentence."""
    covered = [
        any(
            min(end, words.max()) - max(start, words.min()) >= 0.8 * np.ptp(words)
            for start, end in find_takes(recording)
        )
        for recording, words in sentences
    ]
    return float(np.mean(covered))


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=DATA)
    grid = parser.parse_args().data / "grid"
    splits = [read_clips(grid, split) for split in SPLITS]
    table = {"recurrent detector": [accuracy(detector, sentences) for sentences in splits]}
    table["the same at half the frame rate"] = [
        accuracy(detector, split, stride=2) for split in splits
    ]
    for name, rival in rivals(read_clips(grid, "train"), np.random.default_rng(0)).items():
        table[name] = [accuracy(rival, sentences) for sentences in splits]
    table["sentences that `find_takes` finds whole"] = [
        found_whole(sentences) for sentences in splits
    ]
    cells = {name: [f"{share:.1%}" for share in shares] for name, shares in table.items()}
    rows = ([name[0].upper() + name[1:], *figures] for name, figures in cells.items())
    print_table("The speaking detector", ["Frames right", *(f"`{s}`" for s in SPLITS)], rows)


if __name__ == "__main__":
    main()
