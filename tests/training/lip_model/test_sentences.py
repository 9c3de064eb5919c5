import numpy as np

from lipdrift_builders.sentences import amid_rest
from lipdrift_training.lip_model.augmentation import resting_shapes
from lipdrift_training.lip_model.sentences import cut_sentences
from tests.speech import labelled


def test_a_pause_ends_a_sentence_and_its_words_come_back_amid_rest():
    first, second = cut_sentences(labelled(0.5, "one", "two", 1.0, "six", 0.5, kind="lips", fps=15))
    assert (first.words, second.words) == (("one", "two"), ("six",))
    shapes = resting_shapes([first, second])[""]
    (again,) = cut_sentences(amid_rest(first, shapes, np.random.default_rng(0)))
    assert (again.words, again.bounds) == (first.words, first.bounds)
    np.testing.assert_allclose(again.columns, first.columns, atol=1e-5)
