"""What `make calibration` does, on a little generated speech."""

import numpy as np

from lipdrift.features.lip_model import LipModel
from lipdrift.models.paced.evidence import CUES
from lipdrift.words import BACKGROUND
from lipdrift_training.calibration.__main__ import fit_calibrations
from lipdrift_training.calibration.episodes import draw_episode
from lipdrift_training.fitting.defaults import default_calibrations, talk
from lipdrift_training.fitting.paced.background import cluster_talk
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


def test_fitted_calibrations_trust_a_word_that_leads_the_fillers():
    for calibration in fit_calibrations("lips", PEOPLE, 3, np.random.default_rng(0)):
        assert calibration.weights["over_fillers"] + calibration.weights["searched"] > 0.3


def test_the_bundled_files_fit_the_present_cues_and_lip_model():
    fresh = cluster_talk([sentence[0] for sentence in PEOPLE[0]], np.random.default_rng(0))
    assert talk().shape == fresh.shape == (len(fresh), 3, LipModel.bundled().outputs)
    for name in ("face", "other"):
        assert all(tuple(own.weights) == CUES for own in default_calibrations(name))
