import numpy as np
import pytest
from PIL import Image, ImageSequence

from lipdrift import LipdriftError, Measurements, load_bank, save_bank
from lipdrift.generate import draw_path, generate_stream
from lipdrift.measurements import MOUTH_WIDTH
from lipdrift_app.commands.sample import sample
from lipdrift_app.output.drawing import animate_lips, quantities
from lipdrift_training import Take, TrainingOptions, train

ODD_WORD = r"$\nosuch{$ ../口"


def teach(recordings, folder, **options):
    takes = [Take(ODD_WORD, recording) for recording in recordings]
    save_bank(train(takes, TrainingOptions(quick=True, **options)).bank, folder / "words.bank")
    return folder / "words.bank"


def dark_areas(gif):
    """The pixels of open mouth in each picture, below the title."""
    with Image.open(gif) as image:
        pictures = [np.array(picture.convert("L")) for picture in ImageSequence.Iterator(image)]
    return np.array([(picture[40:] < 50).sum() for picture in pictures])


def test_the_bundled_bank_gives_a_plot_and_moving_lips(lipdrift, tmp_path):
    lipdrift("sample", "five", "-o", tmp_path / "new" / "folder", "--count", 2)
    assert (tmp_path / "new/folder/paths.png").read_bytes().startswith(b"\x89PNG")
    areas = dark_areas(tmp_path / "new/folder/lips.gif")
    assert len(areas) > 8
    assert areas.max() > 2 * areas.min()


def test_the_plot_shows_the_lips_close_for_the_f_of_five_and_then_open():
    bank, rng = load_bank(None), np.random.default_rng(0)
    openings = [
        next(iter(quantities(bank, draw_path(bank, "five", rng)).values())) for _ in "12345"
    ]
    closed = np.mean([opening[: len(opening) // 2].min() for opening in openings])
    assert closed < 2 < 6 < np.mean([opening.max() for opening in openings])


def test_lips_pressed_through_each_other_are_drawn_shut(tmp_path):
    bank = load_bank(None)
    path = draw_path(bank, "five", np.random.default_rng(0))
    opening = next(iter(quantities(bank, path).values()))
    widest, closest = path[opening.argmax()], path[opening.argmin()]
    # As far beyond touching as they were apart.
    crossed = widest + 2 * opening.max() / np.ptp(opening) * (closest - widest)
    animate_lips(bank, "five", [np.array([widest, crossed])], tmp_path / "lips.gif")
    areas = dark_areas(tmp_path / "lips.gif")
    assert areas[-1] < areas[0] / 20


@pytest.mark.filterwarnings("error", "ignore::ResourceWarning")
def test_a_paper_bank_is_drawn_too_and_its_word_stays_text(tmp_path):
    rng = np.random.default_rng(0)
    recordings = [generate_stream(load_bank(None), ["five"], rng) for _ in range(3)]
    bank = teach(recordings, tmp_path, model="paper", hidden=0)
    sample(ODD_WORD, tmp_path / "out", bank, count=1)
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["lips.gif", "paths.png"]
    assert len(dark_areas(tmp_path / "out/lips.gif")) > 8


@pytest.mark.parametrize(("kind", "width"), [("vector", 1), ("mouth", MOUTH_WIDTH)])
def test_a_bank_without_a_contour_gets_the_plot_and_the_reason(kind, width, tmp_path, capsys):
    walks = np.random.default_rng(0).normal(size=(3, 12, width)).cumsum(axis=1)
    bank = teach([Measurements.from_matrix(walk, kind=kind) for walk in walks], tmp_path)
    sample(ODD_WORD, tmp_path / "out", bank, count=2)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["paths.png"]
    assert "No animation: " in capsys.readouterr().err


def test_a_word_that_the_bank_lacks_is_refused_and_nothing_is_written(tmp_path):
    with pytest.raises(LipdriftError, match="no word 'eleven'"):
        sample("eleven", tmp_path / "out")
    assert not (tmp_path / "out").exists()
