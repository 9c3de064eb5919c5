"""Fit what every new bank starts with: the fillers of talk, and the default calibrations.

Run it after any change to the lip model, the recipes or the cues. It reads only the `train` rows
of `grid` and `grid-sentences`, and writes into this package.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import safetensors.numpy
from threadpoolctl import threadpool_limits

from lipdrift.confidence.calibration import DEFAULTS_FILE, Calibration
from lipdrift.features.lip_model import LipModel, shape_columns
from lipdrift.measurements import Measurements
from lipdrift.models.paced.evidence import CUES
from lipdrift.models.paper import PaperNetworks
from lipdrift.numeric.arrays import Floats
from lipdrift_builders.episodes import Sentence, draw_episode
from lipdrift_builders.sentences import amid_rest
from lipdrift_training.calibration.confidences import calibrate
from lipdrift_training.calibration.folds import Fold
from lipdrift_training.calibration.trials import Trial, try_streams, try_takes
from lipdrift_training.datasets import load_takes, read_dataset
from lipdrift_training.fitting.banks import fit
from lipdrift_training.fitting.clips import prepare
from lipdrift_training.fitting.paced.background import k_means
from lipdrift_training.fitting.recipe import Recipe
from lipdrift_training.fitting.talk import TALK_FILE
from lipdrift_training.lip_model.augmentation import resting_shapes
from lipdrift_training.lip_model.sentences import read_sentences
from lipdrift_training.takes import Take
from lipdrift_training.training import TrainingOptions, recipe_for

_SENTENCES_EACH = 300  # of a speaker's thousand: enough for seven takes of most pairs of words
_PAPER_SHARE = 4  # the paper's model is slow to fit, so it gets one in so many episodes
_TALK_SENTENCES, _TALK_ITERATIONS = 1_000, 30  # these bound the time that k-means takes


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


def cluster_talk(takes: Sequence[Take], rng: np.random.Generator) -> Floats:
    """(fillers, 3, outputs) typical runs of the lip model's outputs, in the takes' recordings."""
    model, runs = LipModel.bundled(), []
    for index in rng.permutation(len(takes))[:_TALK_SENTENCES]:
        outputs = model.encode(shape_columns(takes[index].recording.values))
        runs.append(np.hstack([outputs[:-2], outputs[1:-1], outputs[2:]]))
    centres = k_means(np.concatenate(runs), rng, _TALK_ITERATIONS)
    return centres.reshape(len(centres), 3, -1).astype(np.float32)


def run_episodes(
    recipe: Recipe, people: Sequence[Sequence[Sentence]], episodes: int, rng: np.random.Generator
) -> list[Trial]:
    """The decisions on single takes and in streams, from episodes of each person in turn."""
    trials: list[Trial] = []
    for number in range(episodes):
        own = people[number % len(people)]
        strangers = [person for person in people if person is not own]
        episode = draw_episode(own, strangers[rng.integers(len(strangers))], rng)
        fold = Fold(prepare(episode.taught), prepare(episode.tested))
        bank, _ = fit(fold.kept, recipe)
        trials += try_takes(bank, fold.held)
        trials += [trial for found in try_streams(bank, fold) for trial, _ in found]
    return trials


def fit_default(trials: Sequence[Trial], cues: Sequence[str]) -> dict[str, float]:
    """The calibration for networks that give only these cues, as the file holds it."""
    narrowed = [
        Trial(evidence._replace(cues={cue: evidence.cues[cue] for cue in cues}), truth)
        for evidence, truth in trials
    ]
    taught = [trial for trial in narrowed if trial.truth is not None]
    impostors = [trial for trial in narrowed if trial.truth is None]
    fitted = calibrate(taught, impostors, Calibration(1.0, 1.0, 0.0))
    return {name: round(value, 2) for name, value in asdict(fitted).items()}


def main() -> None:
    """Fit and write both files."""
    parser = argparse.ArgumentParser("python -m lipdrift_builders.calibration", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds both corpora")
    parser.add_argument("--episodes", type=int, default=216, help="default: %(default)s")
    arguments, rng = parser.parse_args(), np.random.default_rng(0)
    filmed, measured = read_people(arguments.data, rng)
    talk = cluster_talk([said[0] for person in measured for said in person], rng)
    safetensors.numpy.save_file({"talk": talk}, TALK_FILE)
    # Only the filmed speaker has grey levels, so every other episode is his.
    people = [person for other in measured for person in (filmed, other)]
    recipes = (recipe_for("lips", TrainingOptions(model=model)) for model in ("paced", "paper"))
    paced = run_episodes(next(recipes), people, arguments.episodes, rng)
    paper = run_episodes(next(recipes), people, arguments.episodes // _PAPER_SHARE, rng)
    # Banks of format 1 have no mean paths, and so lack the last cue.
    wanted = (paced, CUES), (paced, CUES[:-1]), (paper, PaperNetworks.cues)
    defaults = {" + ".join(cues): fit_default(trials, cues) for trials, cues in wanted}
    DEFAULTS_FILE.write_text(json.dumps(defaults, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
