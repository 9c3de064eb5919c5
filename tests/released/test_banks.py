"""Banks that were saved in each released format still open whole, and score as they did.

Each was taught from generated speech. `take.npy` is a generated take of "up" at 25 fps, and
`expected.json` holds what the release that wrote the banks made of it. `results.json` holds the
same for the banks of video, and the generated "light", "up" and "down" in the two `.take` files.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from lipdrift import Measurements, Recognizer, load_bank, read_measurements, save_bank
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
    scorer = bank.networks.take_scorer(bank.rate, "loose")
    scorer.push(features)
    scores = scorer.evidence().scores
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


RESULTS = json.loads((FOLDER / "results.json").read_text())
each_bank = pytest.mark.parametrize("name", RESULTS)


def assert_as_released(events, expected):
    assert len(finals(events)) == len(expected) > 0
    for result, was in zip(finals(events), expected, strict=True):
        confidences = {other.word: other.confidence for other in result.alternatives}
        assert result.word == was["word"]
        assert (result.start, result.end) == pytest.approx((was["start"], was["end"]), abs=1e-3)
        assert confidences == pytest.approx(was["confidences"], abs=1e-3)


@each_bank
def test_a_bank_of_video_gives_the_results_that_it_gave(name):
    bank, was = load_bank(FOLDER / f"{name}.bank"), RESULTS[name]
    take = read_measurements(FOLDER / was["take"])
    assert bank.fingerprint == was["fingerprint"]
    assert_as_released(hear(bank, take.between(0, 1.6), single=True), was["single"])
    assert_as_released(hear(bank, take, single=True, span=(1.9, 2.4)), was["span"])
    assert_as_released(hear(bank, take), was["hands_free"])


@each_bank
def test_a_stream_goes_on_from_a_released_checkpoint(name):
    bank, was = load_bank(FOLDER / f"{name}.bank"), RESULTS[name]
    frames = read_measurements(FOLDER / was["take"]).between(was["resend_from"], np.inf)
    resumed = Recognizer(bank, checkpoint=bytes.fromhex(was["checkpoint"]))
    assert_as_released(list(resumed.run(frames)), was["resumed"])
