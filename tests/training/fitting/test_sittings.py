from dataclasses import replace

import numpy as np
import pytest

from lipdrift_training import TrainingOptions, train
from lipdrift_training.fitting.clips import prepare
from lipdrift_training.fitting.sittings import extra_takes
from tests.speech import WIDTH, WORDS, movement, takes

LOOK = np.random.default_rng(0).standard_normal((WIDTH, WIDTH))


def sitting(name, words, count):
    return [replace(take, columns={"sitting": name}) for take in takes(words, count)]


def features(word, look):
    components = movement(word, np.linspace(0, 1, 15)) @ look
    return np.hstack([components, np.diff(components, axis=0, prepend=components[:1])])


def extras(*given):
    clips = prepare([take for some in given for take in some])
    looks = [np.eye(WIDTH) if clip.sitting == "9" else LOOK for clip in clips]
    return extra_takes(
        clips, [features(c.word, look) for c, look in zip(clips, looks, strict=True)]
    )


def test_a_word_that_a_sitting_lacks_gets_a_take_in_that_sittings_look():
    ((word, take),) = extras(sitting("9", WORDS, 3), sitting("10", WORDS[:3], 1))
    assert word == WORDS[3]
    old, new = (np.linalg.norm(take - features(word, look)) for look in (np.eye(WIDTH), LOOK))
    assert new < old / 2


def test_each_take_of_a_refresh_counts_twice():
    assert sorted(w for w, _ in extras(sitting("9", WORDS, 3), sitting("10", WORDS, 1))) == [*WORDS]


@pytest.mark.parametrize(
    "second", [[], sitting("10", WORDS[:1], 1), sitting("10", WORDS, 3), sitting("10", "ab", 3)]
)
def test_other_sittings_need_no_evening_out(second):
    assert extras(sitting("9", WORDS, 3), second) == []


def test_a_bank_counts_only_the_real_takes():
    given = sitting("1", WORDS, 2) + sitting("2", WORDS[:2], 1)
    bank = train(given, TrainingOptions(quick=True)).bank
    assert bank.networks.words.takes.tolist() == [3, 3, 2, 2]
