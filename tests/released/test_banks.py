"""Banks and networks that were saved in each released format still open whole.

Each bank was taught from generated speech. `take.npy` is a generated take of "up" at 25 fps, and
`expected.json` holds what the release that wrote the banks made of it. Each `results.json` holds
the same for banks of video, and the generated "light", "up" and "down" in the two `.take` files.

A later release may judge differently whether to accept a word. It must keep each bank's words and
networks, and so the scores and the best word.
"""

import json
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from lipdrift import Measurements, diffusion, load_bank, read_measurements, save_bank
from lipdrift_training import train
from tests.speech import FPS, finals, hear, takes

FIRST, SECOND = (Path(__file__).with_name(f"generated-banks-{number}") for number in (1, 2))
EXPECTED = json.loads((FIRST / "expected.json").read_text())
TAKE = Measurements.from_matrix(np.load(FIRST / "take.npy"), FPS)
RESULTS = {
    folder / f"{name}.bank": results
    for folder in (FIRST, SECOND)
    for name, results in json.loads((folder / "results.json").read_text()).items()
}


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda p: f"{p.stem}-{p.parent.name[-1]}")


def scores(bank, take):
    front_end = bank.front_end
    ticks = front_end.ticks(take.times, front_end.layout.describe(take.values))
    scorer = bank.networks.take_scorer(bank.rate, "loose")
    scorer.push(front_end.features(front_end.start(), ticks))
    return scorer.evidence().scores


def best_words(events):
    return [result.alternatives[0].word for result in finals(events)]


@each([*sorted(FIRST.glob("*.bank")), *sorted(SECOND.glob("*.bank"))])
def test_saving_a_bank_again_keeps_every_array(path, tmp_path):
    bank, again = load_bank(path), tmp_path / "again.bank"
    save_bank(bank, again)
    assert load_bank(again).fingerprint == bank.fingerprint
    arrays = safetensors.numpy.load_file(again)
    for name, array in safetensors.numpy.load_file(path).items():
        np.testing.assert_array_equal(arrays[name], array, name)


@pytest.mark.parametrize("model", ["paced", "paper"])
def test_a_bank_of_format_1_scores_as_it_did(model):
    bank = load_bank(FIRST / f"{model}.bank")
    assert (bank.model, list(bank.words)) == (model, EXPECTED["words"])
    assert scores(bank, TAKE) == pytest.approx(EXPECTED[model]["scores"], abs=0.02)


@pytest.mark.parametrize("kind", ["lips", "mouth"])
def test_a_bank_of_format_2_scores_as_it_did(kind):
    bank, was = load_bank(SECOND / f"{kind}.bank"), RESULTS[SECOND / f"{kind}.bank"]
    assert (bank.kind, list(bank.words)) == (kind, was["words"])
    assert bool(bank.front_end.lip_model) == (kind == "lips")
    take = read_measurements(FIRST / was["take"]).between(0, 1.6)
    assert scores(bank, take) == pytest.approx(was["scores"], abs=0.02)


@each(RESULTS)
def test_a_bank_of_video_finds_the_words_that_it_found(path):
    bank, was = load_bank(path), RESULTS[path]
    take = read_measurements(FIRST / was["take"])
    streams = {
        "single": hear(bank, take.between(0, 1.6), single=True),
        "span": hear(bank, take, single=True, span=(1.9, 2.4)),
        "hands_free": hear(bank, take),
    }
    for mode, events in streams.items():
        chances = [result["confidences"] for result in was[mode]]
        assert best_words(events) == [max(own, key=own.get) for own in chances] != []
        for result, old in zip(finals(events), was[mode], strict=True):
            assert (result.start, result.end) == pytest.approx((old["start"], old["end"]), abs=0.1)


@each([FIRST / "paced.bank", SECOND / "lips.bank", SECOND / "mouth.bank"])
def test_a_paced_bank_still_gains_a_word(path):
    bank = load_bank(path)
    grown = train(takes(["left"], 1, kind=bank.kind), base=bank).bank
    for take in takes(["left", "up"], 1, kind=bank.kind, seed=9):
        assert best_words(hear(grown, take.recording, single=True)) == [take.word]


def test_a_saved_diffusion_network_opens():
    network = diffusion.load(SECOND / "network.safetensors")
    assert (network.observable, network.hidden) == (1, 1)
    assert network.weights.tolist() == [[0.5, -1.0], [2.0, 0.25]]
    assert network.bias.tolist() == [0.1, -0.2]
