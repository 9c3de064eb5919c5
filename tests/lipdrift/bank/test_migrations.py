"""A bank is read by the settings that it carries, whatever the defaults have become."""

from dataclasses import asdict, replace

import pytest

from lipdrift import load_bank, save_bank
from lipdrift.bank.migrations import migrate
from lipdrift.confidence.calibration import DEFAULT_THRESHOLD
from lipdrift.confidence.pauses import Pauses
from lipdrift.features.lip_model import LipModel
from lipdrift.models.paced.settings import PacedSettings
from tests.speech import finals, hear, speak, taught

RECORDING, _ = speak(0.6, "up", 0.6, kind="lips")


def confidence(bank):
    return finals(hear(bank, RECORDING))[0].confidence


def through_a_file(bank, tmp_path):
    save_bank(bank, tmp_path / "words.bank")
    return load_bank(tmp_path / "words.bank")


def test_migration_gives_an_old_bank_every_setting_so_that_none_falls_to_a_default():
    added = migrate({"hands_free_threshold": 0.5}, 1)
    assert added["paced"].keys() == asdict(PacedSettings()).keys()


@pytest.mark.parametrize(("old", "kept"), [(0.5, None), (0.3, None), (0.05, 0.05)])
def test_an_old_bank_gets_the_default_threshold_and_keeps_one_for_connected_speech(old, kept):
    new = migrate({"threshold": 0.3, "hands_free_threshold": old, "pauses": None}, 2)
    assert (new["threshold"], new["sentence_threshold"]) == (DEFAULT_THRESHOLD, kept)


def test_an_old_banks_usual_pauses_become_the_usual_ones():
    old = {"hands_free_threshold": 0.5, "pauses": {"before": 0.35, "after": 0.25}}
    assert migrate(old, 2)["pauses"] == pytest.approx(Pauses())


@pytest.mark.parametrize("change", [{"temper": 0.3}, {"tail": 5}, {"steps": (0.2, 0.3, 0.3, 0.2)}])
def test_a_bank_is_scored_by_its_own_settings(change, tmp_path):
    networks = taught("lips").networks
    retuned = replace(networks, settings=replace(networks.settings, **change))
    bank = replace(taught("lips"), networks=retuned)
    assert (
        confidence(through_a_file(bank, tmp_path)) == confidence(bank) != confidence(taught("lips"))
    )


def test_a_better_lip_model_changes_no_saved_bank(tmp_path, monkeypatch):
    save_bank(taught("lips"), tmp_path / "words.bank")
    other = replace(LipModel.bundled(), readout=-LipModel.bundled().readout)
    monkeypatch.setattr(LipModel, "bundled", lambda: other)
    assert confidence(load_bank(tmp_path / "words.bank")) == confidence(taught("lips"))
