"""Each change to a store, as a function from its state to a description and a patch.

`Store` finds the function by the name of the method in `lipdrift.teaching.Teaching`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from lipdrift.errors import LipdriftError
from lipdrift.language.words import BACKGROUND, Vocabulary, word_key
from lipdrift.measurements import Measurements
from lipdrift.teaching import limits
from lipdrift.teaching.checks import check_spoken, check_word
from lipdrift.teaching.errors import DuplicateError, MissingError, QuotaError, StateError
from lipdrift.teaching.values import TakeBatch
from lipdrift_training.store.state import (
    WORD_SETTINGS,
    State,
    TakeRecord,
    WordRecord,
    new_id,
    now,
    own_path,
)

_SETTINGS = {
    "wake": "the wake phrase",
    "always_on": "the words that are always on",
    "message_bar": "the message bar",
    "speak": "the word that speaks the message",
    "delete": "the word that deletes a part",
    "sentence_timeout": "the time between parts",
    "diary_days": "the diary's setting",
}


class Plan(NamedTuple):
    """A change that is yet to be made.

    Attributes:
        kind: The kind of its entry in the history.
        recordings: The measurements of the takes that it adds, each with the take's id.
        always_fits: It removes something, so neither a quota nor a full disk may refuse it.
    """

    description: str
    patch: State
    kind: str = "change"
    recordings: Sequence[tuple[str, Measurements]] = ()
    always_fits: bool = False

    @property
    def is_empty(self) -> bool:
        """Whether it has no effect, and so gets no entry in the history."""
        return self.patch == State()


_NOTHING = Plan("", State())


def add_words(state: State, words: Sequence[str], spoken: Mapping[str, str]) -> Plan:
    """Add the words that are new."""
    patch = State()
    for word in words:
        _label(state, patch, _text(state, word), spoken.get(word, ""))
    new = [word.text for word in patch.words.values()]
    if not new:
        raise DuplicateError(f"“{_text(state, words[0])}” is already one of the words")
    return Plan(f"add “{new[0]}”" if len(new) == 1 else f"add {len(new)} words", patch)


def rename_word(state: State, word: str, text: str, drop_takes: bool) -> Plan:
    """Give a word another text. Words are never merged."""
    key, new = word_id(state, word), check_word(text)
    old, patch = state.words[key].text, State()
    if new != old:
        if state.find_word(new) not in (None, key):
            raise DuplicateError(f"“{_text(state, new)}” is already one of the words")
        patch = State({key: WordRecord(new)}, spoken={old: "", new: state.spoken.get(old, "")})
    if drop_takes:
        return Plan(f"reword “{old}” as “{new}”", replace(patch, takes=_binned(state, key)))
    return Plan(f"rename “{old}” to “{new}”", patch)


def remove_word(state: State, word: str) -> Plan:
    """Remove a word with its takes and its spoken text."""
    key = word_id(state, word)
    text = state.words[key].text
    patch = State({key: WordRecord(text, removed=True)}, _binned(state, key), {text: ""})
    return Plan(f"remove “{text}”", patch, always_fits=True)


def set_spoken(state: State, word: str, text: str) -> Plan:
    """Set or clear a word's spoken text."""
    word = _text(state, word)
    text = check_spoken(text)
    if text == state.spoken.get(word, ""):
        return _NOTHING
    return Plan(f"change what is said for “{word}”", State(spoken={word: text}))


def configure(state: State, changes: Mapping[str, Any]) -> Plan:
    """Change settings."""
    before, patch = state.current_settings(), State()
    for name, value in changes.items():
        if name in WORD_SETTINGS:
            texts = filter(None, value if name == "always_on" else [value])
            ids = list(dict.fromkeys(_id_for_setting(state, patch, text) for text in texts))
            if ids != (state.settings.get(name) or []):
                patch.settings[name] = ids
        elif value != getattr(before, name):
            patch.settings[name] = value
    if not patch.settings:
        return _NOTHING
    after = state.patched(patch).current_settings()
    if after.speak and after.speak == after.delete:
        raise LipdriftError("one word cannot both speak the message and delete a part of it")
    return Plan(f"change {' and '.join(_SETTINGS[name] for name in patch.settings)}", patch)


def add_takes(state: State, batch: TakeBatch) -> Plan:
    """Add takes, and those of their words that are new."""
    patch, recordings, origin = State(), [], batch.origin
    sitting = str(state.sitting(new=batch.new_sitting))
    columns = {"sitting": sitting, "origin": origin, "recorded": now()}
    for word, (recording, start, end) in zip(batch.words, batch.takes, strict=True):
        key, label = new_id(), _label(state, patch, word, batch.spoken.get(word, ""))
        patch.takes[key] = TakeRecord(own_path(key), label, start, end, columns)
        recordings.append((key, recording))
    texts = set(map(state.patched(patch).text_of, patch.takes.values()))
    if len(texts) > 1:
        name = f"{len(texts)} words"
    elif texts == {BACKGROUND} and origin in ("rest", "talk"):
        name = origin
    else:
        name = label_name(*texts)
    takes = "a take" if len(recordings) == 1 else f"{len(recordings)} takes"
    what = f"correct a result to {name}" if origin == "correction" else f"add {takes} of {name}"
    return Plan(what, patch, recordings=recordings)


def correct_take(state: State, take: str, word: str) -> Plan:
    """Move a take to a word that may be new."""
    record, patch = _present_take(state, take), State()
    key = _label(state, patch, word)
    if key == record.word:
        return _NOTHING
    patch.takes[take] = replace(record, word=key)
    old, new = state.text_of(record), state.patched(patch).text_of(patch.takes[take])
    return Plan(f"move a take from {label_name(old)} to {label_name(new)}", patch)


def remove_take(state: State, take: str) -> Plan:
    """Put a take in the bin."""
    record = _present_take(state, take)
    patch = State(takes={take: replace(record, removed=True)})
    return Plan(f"remove a take of {label_name(state.text_of(record))}", patch, always_fits=True)


def restore_take(state: State, take: str) -> Plan:
    """Bring a take back, to the word that has its label now, or else to its own word."""
    record, patch = find_take(state, take), State()
    if not record.removed:
        raise StateError("that take is not in the bin")
    text = state.text_of(record)
    key = state.find_word(text) or record.word
    if key != BACKGROUND and state.words[key].removed:
        patch = State({key: WordRecord(text)}, spoken={text: state.words[key].spoken})
        check_room(state, patch)
    patch.takes[take] = replace(record, word=key, removed=False)
    return Plan(f"restore a take of {label_name(text)}", patch)


def find_take(state: State, take: str) -> TakeRecord:
    """A take, which may be in the bin."""
    if take not in state.takes:
        raise MissingError(
            f"there is no take {take!r:.80}: give its whole id, from the list of takes"
        )
    return state.takes[take]


def start_word(state: State, patch: State, text: str) -> str:
    """Add a word to a patch, and return its id. It keeps spoken text that was chosen earlier.

    It reuses the id of a removed word of the same text, so that settings which name it apply again.
    """
    key = state.patched(patch).find_word(text, removed=True) or new_id()
    patch.words[key] = WordRecord(text)
    taught = state.word_ids()
    unclaimed = (word for word, says in state.spoken.items() if says and word not in taught)
    if earlier := next((word for word in unclaimed if word_key(word) == word_key(text)), None):
        patch.spoken |= {earlier: "", text: state.spoken[earlier]}
    return key


def word_id(state: State, word: str) -> str:
    """The id of a present word."""
    if key := state.find_word(word):
        return key
    raise MissingError(Vocabulary(state.word_ids()).lacks(word, "the store"))


def check_room(state: State, patch: State) -> None:
    """Refuse a patch that adds more words than a store may hold."""
    if len(state.patched(patch).word_ids()) > max(limits.WORDS, len(state.word_ids())):
        raise QuotaError(f"a person has at most {limits.WORDS} words: remove one first")


def label_name(text: str) -> str:
    """A take's label, as a description names it."""
    return "none of the words" if text == BACKGROUND else f"“{text}”"


def _label(state: State, patch: State, word: str, spoken: str = "") -> str:
    """The id of `word`, or `_background`. A new word and its spoken text join the patch."""
    if word_key(word) == BACKGROUND:
        return BACKGROUND
    if not (key := state.patched(patch).find_word(word)):
        key = start_word(state, patch, check_word(word))
        check_room(state, patch)
        if spoken:
            patch.spoken[patch.words[key].text] = check_spoken(spoken)
    return key


def _id_for_setting(state: State, patch: State, text: str) -> str:
    """The id by which a setting names a word. An unknown word is added as a removed one."""
    known = state.patched(patch)
    if not (key := known.find_word(text) or known.find_word(text, removed=True)):
        patch.words[key := new_id()] = WordRecord(check_word(text), removed=True)
    return key


def _text(state: State, word: str) -> str:
    """The store's own spelling of a word, if it has the word."""
    key = state.find_word(word)
    return state.words[key].text if key else check_word(word)


def _binned(state: State, key: str) -> dict[str, TakeRecord]:
    return {k: replace(t, removed=True) for k, t in state.present().items() if t.word == key}


def _present_take(state: State, take: str) -> TakeRecord:
    record = find_take(state, take)
    if record.removed:
        raise StateError("that take is in the bin")
    return record
