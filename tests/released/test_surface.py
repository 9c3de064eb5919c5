"""A program that was written against a release finds all that it used."""

import importlib
import json
from pathlib import Path

import pytest

from tests.released.surface import PARTS

RELEASES = sorted(Path(__file__).parent.glob("surface-*.json"))

# The modules that defined an exported name, or that shipped scripts imported from.
HOMES = {
    "lipdrift.bank": "Bank",
    "lipdrift.bank_file": "load_bank save_bank BUNDLED_BANK",
    "lipdrift.errors": "LipdriftError FrameError ForeignCheckpointError",
    "lipdrift.events": "Activity Alternative Checkpoint Result",
    "lipdrift.generate": "generate_stream",
    "lipdrift.measurements": "Frame Measurements",
    "lipdrift.options": "StreamOptions",
    "lipdrift.recognizer": "Recognizer warm_up",
    "lipdrift.vision.tracker": "LipTracker",
    "lipdrift_training.evaluation": "Evaluation Outcome evaluate",
    "lipdrift_training.takes": "Take",
    "lipdrift_training.training": "Training TrainingOptions train",
}


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.stem)
def test_all_that_a_release_listed_is_still_there(release, part):
    promised = json.loads(release.read_text())[part]
    assert promised
    assert sorted(set(promised) - set(PARTS[part]())) == []


@pytest.mark.parametrize("module", HOMES)
def test_released_import_paths_stay(module):
    found = importlib.import_module(module)
    assert [name for name in HOMES[module].split() if not hasattr(found, name)] == []
