import json

import numpy as np
import pytest


def reproduce(lipdrift, experiment, folder):
    done = lipdrift("reproduce", experiment, "-o", folder, "--seed", 3)
    assert done.stdout.startswith("diffusion network")
    assert (folder / "figure.png").read_bytes().startswith(b"\x89PNG")
    return np.load(folder / "paths.npy"), json.loads((folder / "numbers.json").read_text())


def test_the_bifurcation_is_learned_and_the_deterministic_network_learns_the_mean(
    lipdrift, tmp_path
):
    paths, numbers = reproduce(lipdrift, "bifurcation", tmp_path / "new" / "folder")
    assert paths.shape == (400, 101)
    shares = [np.mean(np.abs(paths[:, -1] - level) < 1) for level in (-6, -2, 2, 6)]
    assert min(shares) >= 0.1
    assert sum(shares) >= 0.8
    assert numbers["shares"] == shares
    assert numbers["deterministic"]["largest_output"] < 0.05


def test_the_oscillation_is_sustained_and_every_linear_model_damps(lipdrift, tmp_path):
    paths, numbers = reproduce(lipdrift, "oscillation", tmp_path)
    assert paths.shape == (1, 4 * 872)
    end = paths[0, -872:]
    assert end.std() == pytest.approx(numbers["data"]["deviation"], rel=0.3)
    assert 872 / np.abs(np.fft.rfft(end - end.mean())).argmax() == pytest.approx(87, rel=0.2)
    assert [rival["deviation_ratio"] < 0.05 for rival in numbers["rivals"].values()] == [True] * 3


def test_an_output_that_is_a_file_is_one_line(lipdrift, tmp_path):
    (tmp_path / "file").touch()
    done = lipdrift("reproduce", "ma-ji", "-o", tmp_path / "file", ok=False)
    assert done.stderr.startswith("error: cannot make the folder")
