"""What every test may use: the corpora, system programs and the command line."""

import gc
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

from lipdrift.files.locations import cache_folder
from tests import warm

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
SLOWEST = "tests/test_manual.py", "tests/app/live/browser/", "tests/examples/"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# A background job ignores Ctrl-C, and so would every process that a test starts and interrupts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(optionalhook=True, wrapper=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, since many tests wait for a camera's pace or a timeout."""
    return (yield) + 1


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes():
    """The workers fill the cores, so more threads in each would only wait for one another."""
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported stays to the end, so the garbage collector need never walk it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Give a file's tests to one worker, so that they share their fixtures.

    The slowest files start first, so that no worker is left with one at the end.
    """
    items.sort(key=lambda item: not item.nodeid.startswith(SLOWEST))
    for item in items:
        item.add_marker(pytest.mark.xdist_group(item.nodeid.partition("::")[0]))


@pytest.fixture(scope="session", autouse=True)
def _own_folders(tmp_path_factory):
    """No test touches the developer's own server token, store or cached measurements.

    The tests' cache lasts from run to run, since measuring the corpora takes minutes.
    """
    usual = cache_folder()
    os.environ["LIPDRIFT_CACHE"] = str(usual / "tests")
    if (usual / "models").is_dir():  # only read, and so not fetched again
        os.environ.setdefault("LIPDRIFT_MODELS", str(usual / "models"))
    os.environ["XDG_CONFIG_HOME"] = str(tmp_path_factory.mktemp("config"))
    os.environ["LIPDRIFT_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session")
def data():
    """The folder of corpora."""
    if not DATA.is_dir():
        pytest.skip("the corpora are not in ../shared/data")
    return DATA


@pytest.fixture(scope="session")
def program():
    """Find a system program by name."""
    return lambda name: shutil.which(name) or pytest.skip(f"{name} is not installed")


@pytest.fixture(scope="session")
def lipdrift():
    """Run the command line in its own process. With `ok`, the default, it must succeed.

    The process is forked from a loaded one unless it is to be `fresh`: see `tests.warm`.
    """

    def run(*arguments, ok=True, fresh=False, **options):
        command = [*(warm.FRESH if fresh else warm.command()), *map(str, arguments)]
        done = subprocess.run(
            command, capture_output=True, encoding="utf-8", timeout=600, **options
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert (done.returncode == 0) == ok, done.stderr
        return done

    return run


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI must have everything, so there a skip of any kind fails."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
    return report
