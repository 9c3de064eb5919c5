"""Training on a real Dask cluster of two worker processes, on loopback."""

import logging
import os
import socket
import sys
import threading
from collections import Counter
from contextlib import contextmanager

import dask
import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster, WorkerPlugin, get_task_stream

from lipdrift import LipdriftError, load_bank
from lipdrift_training import TrainingOptions, load_takes, read_dataset, train
from lipdrift_training import cluster as cluster_module
from lipdrift_training.cluster import cluster
from lipdrift_training.evaluation.outcomes import jackknife
from tests.app.shell import run

WORDS = ("fall", "rise", "wave")
PAPER = TrainingOptions(model="paper", quick=True, hidden=1, samples=3)


def local_cluster(workers):
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.CRITICAL,
    )


@pytest.fixture(scope="module")
def client():
    retries = dask.config.set({"distributed.scheduler.allowed-failures": 1})
    with retries, local_cluster(2) as workers, Client(workers, set_as_default=False) as client:
        yield client


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Generated takes: three words, each said twice by three speakers."""
    folder, rng, rows = tmp_path_factory.mktemp("takes"), np.random.default_rng(0), []
    for number in range(6 * len(WORDS)):
        word, clock = number % len(WORDS), np.linspace(0, 1, rng.integers(12, 18))[:, None]
        shape = np.sin((1 + word) * 2 * clock + np.arange(3))
        np.save(folder / f"{number}.npy", shape + rng.normal(0, 0.2, shape.shape))
        rows.append(f"{number}.npy,{WORDS[word]},s{number // 6}")
    (folder / "words.csv").write_text("\n".join(["path,word,speaker", *rows]))
    return folder


@pytest.fixture(scope="module")
def takes(folder):
    return load_takes(read_dataset(folder))


@contextmanager
def tasks_done(client):
    """Counts the tasks that the workers finish, by their function's name."""
    done = Counter()
    with get_task_stream(client) as stream:
        yield done
    done.update(task["key"].rpartition("-")[0] for task in stream.data)


@pytest.fixture(scope="module")
def fingerprint(takes):
    """That of the default bank, trained in this process."""
    return train(takes).bank.fingerprint


def test_the_command_measures_and_trains_on_workers_and_gives_the_same_bank(
    client, folder, takes, fingerprint, tmp_path
):
    with tasks_done(client) as done:
        run("train", folder, "-o", tmp_path / "far.bank", "--scheduler", client.scheduler.address)
    assert load_bank(tmp_path / "far.bank").fingerprint == fingerprint
    assert done.pop("measure") == len(takes)
    assert done.total() > 3  # a fit for each speaker who is held out, and the last


def test_leaving_out_speakers_on_workers_gives_the_same_outcomes(client, folder, takes):
    options = "--leave-out", "speaker", "--quick", "--json", "--scheduler", client.scheduler.address
    with tasks_done(client) as done:
        (report,) = run("evaluate", folder, *options).json()
    near = jackknife(takes, "speaker", TrainingOptions(quick=True)).outcomes
    far = report["takes"]
    assert [take["predicted"] for take in far] == [outcome.predicted for outcome in near]
    assert [take["confidence"] for take in far] == pytest.approx([o.confidence for o in near])
    assert done.total() - done["measure"] >= 3


def test_each_word_of_the_papers_model_is_a_task(client, takes):
    takes = takes[: len(WORDS)]  # with no take to hold out, there is just one fit
    with tasks_done(client) as done, cluster(client.scheduler.address):
        far = train(takes, PAPER).bank
    assert far.fingerprint == train(takes, PAPER).bank.fingerprint
    assert done["monte_carlo_em"] == len(WORDS)


def test_face_video_gives_the_same_bank(client, data):
    rows = read_dataset(data / "miracl-face", ["word=begin,choose", "take=1,2"])
    near = train(load_takes(rows)).bank
    with cluster(client.scheduler.address):
        assert train(load_takes(rows)).bank.fingerprint == near.fingerprint


def test_a_workers_own_error_arrives_as_it_is(client, takes):
    with cluster(client.scheduler.address), pytest.raises(LipdriftError, match="cannot be added"):
        train(takes, TrainingOptions(quick=True), base=train(takes, PAPER).bank)


def test_a_worker_that_dies_during_training_changes_nothing(client, takes, fingerprint, tmp_path):
    class DieOnce(WorkerPlugin):
        """The first worker to start a second fit dies, and its nanny starts another."""

        started = 0

        def transition(self, key, start, finish, **_):
            self.started += finish == "executing"
            if self.started == 2:
                try:
                    (tmp_path / "died").touch(exist_ok=False)
                except FileExistsError:
                    return
                os._exit(1)

    before = set(client.run(os.getpid).values())
    client.register_plugin(DieOnce(), name="die-once")
    with cluster(client.scheduler.address):
        far = train(takes).bank
    client.unregister_worker_plugin("die-once")
    assert far.fingerprint == fingerprint
    assert len(before - set(client.run(os.getpid).values())) == 1


def test_a_task_that_kills_every_worker_is_an_error(client):
    with cluster(client.scheduler.address), pytest.raises(LipdriftError, match="killed every"):
        joblib.Parallel()([joblib.delayed(os._exit)(1)])


def test_an_empty_cluster_is_waited_for_and_a_lost_one_is_an_error():
    warnings = []
    with local_cluster(0) as empty, cluster(empty.scheduler_address, warnings.append):
        assert warnings == [f"waiting for a worker to join {empty.scheduler_address}"]
        closing = threading.Timer(0.3, empty.close)
        closing.start()
        with pytest.raises(LipdriftError, match="Dask"):
            joblib.Parallel()([joblib.delayed(os.getpid)()])
        closing.join()


def test_an_address_where_no_scheduler_listens_is_named(monkeypatch):
    monkeypatch.setattr(cluster_module, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(LipdriftError, match=f"answers at {address}"), cluster(address):
            pass


def test_a_missing_dask_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(LipdriftError, match="`dask` extra"), cluster("127.0.0.1:0"):
        pass
