"""Rebuild the bundled bank of digits from the `train` rows of GRID's 19 training speakers.

One of them is on video. The others are shape columns, and the rest of their measurements is
generated so as to say nothing of the word. The bank thus learns to lean little on grey levels.
"""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from lipdrift.bank import Bank
from lipdrift.bank.file import BUNDLED_BANK, save_bank
from lipdrift.errors import LipdriftError
from lipdrift.features.lip_model import RATE, shape_columns
from lipdrift.measurements import CONTOUR_WIDTH, DEFAULT_FPS
from lipdrift.models.paced.networks import PacedNetworks
from lipdrift.numeric.checks import at_least
from lipdrift_builders.sentences import amid_rest, at_pace, one_word
from lipdrift_training.calibration.confidences import calibrated
from lipdrift_training.calibration.folds import Fold
from lipdrift_training.calibration.trials import Trials, try_bank, try_takes
from lipdrift_training.datasets import load_takes, read_dataset
from lipdrift_training.fitting.banks import fit, tuned_for_search
from lipdrift_training.fitting.clips import prepare
from lipdrift_training.fitting.examples import cut
from lipdrift_training.fitting.recipe import RECIPES, Recipe
from lipdrift_training.lip_model.augmentation import on_other_faces, resting_shapes
from lipdrift_training.lip_model.sentences import SpokenSentence, read_sentences
from lipdrift_training.takes import Take
from lipdrift_training.training import with_figures

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
SENTENCES = 2200
# These four were chosen on held-out training speakers.
_ALONE = 0.3  # the share of digits that are cut from their sentences, as a newcomer says them
_PACES_ALONE, _PACES = (0.6, 1.1), (0.7, 1.45)
_GAIN = 0.15  # the standard deviation of the log of a movement's size on another face
_CONTRASTS = 0.3, 1.2  # how strongly another face's grey levels follow its shape
_PACES_FILMED = 0.9, 1.0, 0.8, 1.06, 1.13  # the search is tuned on the first two
_HELD_SPEAKERS, _HELD_CLIPS = 6, 5  # one in so many is held out for the calibration
_THRESHOLD = 0.6
"""Its confidences suppose talk, in which few words are digits, so they run low. At this threshold,
no set of the panel's development rows has a digit in over a tenth of its phrases."""

RECIPE = replace(
    RECIPES["lips"],
    lead_in=0.0,  # many faces have no usual one from which to start the running mean
    retention=0.9,
    lip_ridge=0.5,
    added_noise=(0.3, 0.05),
    iterations=4,
    tuning_steps=30,
    search_steps=0,
    pauses=False,
)
"""Thousands of takes bear more fitting, and more trust in the lip model, than one person's few."""


def varied_digits(
    sentences: Sequence[SpokenSentence], count: int, rng: np.random.Generator
) -> list[Take]:
    """The digits of `count` sentences, each at another pace, on another face and amid rest."""
    shapes, takes = resting_shapes(sentences), []
    for index in rng.permutation(len(sentences))[:count]:
        sentence, paces = sentences[index], _PACES
        places = [place for place, word in enumerate(sentence.words) if word in DIGITS]
        if places and rng.random() < _ALONE:
            sentence, paces = one_word(sentence, places[0]), _PACES_ALONE
        if len(sentence.columns):
            sentence = at_pace(sentence, np.exp(rng.uniform(*np.log(paces))))
            columns = on_other_faces(sentence.columns[None], rng, _GAIN)[0]
            said = amid_rest(replace(sentence, columns=columns), shapes[sentence.speaker], rng)
            takes += [take for take in said if take.word in DIGITS]
    return takes


def filled_in(
    takes: Sequence[Take], filmed: Sequence[Take], rng: np.random.Generator
) -> list[Take]:
    """The takes with their own shape columns, and all else as it might be on the filmed face.

    That is what the columns predict there, plus what they left unexplained at some other time.
    """
    recordings = dict.fromkeys(take.recording for take in filmed)
    frames = np.concatenate([recording.values[recording.seen] for recording in recordings])
    mean = frames.mean(axis=0, dtype=np.float64).astype(np.float32)
    shapes = shape_columns(frames - mean)
    slopes = np.linalg.lstsq(shapes, frames - mean)[0]
    unexplained, filled = frames - shapes @ slopes, []
    for take in takes:
        values = shape_columns(take.recording.values - mean) @ slopes
        values[:, CONTOUR_WIDTH:] *= rng.uniform(*_CONTRASTS)
        rows = rng.integers(len(frames)) + np.arange(len(values))
        values += unexplained.take(rows, axis=0, mode="wrap")
        filled.append(replace(take, recording=replace(take.recording, values=values)))
    return filled


def _at_pace(take: Take, pace: float) -> Take:
    recording = replace(take.recording, times=take.recording.times / pace)
    start, end = (None if time is None else time / pace for time in (take.start, take.end))
    return replace(take, recording=recording, start=start, end=end)


def _repeated(take: Take) -> Take:
    """The take from a camera that makes 30 frames a second by repeating some."""
    own = take.recording
    times = np.arange(own.times[0], own.times[-1], 1 / DEFAULT_FPS)
    rows = own.times.searchsorted(times + 0.5 / RATE, "right") - 1
    return replace(
        take, recording=replace(own, times=times, values=own.values[rows], seen=own.seen[rows])
    )


def fit_digits(filmed: Sequence[Take], others: Sequence[Take]) -> Bank:
    """A bank of everybody's digits. Only real video has real rest, so the search learns from it."""
    versions = [prepare([*map(_repeated, filmed)])]
    versions += [prepare([_at_pace(take, pace) for take in filmed]) for pace in _PACES_FILMED]
    bank, _ = fit([*chain(*versions), *prepare(others)], RECIPE)
    assert isinstance(bank.networks, PacedNetworks)
    examples = cut([*chain(*versions[:3])], bank.front_end, RECIPE)
    networks = tuned_for_search(bank.networks, bank.words, examples, Recipe.search_steps)
    # The lip model has seen these speakers, so they keep nearer to a mean path than strangers do.
    return replace(bank, networks=replace(networks, mean_paths=None))


def try_held_out(words: Sequence[Take], others: Sequence[Take]) -> Trials:
    """Trials of some speakers and some filmed clips, whose other `words` are the impostors."""
    speakers = sorted({take.columns["speaker"] for take in others})[::_HELD_SPEAKERS]
    clips = set([*dict.fromkeys(take.recording for take in words)][::_HELD_CLIPS])
    kept = [take for take in words if take.word in DIGITS and take.recording not in clips]
    bank = fit_digits(kept, [take for take in others if take.columns["speaker"] not in speakers])
    filmed = prepare([take for take in words if take.recording in clips])
    strangers = prepare([take for take in others if take.columns["speaker"] in speakers])
    untaught = try_takes(bank, [clip for clip in filmed if clip.word not in DIGITS])
    tried = (try_bank(bank, Fold([], held), hands_free=True) for held in (filmed, strangers))
    return Trials.pooled([*tried, Trials(single_impostors=untaught)])


def main(argv: Sequence[str] | None = None) -> None:
    """Train the bank and write it."""
    parser = argparse.ArgumentParser("python -m lipdrift_builders.bank", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds grid and grid-sentences")
    parser.add_argument("--sentences", type=int, default=SENTENCES, help="default: %(default)s")
    parser.add_argument("--credit", default="", help="the data's authors and terms, to store")
    parser.add_argument("-o", "--output", type=Path, default=BUNDLED_BANK)
    arguments, rng = parser.parse_args(argv), np.random.default_rng(0)
    at_least(1, sentences=arguments.sentences)
    loaded = load_takes(read_dataset(arguments.data / "grid", ["split=train"]))
    words = [take for take in loaded if isinstance(take, Take)]
    filmed = [take for take in words if take.word in DIGITS]
    sentences = read_sentences(arguments.data / "grid-sentences", ["split=train"])
    others = filled_in(varied_digits(sentences, arguments.sentences, rng), filmed, rng)
    with threadpool_limits(1):
        trials = try_held_out(words, others)
        bank = replace(calibrated(fit_digits(filmed, others), trials), threshold=_THRESHOLD)
    bank = replace(with_figures(bank, trials, "people"), credit=arguments.credit)
    save_bank(bank, arguments.output)
    print(f"Wrote {arguments.output}")


if __name__ == "__main__":
    try:
        main()
    except LipdriftError as error:
        sys.exit(f"error: {error}")
