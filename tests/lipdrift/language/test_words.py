import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lipdrift.errors import LipdriftError
from lipdrift.language.words import (
    BACKGROUND,
    Vocabulary,
    escape_cell,
    merge_spellings,
    new_word,
    unescape_cell,
    word_key,
)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("stop", " Stop."),
        ("stop", "\u201cSTOP!\u201d"),
        ("stop", "st\u200bop\ufeff"),
        ("stop", "- Stop\u2026"),
        ("what's up", "What\u2019s\u00a0up?"),
        ("o'g'il", "o\u02bbg\u02bbil\u2800"),
        ("water please", "Water, please !"),
        ("caf\u00e9", "CAFE\u0301"),
        ("t-shirt", "T\u2011shirt"),
        ("\u05d0\u05d5\u05e8", "\u202b\u05d0\u05d5\u05e8\u202c"),
        ("iyi", "\u0130yi"),
        ("\u2764", "\u2764\ufe0f"),
    ],
)
def test_spellings_that_lips_cannot_tell_apart_are_one_word(one, other):
    assert Vocabulary(["go", one]).find(other) == one
    assert Vocabulary(["go", other]).find(one) == other


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("C", "C#"),
        ("5", "-5"),
        ("5", ".5"),
        ("15", "1.5"),
        ("well", "we'll"),
        ("ano", "a\u00f1o"),
        ("?", "!"),
        ("background", BACKGROUND),
    ],
)
def test_signs_that_are_spoken_make_another_word(one, other):
    assert word_key(one) != word_key(other)


def test_a_new_word_loses_invisible_marks_but_keeps_those_that_shape_it():
    assert new_word("\u202bLight\u200b on\u202c") == "Light on"
    assert new_word("\u200b \u200d\u3164") == ""
    assert (
        new_word("\u0645\u06cc\u200c\u0631\u0648\u0645") == "\u0645\u06cc\u200c\u0631\u0648\u0645"
    )


def test_saved_twins_stay_apart_and_a_third_spelling_must_choose():
    words = Vocabulary(["stop", "Stop", "\u200b"])
    assert [words.index(word) for word in words.words] == [0, 1, 2]
    with pytest.raises(LipdriftError, match="any of 'stop', 'Stop'"):
        words.find("STOP")


def test_an_unknown_word_is_told_the_nearest_spelling():
    words = Vocabulary(["Water, please", "help"])
    with pytest.raises(LipdriftError, match=r"^--wake: .*'watr pleas' .*mean 'Water, please'"):
        words.require("watr pleas", "--wake")
    assert words.lacks("zebra") == "the bank has no word 'zebra'"


def test_labels_take_the_taught_spelling_or_else_the_most_frequent():
    words, (warning,) = merge_spellings(["Stop.", "stop", "stop", "GO", "_Background"], ["Go"])
    assert words == {"Stop.": "stop", "stop": "stop", "GO": "Go", "_Background": BACKGROUND}
    assert "'Stop.' as 'stop'" in warning
    twins = {"stop": "stop", "Stop": "Stop"}
    assert merge_spellings(twins, twins) == (twins, ())


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.text(st.sampled_from("aZ\u00e9\u0301 .'=-\u200b\u200d\u202b") | st.characters(codec="utf-8"))
)
def test_any_text_finds_the_word_that_it_taught_and_survives_a_cell(text):
    word = new_word(text)
    assert new_word(word) == word
    assert Vocabulary([word]).find(text) == word
    assert unescape_cell(escape_cell(text)) == text
    assert not escape_cell(text).startswith(("=", "+", "-", "@"))
