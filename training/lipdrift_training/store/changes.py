"""Each change as a function from the present state to a description and a patch."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from lipdrift.errors import LipdriftError
from lipdrift.teaching import limits
from lipdrift.teaching.checks import check_spoken, check_word
from lipdrift.teaching.errors import DuplicateError, MissingError, QuotaError, StateError
from lipdrift.words import BACKGROUND, listed, spell
from lipdrift_training.store.state import State, TakeRecord, WordRecord, new_id

_BACKGROUNDS = {"rest": "rest", "talk": "talk"}


class Plan(NamedTuple):
    """A change that is yet to be made. One with an empty patch is not worth an entry."""

    description: str
    patch: State


NOTHING = Plan("change nothing", State())


def add_words(state: State, words: Sequence[str]) -> Plan:
    """Add the words that are new."""
    if isinstance(words, str) or not words:
        raise LipdriftError("give a list of one or more words")
    known = state.word_ids()
    new = [text for text in dict.fromkeys(map(check_word, words)) if text not in known]
    if not new:
        raise DuplicateError(f"“{spell(words[0])}” is already one of the words")
    _check_room(state, len(new))
    patch = State()
    for text in new:
        start_word(state, patch, text)
    return Plan(f"add “{new[0]}”" if len(new) == 1 else f"add {len(new)} words", patch)


def rename_word(state: State, word: str, text: str) -> Plan:
    """Give a word another text. Words are never merged."""
    key, new = _word_id(state, word), check_word(text)
    old = state.words[key].text
    if new == old:
        return NOTHING
    if new in state.word_ids():
        raise DuplicateError(f"“{new}” is already one of the words")
    spoken = {old: "", new: state.spoken.get(old, "")}
    return Plan(f"rename “{old}” to “{new}”", State({key: WordRecord(new)}, spoken=spoken))


def remove_word(state: State, word: str) -> Plan:
    """Remove a word with its takes and its spoken text."""
    key = _word_id(state, word)
    text = state.words[key].text
    takes = {k: replace(t, removed=True) for k, t in state.present().items() if t.word == key}
    patch = State({key: WordRecord(text, removed=True)}, takes, {text: ""})
    return Plan(f"remove “{text}”", patch)


def set_spoken(state: State, word: str, text: str) -> Plan:
    """Set or clear a word's spoken text."""
    word = spell(word) if spell(word) in state.word_ids() else check_word(word)
    text = check_spoken(text)
    if text == state.spoken.get(word, ""):
        return NOTHING
    return Plan(f"change what is said for “{word}”", State(spoken={word: text}))


def add_takes(state: State, word: str, takes: dict[str, TakeRecord]) -> Plan:
    """Add takes, by their ids, to a word that may be new."""
    patch = State()
    key = _label(state, patch, word)
    patch.takes = {take_id: replace(take, word=key) for take_id, take in takes.items()}
    origin = next(iter(takes.values())).columns["origin"]
    name = _BACKGROUNDS.get(origin, _name(BACKGROUND)) if key == BACKGROUND else _name(spell(word))
    if origin == "correction":
        return Plan(f"correct a result to {name}", patch)
    return Plan(f"add {'a take' if len(takes) == 1 else f'{len(takes)} takes'} of {name}", patch)


def correct_take(state: State, take: str, word: str) -> Plan:
    """Move a take to a word that may be new."""
    record, patch = _present_take(state, take), State()
    key = _label(state, patch, word)
    if key == record.word:
        return NOTHING
    patch.takes[take] = replace(record, word=key)
    return Plan(f"move a take from {_name(state.text_of(record))} to {_name(spell(word))}", patch)


def remove_take(state: State, take: str) -> Plan:
    """Put a take in the bin."""
    record = _present_take(state, take)
    patch = State(takes={take: replace(record, removed=True)})
    return Plan(f"remove a take of {_name(state.text_of(record))}", patch)


def restore_take(state: State, take: str) -> Plan:
    """Bring a take back, to the word that has its label now, or else to its own word."""
    record, patch = find_take(state, take), State()
    if not record.removed:
        raise StateError("that take is not in the bin")
    text = state.text_of(record)
    key = state.word_ids().get(text, record.word)
    if key != BACKGROUND and state.words[key].removed:
        _check_room(state, 1)
        patch = State({key: WordRecord(text)}, spoken={text: ""})
    patch.takes[take] = replace(record, word=key, removed=False)
    return Plan(f"restore a take of {_name(text)}", patch)


def find_take(state: State, take: str) -> TakeRecord:
    """A take, which may be in the bin."""
    if take not in state.takes:
        raise MissingError(f"there is no take {take!r:.80}")
    return state.takes[take]


def start_word(state: State, patch: State, text: str) -> str:
    """Add a word to a patch, and return its id. It inherits no spoken text."""
    key = new_id()
    patch.words[key] = WordRecord(text)
    if state.spoken.get(text):
        patch.spoken[text] = ""
    return key


def _label(state: State, patch: State, word: str) -> str:
    """What a take of `word` holds as its word. A new word is added to the patch."""
    if key := {**state.word_ids(), BACKGROUND: BACKGROUND}.get(spell(word)):
        return key
    _check_room(state, 1)
    return start_word(state, patch, check_word(word))


def _word_id(state: State, word: str) -> str:
    ids = state.word_ids()
    if spell(word) not in ids:
        known = f"the words are {listed(sorted(ids))}" if ids else "none has been added"
        raise MissingError(f"there is no word {word!r:.80}: {known}")
    return ids[spell(word)]


def _present_take(state: State, take: str) -> TakeRecord:
    record = find_take(state, take)
    if record.removed:
        raise StateError("that take is in the bin")
    return record


def _check_room(state: State, more: int) -> None:
    if len(state.word_ids()) + more > limits.WORDS:
        raise QuotaError(f"a person has at most {limits.WORDS} words: remove one first")


def _name(text: str) -> str:
    return "none of the words" if text == BACKGROUND else f"“{text}”"
