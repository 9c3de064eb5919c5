import pytest

from lipdrift_training.store import Store


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "home")
