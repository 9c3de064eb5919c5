import re

import numpy as np
import pytest
import safetensors.numpy

from lipdrift.errors import LipdriftError
from lipdrift.features.lip_model import LipModel, shape_columns
from lipdrift.inputs.storage import save_measurements
from lipdrift_training.lip_model.__main__ import main
from tests.speech import takes


def folders(root, made):
    for number, take in enumerate(made):
        (root / take.word).mkdir(exist_ok=True)
        save_measurements(root / take.word / f"{number}.take", take.recording)
    return str(root)


def test_it_learns_any_words_from_faces_at_any_frame_rate(tmp_path, capsys):
    made = takes(count=2, kind="lips", fps=30)
    data, output, losses = folders(tmp_path, made), tmp_path / "model", []
    for steps in ("1", "120"):
        main([data, "--steps", steps, "-o", str(output)])
        losses.append(float(re.search(r"loss (\S+)", capsys.readouterr().out)[1]))
    assert losses[1] < 0.8 * losses[0]
    model = LipModel.from_tensors(safetensors.numpy.load_file(output))
    assert 0.3 < np.std(model.encode(shape_columns(made[0].recording.values))) < 3


@pytest.mark.parametrize(
    ("words", "kind", "message"),
    [(["up"], "lips", "two or more"), (["up", "down"], "vector", "6 values of kind vector")],
)
def test_data_that_cannot_teach_it_is_refused(words, kind, message, tmp_path):
    with pytest.raises(LipdriftError, match=message):
        main([folders(tmp_path, takes(words, 1, kind=kind)), "-o", str(tmp_path / "model")])
    assert not (tmp_path / "model").exists()
