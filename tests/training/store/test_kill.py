import contextlib
import multiprocessing
import time

import numpy as np

from lipdrift_training.datasets.manifest import read_manifest
from lipdrift_training.store import Store
from tests.training.store import lessons


def test_a_process_that_is_killed_at_any_moment_loses_no_acknowledged_take(tmp_path):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([lessons.__name__])
    acknowledged = set()
    for delay in np.random.default_rng(0).uniform(0, 0.03, 8):
        ours, theirs = context.Pipe(duplex=False)
        process = context.Process(target=lessons.teach_until_killed, args=(tmp_path, theirs))
        process.start()
        theirs.close()
        acknowledged.add(ours.recv())
        time.sleep(delay)
        process.kill()
        process.join()
        with ours, contextlib.suppress(EOFError):
            while True:
                acknowledged.add(ours.recv())

        store = Store(tmp_path)
        if store.read().undo.description == "remove “up”":
            store.undo()
        takes = {take.id for take in store.read().takes}
        assert takes >= acknowledged
        assert len(read_manifest(tmp_path / "words.csv")) == len(takes)
    expected = lessons.said().recording.values
    assert all(np.array_equal(store.read_take(take).values, expected) for take in takes)
