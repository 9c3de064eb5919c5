import pytest

from lipdrift.events import Result
from lipdrift.language.words import word_key
from lipdrift.teaching.checks import check_spoken, check_word
from lipdrift.teaching.coaching import STARTER_PHRASES, RefreshWatch, refresh_offer

RESULTS = {
    "?": Result(None, 0.5, 0, 1, (), asked=True, reason="unsure"),
    "y": Result("up", 0.9, 0, 1, (), reason="sure"),
    "r": Result("up", 0.5, 0, 1, (), reason="repeated"),
    "n": Result(None, 0.0, 0, 1, (), reason="unlike_any"),
    "i": Result(None, 0.5, 0, 1, (), final=False, asked=True),
}


@pytest.mark.parametrize(
    ("heard", "offers"),
    [("?????", [2]), ("??y??", []), ("?r?n?r", [4]), ("?ii?", []), ("???y???", [2, 6])],
)
def test_a_refresh_is_offered_once_for_each_run_of_three_questions(heard, offers):
    watch = RefreshWatch()
    assert [at for at, letter in enumerate(heard) if watch.hear(RESULTS[letter])] == offers


def test_the_offer_says_how_long_a_refresh_takes():
    assert refresh_offer(3).endswith("about a minute.")
    assert refresh_offer(20).endswith("about 3 minutes.")


def test_every_starter_phrase_is_long_and_can_be_taught_as_it_is():
    assert len(set(map(word_key, STARTER_PHRASES))) == 20
    for phrase, spoken in STARTER_PHRASES.items():
        assert (check_word(phrase), check_spoken(spoken)) == (phrase, spoken)
        assert len(phrase.split()) >= 6
