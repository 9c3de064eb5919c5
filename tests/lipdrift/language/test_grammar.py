import itertools
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lipdrift.errors import LipdriftError
from lipdrift.language.grammar import DEEPEST, MOST_CHARACTERS, MOST_WORDS, parse_grammar

WORDS = ("a", "b", "c", "a b", "günaydın", 'say "hi" (twice)', "c#")  # noqa: RUF001


def next_words(grammar, *said):
    """The words that may follow `said`."""
    graph = parse_grammar(grammar, WORDS)
    place = graph.start()
    for word in said:
        place = graph.after(place, WORDS.index(word))
    return {WORDS[word] for word in graph.open_arcs(place)[:, 2]}


def test_choices_and_optional_words_lead_back_to_the_start():
    grammar = "(a|b) c [c#]"
    assert next_words(grammar) == {"a", "b"}
    assert next_words(grammar, "b") == {"c"}
    assert next_words(grammar, "b", "c") == {"c#", "a", "b"}
    assert next_words(grammar, "b", "c", "c#") == {"a", "b"}


def test_a_phrase_is_preferred_to_its_words_unless_they_are_quoted():
    assert next_words("a  b c") == {"a b"}
    assert next_words('"a" b c') == {"a"}
    assert next_words('"say ""hi"" (twice)"') == {'say "hi" (twice)'}


def test_comments_blank_lines_and_any_unicode_spelling_are_read():
    assert next_words("# title\r\n\r\n\tgu\u0308nayd\u0131n # b\r\nc#") == {WORDS[4], "c#"}


@pytest.mark.parametrize(
    ("grammar", "message"),
    [
        ("a\n\n(b|sea)", "line 3, column 4: the bank has no word 'sea'"),
        ("c (a|b", "line 1, column 7: ( at column 3 needs )"),
        ("[a)", "line 1, column 3: [ at column 1 needs ]"),
        ("a]", "line 1, column 2: ] closes nothing"),
        ("(a||b)", "line 1, column 4: a word is missing"),
        ("a |", "line 1, column 4: a word is missing"),
        ("[]", "line 1, column 2: a word is missing"),
        ('c "a', "line 1, column 3: this quotation mark is never closed"),
        ("# nothing", "holds no words"),
        pytest.param("(" * 5000, f"may nest {DEEPEST} deep", id="deep"),
        pytest.param("c " * (MOST_WORDS + 1), f"may hold {MOST_WORDS:,} words", id="many"),
        pytest.param(" " * (MOST_CHARACTERS + 1), "is longer than", id="long"),
        pytest.param("x" * MOST_CHARACTERS, "has no word 'xxx", id="long word"),
    ],
)
def test_a_mistake_is_one_short_line_that_gives_its_position(grammar, message):
    with pytest.raises(LipdriftError, match=re.escape(message)) as raised:
        parse_grammar(grammar, WORDS)
    assert len(str(raised.value)) < 200


@settings(max_examples=400)
@given(st.text('abc()[]|"# \n') | st.text())
def test_any_text_is_refused_cleanly_or_gives_a_graph_with_no_dead_end(text):
    try:
        graph = parse_grammar(text, WORDS)
    except LipdriftError as error:
        refusal = str(error)
    else:
        for node in range(graph.nodes):
            place = graph.start()
            place[0], place[node] = False, True
            assert len(graph.open_arcs(place))
        return
    assert re.fullmatch(r"grammar line \d+, column \d+: .+|the grammar holds no words", refusal)


def _combined(parts):
    """Pairs of a pattern and a regular expression for its sentences."""
    lists = st.lists(parts, min_size=1, max_size=3).map(lambda xs: [*zip(*xs, strict=True)])
    return st.one_of(
        lists.map(lambda xs: (" ".join(xs[0]), "".join(xs[1]))),
        lists.map(lambda xs: (f"({'|'.join(xs[0])})", f"(?:{'|'.join(xs[1])})")),
        lists.map(lambda xs: (f"[{'|'.join(xs[0])}]", f"(?:{'|'.join(xs[1])})?")),
    )


PATTERNS = st.recursive(st.sampled_from([(w, w) for w in "abc"]), _combined, max_leaves=6)


@given(st.lists(PATTERNS, min_size=1, max_size=2))
def test_a_graph_accepts_what_the_same_regular_expression_does(lines):
    patterns, expressions = zip(*lines, strict=True)
    graph = parse_grammar("\n".join([*patterns, "end"]), [*"abc", "end"])
    oracle = re.compile(f"(?:{'|'.join(expressions)})*")
    places = {"": graph.start()}
    for length in range(1, 5):
        for said in map("".join, itertools.product("abc", repeat=length)):
            places[said] = graph.after(places[said[:-1]], "abc".index(said[-1]))
    for said, place in places.items():
        # "end" is a sentence of its own, so it may follow whole sentences and nothing else.
        assert graph.after(place, 3).any() == bool(oracle.fullmatch(said)), said
