"""Banks that were saved in each released format still open whole, and score as they did.

Each was taught from generated speech. `take.npy` is a generated take of "up" at 25 fps, and
`expected.json` holds what the release that wrote the banks made of it.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from lipdrift import Measurements, load_bank, save_bank
from lipdrift.models.judging import weigh
from lipdrift_training import train
from tests.speech import FPS, accepted, finals, hear, takes

FOLDER = Path(__file__).with_name("generated-banks-1")
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
TAKE = Measurements.from_matrix(np.load(FOLDER / "take.npy"), FPS)
each_model = pytest.mark.parametrize("model", ["paced", "paper"])


@each_model
def test_scores_and_confidences_are_as_they_were(model):
    bank = load_bank(FOLDER / f"{model}.bank")
    front_end = bank.front_end
    features = front_end.features(front_end.start(), front_end.ticks(TAKE.times, TAKE.values))
    scores = weigh(bank.networks, bank.rate, features, loose=True).scores
    (result,) = finals(hear(bank, TAKE, single=True))
    assert (bank.model, list(bank.words)) == (model, EXPECTED["words"])
    assert scores == pytest.approx(EXPECTED[model]["scores"], abs=0.02)
    assert result.confidence == pytest.approx(EXPECTED[model]["confidence"], abs=1e-3)


@each_model
def test_saving_one_again_loses_nothing(model, tmp_path):
    bank = load_bank(FOLDER / f"{model}.bank")
    save_bank(bank, tmp_path / "again.bank")
    assert load_bank(tmp_path / "again.bank").fingerprint == bank.fingerprint


def test_the_paced_one_still_gains_a_word_and_listens_hands_free():
    grown = train(takes(["left"], 1), base=load_bank(FOLDER / "paced.bank")).bank
    assert grown.words[-1] == "left"
    assert accepted(hear(grown, TAKE)) == ["up"]
