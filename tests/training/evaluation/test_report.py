import pytest
from PIL import Image

from lipdrift.errors import LipdriftError
from lipdrift_training.evaluation.outcomes import Evaluation, Outcome
from lipdrift_training.evaluation.report import draw_report

AWKWARD = Evaluation((Outcome("$\\nonsense$", True, "はい", 0.9, True), Outcome("はい", True)))


def test_any_words_and_unreadable_takes_can_be_drawn(tmp_path):
    paths = draw_report(AWKWARD, tmp_path / "new" / "report")
    assert [path.stem for path in paths] == ["confusion", "reliability", "rejection"]
    for path in paths:
        with Image.open(path) as image:
            assert image.convert("L").getextrema() == (0, 255)


def test_a_file_in_the_folders_place_is_named(tmp_path):
    (tmp_path / "report").touch()
    with pytest.raises(LipdriftError, match=r"cannot make the folder .*report"):
        draw_report(AWKWARD, tmp_path / "report")
