"""What `make calibration` does, on a little generated speech."""

import numpy as np

from lipdrift.features.lip_model import LipModel
from lipdrift.language.words import BACKGROUND
from lipdrift.models.paced.evidence import CUES
from lipdrift_builders.calibration import cluster_talk, fit_default, run_episodes
from lipdrift_builders.episodes import draw_episode
from lipdrift_training.fitting.recipe import RECIPES
from lipdrift_training.fitting.talk import talk
from tests.speech import labelled

PAIRS = [(f"verb{number}", f"noun{number}") for number in range(12)]
PEOPLE = [
    [labelled(0.5, *pair, 0.3, kind="lips", seed=(person, n)) for n, pair in enumerate(PAIRS * 7)]
    for person in range(2)
]


def test_an_episode_tests_its_commands_beside_untaught_words_and_talk():
    taught, tested = draw_episode(*PEOPLE, np.random.default_rng(0))
    commands, said = ({take.word for take in takes} for takes in (taught, tested))
    assert commands < said
    assert BACKGROUND in said - commands
    assert len(said - commands) > 1


def test_a_fitted_default_trusts_a_word_that_fits_well():
    trials = run_episodes(RECIPES["lips"], PEOPLE, 2, np.random.default_rng(0))
    assert {trial.truth is None for trial in trials} == {True, False}
    assert fit_default(trials, CUES)["slope"] > 0.3


def test_the_bundled_fillers_fit_the_present_lip_model():
    fresh = cluster_talk([sentence[0] for sentence in PEOPLE[0]], np.random.default_rng(0))
    assert talk().shape == fresh.shape == (len(fresh), 3, LipModel.bundled().outputs)
