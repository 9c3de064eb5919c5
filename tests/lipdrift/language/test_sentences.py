import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipdrift import Result
from lipdrift.language.grammar import parse_grammar
from lipdrift.language.sentences import SentenceFinder

WORDS = ("a", "b", "c", "bin blue", "lay red")


def find(patterns, *script):
    """The sentences in a script of accepted words, refusals (None) and seconds of rest."""
    finder = SentenceFinder([parse_grammar(text, WORDS) for text in patterns], WORDS)
    found, now = [], 0.0
    for item in script:
        if isinstance(item, int | float):
            now += item
        else:
            found += finder.push(Result(item, 0.9, now, now := now + 0.5, ()))
    return found + finder.close()


def whole(patterns, *script):
    return [sentence.text for sentence in find(patterns, *script) if sentence.patterns]


@pytest.mark.parametrize(
    ("patterns", "script", "expected"),
    [
        (['"bin blue" "lay red"'], [None, "lay red"], []),
        (['"bin blue" "lay red"'], ["bin blue", "lay red"], ["bin blue lay red"]),
        (["a [b] c"], ["a", None, "c"], ["a c"]),
        (["a b c"], ["a", None, "c"], []),
        (["a b"], ["a", None, None, "b"], []),
        (["a b"], ["a", "c", "b"], []),
        (["a b"], ["a", "a", "b"], ["a b"]),
        (["a b"], ["a", 4, "b"], ["a b"]),
        (["a b"], ["a", 6, "b"], []),
        (["a", "a b", "b"], ["a", "b"], ["a b"]),
        (["a", "a b", "b"], ["a", 2, "b"], ["a", "b"]),
        (["a", "a b c"], ["a", "b"], []),
        (["a\n[c] b"], ["a", "b"], ["a", "b"]),
    ],
)
def test_a_sentence_needs_every_required_word(patterns, script, expected):
    assert whole(patterns, *script) == expected


def test_a_sentence_has_one_confidence_and_names_every_pattern_that_it_completes():
    (sentence,) = find(["a b", "c", "a (b|c)"], "a", "b")
    assert (sentence.confidence, sentence.patterns) == (pytest.approx(0.81), {0, 2})


PATTERNS = st.recursive(
    st.sampled_from("abc"),
    lambda part: st.builds(
        str.format, st.sampled_from(["{} {}", "({}|{})", "[{}] {}", "{} [{}]"]), part, part
    ),
    max_leaves=6,
)


@given(st.lists(PATTERNS, min_size=1, max_size=2), st.lists(st.sampled_from("abc"), max_size=8))
def test_sentences_agree_with_regular_expressions_and_no_word_is_lost(lines, said):
    expression = "|".join(lines).replace(" ", "").replace("[", "(").replace("]", ")?")
    found = find(["\n".join(lines)], *said)
    assert [word for sentence in found for word in sentence.words] == said
    assert all(re.fullmatch(expression, "".join(s.words)) for s in found if s.patterns)
    if said and re.fullmatch(expression, "".join(said)):
        assert [(sentence.words, sentence.patterns) for sentence in found] == [(said, {0})]
