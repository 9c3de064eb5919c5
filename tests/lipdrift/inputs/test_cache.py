import os
import time

import numpy as np
import pytest

from lipdrift import LipdriftError, Measurements
from lipdrift.inputs.cache import keep, recall

DAY = 24 * 3600
RECORDING = Measurements.from_matrix(np.zeros((200, 440)), kind="lips")  # 0.35 MB


def entry(folder, number):
    return folder / f"{number:032x}-{0:012x}.take"


def age(path, days):
    os.utime(path, (time.time() - days * DAY,) * 2)


def test_only_the_owner_can_read_it(cache):
    keep(entry(cache, 1), RECORDING, [], print)
    assert [path.stat().st_mode & 0o077 for path in (cache, entry(cache, 1))] == [0, 0]


def test_an_earlier_cache_is_mended_and_rid_of_old_entries_at_its_first_use(cache):
    cache.mkdir(parents=True)
    cache.chmod(0o755)
    for path, days in (entry(cache, 1), 29), (entry(cache, 2), 31), (cache / "mine.take", 99):
        path.touch()
        path.chmod(0o644)
        age(path, days)
    assert recall(entry(cache, 3)) is None
    assert sorted(cache.iterdir()) == [entry(cache, 1), cache / "mine.take"]
    assert [path.stat().st_mode & 0o077 for path in (cache, entry(cache, 1))] == [0, 0]


def test_the_least_recently_used_entries_make_room(cache, monkeypatch):
    monkeypatch.setenv("LIPDRIFT_CACHE_MB", "1")
    for number, days in (1, 2), (2, 1):
        keep(entry(cache, number), RECORDING, [], print)
        age(entry(cache, number), days)
    assert recall(entry(cache, 1))
    keep(entry(cache, 3), RECORDING, [], print)
    assert sorted(cache.iterdir()) == [entry(cache, 1), entry(cache, 3)]


def test_a_limit_that_is_no_number_is_refused(cache, monkeypatch):
    monkeypatch.setenv("LIPDRIFT_CACHE_MB", "2 GB")
    with pytest.raises(LipdriftError, match="LIPDRIFT_CACHE_MB must be a whole number"):
        recall(entry(cache, 1))
