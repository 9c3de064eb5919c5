import pytest

from lipdrift.client.teacher import TeacherClient
from tests.server.harness import Replica


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    return tmp_path_factory.mktemp("people")


@pytest.fixture(scope="module")
def replica(people):
    """A server that teaches. Its worker takes seconds to start, so the tests share it."""
    with Replica("--teach", people, "--watch-interval", 0.1) as running:
        yield running


@pytest.fixture
def ana(replica):
    with TeacherClient(replica.address, "ana") as client:
        yield client
        client.erase()
