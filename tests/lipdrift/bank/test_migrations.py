"""A bank is read by the settings that it carries, whatever the defaults have become."""

from dataclasses import asdict, replace

import pytest

from lipdrift import LipdriftError, load_bank, save_bank
from lipdrift.bank.migrations import migrate
from lipdrift.confidence.calibration import Calibration
from lipdrift.confidence.thresholds import DecisionSettings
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
    added = migrate({}, 1)
    assert added["paced"].keys() == asdict(PacedSettings()).keys()
    assert added["decisions"].keys() == asdict(DecisionSettings()).keys()


@pytest.mark.parametrize("change", [{"temper": 0.3}, {"tail": 5}, {"steps": (0.2, 0.3, 0.3, 0.2)}])
def test_a_bank_is_scored_by_its_own_settings(change, tmp_path):
    networks = taught("lips").networks
    retuned = replace(networks, settings=replace(networks.settings, **change))
    bank = replace(taught("lips"), networks=retuned)
    assert (
        confidence(through_a_file(bank, tmp_path)) == confidence(bank) != confidence(taught("lips"))
    )


def test_cues_are_matched_by_name_and_an_unknown_one_is_refused(tmp_path):
    def with_weights(weights):
        calibration = Calibration(taught("lips").hands_free.sharpness, weights)
        return replace(taught("lips"), single=calibration, hands_free=calibration)

    backward = with_weights(dict(reversed(taught("lips").hands_free.weights.items())))
    assert confidence(through_a_file(backward, tmp_path)) == pytest.approx(
        confidence(taught("lips"))
    )
    with pytest.raises(LipdriftError, match="unknown cue 'blinks'"):
        with_weights({"blinks": 1.0})


def test_a_better_lip_model_changes_no_saved_bank(tmp_path, monkeypatch):
    save_bank(taught("lips"), tmp_path / "words.bank")
    other = replace(LipModel.bundled(), readout=-LipModel.bundled().readout)
    monkeypatch.setattr(LipModel, "bundled", lambda: other)
    assert confidence(load_bank(tmp_path / "words.bank")) == confidence(taught("lips"))
