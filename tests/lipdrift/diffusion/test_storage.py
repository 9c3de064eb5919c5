import numpy as np
import pytest
import safetensors.numpy

from lipdrift.diffusion import load, save, simulate
from lipdrift.errors import LipdriftError
from tests.lipdrift.diffusion import oracles


@pytest.mark.parametrize(("hidden", "linear"), [(2, False), (0, True)])
def test_a_loaded_network_draws_the_same_paths(tmp_path, hidden, linear):
    network = oracles.random_network(np.random.default_rng(0), hidden=hidden, linear=linear)
    save(network, tmp_path / "network")
    saved, loaded = (
        simulate(each, [0, 1], np.linspace(0, 1, 9), np.random.default_rng(0))
        for each in (network, load(tmp_path / "network"))
    )
    assert np.array_equal(saved, loaded)


def test_missing_truncated_and_damaged_files_are_named(tmp_path):
    path = tmp_path / "network"
    with pytest.raises(LipdriftError, match="cannot read"):
        load(path)
    save(oracles.random_network(np.random.default_rng(0)), path)
    whole = path.read_bytes()
    path.write_bytes(whole[:-9])
    with pytest.raises(LipdriftError, match="not a saved diffusion network"):
        load(path)
    safetensors.numpy.save_file(safetensors.numpy.load(whole) | {"leak": np.full(4, np.nan)}, path)
    with pytest.raises(LipdriftError, match="value in leak"):
        load(path)
