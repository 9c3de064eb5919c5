from dataclasses import replace

import numpy as np
import pytest

from lipdrift.options import StreamOptions
from lipdrift.recognizer import decisions
from lipdrift_training import TrainingOptions, train
from tests.speech import ALIEN, WORD_SECONDS, WORDS, labelled, movement, speak, takes, taught

QUICK = TrainingOptions(quick=True)


def cues(bank, recording):
    (decision,) = decisions(bank, recording, StreamOptions(single=True))
    return decision.evidence.cues


def said(word, kind="vector"):
    return speak(0.6, word, 0.6, kind=kind, seed=99)[0]


def test_a_words_mean_path_follows_the_movement_that_made_its_takes():
    script = [item for word in WORDS * 4 for item in (0.5, word)]
    bank = train(labelled(*script, 0.5), QUICK).bank
    margin = bank.margin / bank.rate / WORD_SECONDS
    paths = np.split(bank.networks.mean_paths.levels, bank.networks.words.units.cumsum()[:-1])
    for word, path in zip(bank.words, paths, strict=True):
        clock = np.linspace(-margin, 1 + margin, len(path)).clip(0, 1)
        true = movement(word, clock) @ bank.front_end.projection.T
        assert np.corrcoef((true - true.mean(axis=0)).ravel(), path.ravel())[0, 1] > 0.85


@pytest.mark.parametrize("kind", ["vector", "lips", "mouth"])
def test_taught_words_keep_nearer_to_their_paths_than_an_untaught_one(kind):
    untaught = cues(taught(kind), said(ALIEN, kind))
    for word in WORDS:
        own = cues(taught(kind), said(word, kind))
        assert own["on_path"] > max(untaught["on_path"], 0)


def test_keeping_still_is_far_from_every_path():
    assert cues(taught(), speak(1.0)[0])["on_path"] < -1


def test_an_offset_of_the_whole_take_does_not_change_the_cue():
    recording, span = said("up"), StreamOptions(single=True, span=(0.6, 1.15))
    moved = replace(recording, values=recording.values + 0.1)
    first, second = (decisions(taught(), own, span)[0].evidence.cues for own in (recording, moved))
    assert second["on_path"] == pytest.approx(first["on_path"], abs=1e-3)


def test_an_added_word_gets_a_path_and_the_others_keep_theirs():
    before = taught().networks.mean_paths.levels
    bank = train(takes(["left"]), QUICK, base=taught()).bank
    np.testing.assert_allclose(bank.networks.mean_paths.levels[: len(before)], before, atol=1e-6)
    assert cues(bank, said("left"))["on_path"] > cues(taught(), said("left"))["on_path"] + 0.5


def test_a_bank_without_paths_gains_words_and_lacks_the_cue():
    base = replace(taught(), networks=replace(taught().networks, mean_paths=None))
    found = cues(train(takes(["left"]), QUICK, base=base).bank, said("left"))
    assert [*found] == ["over_background", "over_reversed"]
