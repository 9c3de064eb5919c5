import pytest

from tests.app.shell import refusal, run, saved
from tests.speech import WORDS, taught


@pytest.mark.parametrize(
    ("kind", "model", "front_end"),
    [
        ("vector", "paced", "6 standardised columns; mean kept; with deltas, 12 features"),
        ("lips", "paper", "31 principal components; a running mean over"),
    ],
)
def test_a_bank_is_described_with_what_its_front_end_does(kind, model, front_end, tmp_path):
    text = run("inspect", saved(taught(kind, model), tmp_path)).stdout
    assert f"{model}, 4 words" in text
    assert front_end in text
    assert tuple(line.split()[0] for line in text.splitlines()[-4:]) == WORDS


def test_json_describes_the_bundled_bank_when_none_is_named():
    (facts,) = run("inspect", "--json").json()
    assert (facts["kind"], facts["width"], len(facts["words"])) == ("lips", 440, 10)


def test_a_damaged_bank_is_one_line(tmp_path):
    (tmp_path / "words.bank").write_bytes(b"\xff" * 100)
    assert "words.bank is damaged" in refusal("inspect", tmp_path / "words.bank")
