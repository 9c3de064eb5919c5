"""Fit what every new bank starts with: the fillers of talk, and the default calibrations.

Run it after any change to the lip model, the recipes or the cues. It reads only the `train` rows
of `grid` and `grid-sentences`, and writes into this package.
"""

import argparse
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from lipdrift.confidence.calibration import Calibration
from lipdrift.confidence.thresholds import DecisionSettings
from lipdrift.features.lip_model import shape_columns
from lipdrift.measurements import CONTOUR_WIDTH, Kind, Measurements
from lipdrift.models.paced.evidence import CUES
from lipdrift.models.paper import PaperWords
from lipdrift_training.calibration.confidences import calibrate
from lipdrift_training.calibration.episodes import Sentence, draw_episode
from lipdrift_training.calibration.folds import Fold
from lipdrift_training.calibration.trials import Trial, try_streams, try_takes
from lipdrift_training.datasets import load_takes, read_dataset
from lipdrift_training.fitting.banks import fit
from lipdrift_training.fitting.clips import prepare
from lipdrift_training.fitting.defaults import save_calibrations, save_talk
from lipdrift_training.fitting.paced.background import cluster_talk
from lipdrift_training.fitting.recipe import RECIPES
from lipdrift_training.lip_model import amid_rest, read_sentences, resting_shapes
from lipdrift_training.takes import Take

_SENTENCES_EACH = 300  # of a speaker's thousand: enough for seven takes of most pairs of words
_SHARE = DecisionSettings.impostor_share
_PAPER = Calibration(0.5, {"one": round(math.log((1 - _SHARE) / _SHARE), 2)})
"""The paper's model starts from the share of taught words alone, and from a blunt softmax."""


def read_people(
    data: Path, rng: np.random.Generator
) -> tuple[list[Sentence], list[list[Sentence]]]:
    """The sentences of the speaker who is on video, and those of each who is in shape columns."""
    filmed: dict[Measurements, list[Take]] = defaultdict(list)
    for take in load_takes(read_dataset(data / "grid", ["split=train"])):
        if isinstance(take, Take):
            filmed[take.recording].append(take)
    sentences = read_sentences(data / "grid-sentences", ["split=train"])
    shapes, measured = resting_shapes(sentences), defaultdict[str, list[Sentence]](list)
    for sentence in (sentences[i] for i in rng.permutation(len(sentences))):
        if len(measured[sentence.speaker]) < _SENTENCES_EACH:
            measured[sentence.speaker].append(amid_rest(sentence, shapes[sentence.speaker], rng))
    return [*filmed.values()], [*measured.values()]


def fit_calibrations(
    kind: Kind, people: Sequence[Sequence[Sentence]], episodes: int, rng: np.random.Generator
) -> tuple[Calibration, Calibration]:
    """Those for single takes and for hands-free listening, from episodes of each person in turn."""
    single: list[Trial] = []
    hands_free: list[Trial] = []
    for number in range(episodes):
        own = people[number % len(people)]
        strangers = [person for person in people if person is not own]
        # Only a face is left on all day. Other data is mostly tested as it was taught.
        others = strangers[rng.integers(len(strangers))] if RECIPES[kind].pauses else None
        episode = draw_episode(own, others, rng)
        filmed = bool(own[0][0].recording.values[:, CONTOUR_WIDTH:].any())
        taught, tested = (prepare([_as(kind, take, filmed) for take in takes]) for takes in episode)
        fold = Fold(taught, tested)
        bank, _ = fit(fold.kept, RECIPES[kind])
        single += try_takes(bank, fold.held)
        hands_free += [trial for found in try_streams(bank, fold) for trial, _ in found]
    flat = Calibration(1.0, dict.fromkeys(CUES, 0.0))
    first, second = (
        calibrate(
            [trial for trial in trials if trial.truth is not None],
            [trial for trial in trials if trial.truth is None],
            flat,
            _SHARE,
            RECIPES[kind].calibration_precision,
        )
        for trials in (single, hands_free)
    )
    return first, second


def _as(kind: Kind, take: Take, filmed: bool) -> Take:
    """A take of a face as it is, or as a user's own features: many if filmed, else only ten."""
    values = take.recording.values
    if kind != take.recording.kind and not filmed:
        values = shape_columns(values)
    return replace(take, recording=replace(take.recording, kind=kind, values=values))


def main() -> None:
    """Fit and write both files."""
    parser = argparse.ArgumentParser("python -m lipdrift_training.calibration", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds both corpora")
    parser.add_argument("--episodes", type=int, default=216, help="for each calibration")
    arguments, rng = parser.parse_args(), np.random.default_rng(0)
    filmed, measured = read_people(arguments.data, rng)
    save_talk(cluster_talk([said[0] for person in measured for said in person], rng))
    # Only the filmed speaker has grey levels, so every other episode is his.
    people = [person for other in measured for person in (filmed, other)]
    calibrations = {
        RECIPES[kind].calibration: fit_calibrations(kind, people, arguments.episodes, rng)
        for kind in ("lips", "vector")
    }
    paper = replace(_PAPER, weights=dict.fromkeys(PaperWords.cues, 0.0) | dict(_PAPER.weights))
    save_calibrations(calibrations | {"paper": (paper, paper)})


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
