"""Any order of changes, undos, edits, trainings, kills and restarts, against a plain model."""

import copy
import csv
import functools
import itertools
import os
import tempfile
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from lipdrift.bank.file import load_bank
from lipdrift.errors import LipdriftError
from lipdrift.language.words import BACKGROUND
from lipdrift_training import Training
from lipdrift_training.datasets.manifest import read_manifest
from lipdrift_training.store import Store
from tests.training.store.lessons import bank_of, killed_at, said

TEXTS = ("up", "down", 'é, "x"')
words = st.sampled_from(TEXTS)
labels = st.sampled_from((*TEXTS, BACKGROUND))
picks = st.integers(0, 20)
kills = st.none() | st.tuples(st.integers(0, 16), st.booleans())


@dataclass
class Model:
    """The words with their spoken text, and the label of each take, by its serial number."""

    words: dict = field(default_factory=dict)
    takes: dict = field(default_factory=dict)

    def label(self, take, word):
        if word != BACKGROUND:
            self.words.setdefault(word, "")
        self.takes[take] = word

    def taught(self):
        return set(self.takes.values()) - {BACKGROUND}


@functools.cache
def numbered_take(serial):
    return said(seed=serial)


def quick_training(takes, **_):
    return Training(bank_of(tuple(sorted({take.word for take in takes} - {BACKGROUND}))), "")


class NoLock(nullcontext):
    """One thread needs no lock, and real ones would take a third of this test's time."""

    def __init__(self, *_, **__):
        super().__init__()
        self.lock = self

    def acquire(self, *_, **__):
        return self

    def release(self):
        pass


class Teaching(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        self.root = Path(self.stack.enter_context(tempfile.TemporaryDirectory())) / "home"
        self.stack.enter_context(mock.patch("lipdrift_training.training.train", quick_training))
        self.stack.enter_context(mock.patch.object(os, "fsync"))
        self.stack.enter_context(mock.patch("filelock.FileLock", NoLock))
        self.store, self.other = Store(self.root), Store(self.root)
        self.model, self.past, self.future = Model(), [], []
        self.ids = {}  # of every take that has been acknowledged, and not deleted for good
        self.serials = itertools.count()

    def teardown(self):
        self.stack.close()

    def call(self, kill, method, *given):
        """Make a request. After a kill, all or none of it has happened. A retry completes it."""
        request_id = str(next(self.serials))
        if not kill:
            return getattr(self.store, method)(*given, request_id=request_id)
        before = self.listing()
        with killed_at(self.root, *kill):
            getattr(self.store, method)(*given, request_id=request_id)
        self.store = Store(self.root)
        between = self.listing()
        change = getattr(self.store, method)(*given, request_id=request_id)
        assert between in (before, self.listing())
        return change

    def listing(self):
        contents = self.store.read()
        return contents.words, contents.background, contents.bin, contents.spoken

    def change(self, kill, allowed, method, *given):
        """Make a change, for the caller to repeat on the model, or see that it is refused."""
        if not allowed:
            with pytest.raises(LipdriftError):
                getattr(self.store, method)(*given)
            return None
        change = self.call(kill, method, *given)
        self.remember(change)
        return change

    def remember(self, change):
        self.past.append((change, copy.deepcopy(self.model)))
        self.future.clear()

    def pick(self, number):
        return sorted(self.ids)[number % len(self.ids)]

    @initialize(first=st.lists(labels, max_size=3))
    def begin(self, first):
        for word in first:
            self.add_take(word, "prompt", None)

    @rule(word=words, kill=kills)
    def add_word(self, word, kill):
        if self.change(kill, word not in self.model.words, "add_words", [word]):
            self.model.words[word] = ""

    @rule(word=labels, origin=st.sampled_from(["prompt", "correction"]), kill=kills)
    def add_take(self, word, origin, kill):
        serial = next(self.serials)
        change = self.change(kill, True, "add_takes", word, [numbered_take(serial)], origin)
        (self.ids[serial],) = change.takes
        self.model.label(serial, word)

    @rule(word=words, text=words, kill=kills)
    def rename_word(self, word, text, kill):
        model = self.model
        allowed = word in model.words and text not in model.words
        if word != text and self.change(kill, allowed, "rename_word", word, text):
            model.words[text] = model.words.pop(word)
            model.takes = {t: text if label == word else label for t, label in model.takes.items()}

    @rule(word=words, kill=kills)
    def remove_word(self, word, kill):
        if self.change(kill, word in self.model.words, "remove_word", word):
            del self.model.words[word]
            self.model.takes = {t: label for t, label in self.model.takes.items() if label != word}

    @rule(word=words, text=st.sampled_from(["", "Yes, please"]), kill=kills)
    def set_spoken(self, word, text, kill):
        if self.model.words.get(word, text) != text:
            self.change(kill, True, "set_spoken", word, text)
            self.model.words[word] = text

    @precondition(lambda self: self.ids)
    @rule(number=picks, word=labels, kill=kills)
    def correct_take(self, number, word, kill):
        take = self.pick(number)
        if self.model.takes.get(take) != word and self.change(
            kill, take in self.model.takes, "correct_take", self.ids[take], word
        ):
            self.model.label(take, word)

    @precondition(lambda self: self.ids)
    @rule(number=picks, kill=kills)
    def remove_or_restore_take(self, number, kill):
        take = self.pick(number)
        if take in self.model.takes:
            self.change(kill, True, "remove_take", self.ids[take])
            del self.model.takes[take]
        else:
            shown = {kept.id: kept.word for kept in self.store.read().bin}[self.ids[take]]
            self.change(kill, True, "restore_take", self.ids[take])
            if shown not in (BACKGROUND, *self.model.words):  # another test checks its spoken text
                self.model.words[shown] = self.store.read().spoken.get(shown, "")
            self.model.label(take, shown)

    @precondition(lambda self: self.model.takes)
    @rule(number=picks, kill=kills)
    def delete_a_row(self, number, kill):
        take = sorted(self.model.takes)[number % len(self.model.takes)]
        with (self.root / "words.csv").open(encoding="utf-8", newline="") as file:
            rows = [row for row in csv.reader(file) if self.ids[take] not in row[0]]
        with (self.root / "words.csv").open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file, delimiter=";").writerows(rows)
        with killed_at(self.root, *(kill or (-1, False))):
            self.store.apply_edits()
        self.store = Store(self.root)
        self.store.apply_edits()
        self.remember(self.store.read().undo)
        del self.model.takes[take]

    @rule(method=st.sampled_from(["undo", "undo", "redo"]), steps=st.integers(1, 3), kill=kills)
    def undo_or_redo(self, method, steps, kill):
        source, target = (self.past, self.future) if method == "undo" else (self.future, self.past)
        if not source:
            self.change(kill, False, method)
        for _ in range(min(steps, len(source))):
            change, model = source.pop()
            assert self.call(kill, method) == change
            target.append((change, self.model))
            self.model = model

    @precondition(lambda self: len(self.past) > 3)
    @rule(kill=kills)
    def empty_bin(self, kill):
        self.call(kill, "empty_bin")
        gone = [self.ids.pop(take) for take in set(self.ids) - set(self.model.takes)]
        assert not any((self.root / "takes" / f"{take}.take").exists() for take in gone)
        self.past, self.future = [], []

    @precondition(lambda self: len(self.past) > 5)
    @rule(kill=kills)
    def erase(self, kill):
        before = self.listing()
        with killed_at(self.root, *(kill or (-1, False))):
            self.store.erase()
        self.store = Store(self.root)
        if self.listing() != before or not kill:
            assert not [path for path in self.root.rglob("*") if not path.name.endswith(".lock")]
            self.model, self.past, self.future, self.ids = Model(), [], [], {}

    @rule(kill=kills)
    def train(self, kill):
        if kill:
            with killed_at(self.root, *kill):
                self.store.train()
            self.store = Store(self.root)
        else:
            assert self.store.train() == self.store.read().report
            assert not self.store.read().stale

    @rule(restart=st.booleans())
    def go_on_in_another_process(self, restart):
        self.store, self.other = Store(self.root) if restart else self.other, self.store

    @invariant()
    def the_store_is_sound(self):
        contents = self.store.read()
        self.the_list_is_the_model(contents)
        self.no_take_is_lost_or_left_unlisted()
        self.the_bank_and_its_report_follow_the_takes_or_are_known_to_be_stale(contents)

    def the_list_is_the_model(self, contents):
        model = self.model
        assert [word.text for word in contents.words] == sorted(model.words)
        assert contents.spoken == {word: text for word, text in model.words.items() if text}
        present = {self.ids[take]: word for take, word in model.takes.items()}
        assert {take.id: take.word for take in contents.takes} == present
        assert {take.id for take in contents.bin} == set(self.ids.values()) - set(present)
        assert contents.undo == (self.past[-1][0] if self.past else None)
        assert contents.redo == (self.future[-1][0] if self.future else None)
        if contents.created:
            rows = read_manifest(self.root / "words.csv")
            assert {Path(row.path).stem: row.word for row in rows} == present

    def no_take_is_lost_or_left_unlisted(self):
        assert {file.stem for file in self.root.rglob("*.take")} == set(self.ids.values())
        if self.ids:
            serial = max(self.ids)
            kept = self.store.read_take(self.ids[serial])
            assert np.array_equal(kept.values, numbered_take(serial).recording.values)

    def the_bank_and_its_report_follow_the_takes_or_are_known_to_be_stale(self, contents):
        taught = self.model.taught()
        if not taught:
            assert (contents.report, contents.stale) == (None, False)
            assert not self.store.bank_file.exists()
        elif not contents.stale:
            assert set(load_bank(self.store.bank_file).words) == taught
            assert set(contents.report.words) == taught
            assert contents.report.takes == sum(map(taught.__contains__, self.model.takes.values()))


TestTeaching = Teaching.TestCase
TestTeaching.settings = settings(
    max_examples=30, stateful_step_count=30, suppress_health_check=list(HealthCheck)
)
