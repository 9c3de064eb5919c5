import pytest

from lipdrift.errors import LipdriftError
from lipdrift.teaching import Settings
from lipdrift_training.store import Store
from tests.training.store.lessons import counts, teach


def test_a_setting_follows_its_word_through_renames_and_goes_with_an_erase(store):
    store.add_words(["hello", "help", "say"])
    store.configure({"wake": "Hello", "always_on": ["help", "help!"], "speak": "say"})
    store.rename_word("hello", "listen")
    store.rename_word("help", "hello")
    assert Store(store.root).read().settings == Settings("listen", ("hello",), speak="say")
    store.erase()
    assert store.read().settings == Settings()


def test_a_change_leaves_the_other_settings_and_can_be_undone(store):
    store.configure({"sentence_timeout": 12})
    assert Store(store.root).configure({"wake": "nine"}).description == "change the wake phrase"
    assert store.read().settings == Settings("nine", sentence_timeout=12)
    assert store.configure({"wake": "Nine", "speak": "", "diary_days": 0}).number == 0
    store.undo(), store.undo()
    assert store.read().settings == Settings()


def test_a_wake_phrase_that_is_removed_stays_set_and_applies_when_it_is_taught_again(store):
    teach(store, "up")
    store.configure({"wake": "up"})
    store.remove_word("up")
    store.empty_bin()
    assert (counts(store), Store(store.root).read().settings.wake) == ({}, "up")
    teach(store, "up")
    store.rename_word("up", "louder")
    assert store.read().settings.wake == "louder"


def test_rewording_bins_the_takes_and_keeps_the_spoken_text_and_settings(store):
    store.add_words(["up"], spoken={"up": "Louder"})
    teach(store, "up", 2)
    store.configure({"always_on": ["up"]})
    store.rename_word("up", "turn it up", drop_takes=True)
    contents = store.read()
    assert (counts(store), len(contents.bin)) == ({"turn it up": 0}, 2)
    assert contents.spoken == {"turn it up": "Louder"}
    assert contents.settings.always_on == ("turn it up",)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"volume": 3}, "no setting 'volume'"),
        ({"always_on": "help"}, "cannot be 'help'"),
        ({"wake": "_background"}, "rest and talk"),
        ({"sentence_timeout": float("nan")}, "over 0"),
        ({"diary_days": 366}, "0 to 365"),
        ({"speak": "say", "delete": "Say"}, "cannot both"),
    ],
)
def test_a_bad_setting_is_refused_and_makes_no_store(store, changes, cause):
    with pytest.raises(LipdriftError, match=cause):
        store.configure(changes)
    assert not store.root.exists()
