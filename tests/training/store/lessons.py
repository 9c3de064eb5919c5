"""Generated takes for a store, ways to look at one, and a way to kill it."""

import functools
import itertools
import os
import shutil
from contextlib import contextmanager
from unittest import mock

from lipdrift.teaching import NewTake
from lipdrift_training import Take, TrainingOptions, train
from lipdrift_training.store import Store
from tests.speech import speak


def said(word="up", seed=0, **settings):
    recording, [span] = speak(0.5, word, 0.5, seed=seed, **settings)
    return NewTake(recording, span.start, span.end)


def teach(store, word, count=1, **options):
    """Add takes in one change, and return their ids."""
    return store.add_takes(word, [said(word, seed) for seed in range(count)], **options).takes


def counts(store):
    return {word.text: len(word.takes) for word in store.read().words}


def files(folder):
    """The content of every file but the locks and the room that is kept for a full disk."""
    unread = ".lock", ".reserve"
    paths = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {str(p.relative_to(folder)): p.read_bytes() for p in paths if p.name not in unread}


def edit(store, change):
    """Save `words.csv` with other lines, as an editor would."""
    manifest = store.root / "words.csv"
    lines = change(manifest.read_text(encoding="utf-8").splitlines())
    manifest.write_text("\n".join(lines), encoding="utf-8")


def quick_training(monkeypatch):
    """Have stores train as `train --quick` does: in a fiftieth of the time, with no accuracy."""
    quick = functools.partial(train, options=TrainingOptions(quick=True))
    monkeypatch.setattr("lipdrift_training.training.train", quick)


@functools.cache
def bank_of(vocabulary):
    takes = [Take(word, *said(word)) for word in vocabulary]
    return train(takes, TrainingOptions(quick=True)).bank


@contextmanager
def killed_at(root, moment, torn):
    """Leave the folder as it was just before a step of writing. No clean-up code gets to run."""
    steps, saved = itertools.count(), root.with_name("killed")

    def watch(name):
        real = getattr(os, name)

        def step(*given, **options):
            if next(steps) == moment and root.exists():
                shutil.copytree(root, saved)
                history = root / "history.jsonl"
                appending = name == "fsync" and history.exists()
                if torn and appending and os.path.samestat(os.fstat(given[0]), history.stat()):
                    os.truncate(saved / history.name, history.stat().st_size - 20)
            return real(*given, **options)

        return mock.patch.object(os, name, step)

    with watch("fsync"), watch("replace"), watch("unlink"):
        yield
    if saved.exists():
        shutil.rmtree(root)
        saved.rename(root)


def teach_until_killed(root, acknowledge):
    """Add takes, among other changes, and send the id of each as soon as it is acknowledged."""
    store, take = Store(root), said()
    while True:
        acknowledge.send(store.add_takes("up", [take]).takes[0])
        store.remove_word("up")
        store.undo()
