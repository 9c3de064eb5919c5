import shutil
import subprocess
import sys
import zipfile

import pytest

from lipdrift.vision.models import DETECTOR, MESH, ModelsError, ensure_models


@pytest.fixture
def models(tmp_path, monkeypatch):
    """A copy of the real models, on a machine with an empty cache and no package index."""
    copy = shutil.copytree(ensure_models(), tmp_path / "copy")
    monkeypatch.delenv("LIPDRIFT_MODELS", raising=False)
    monkeypatch.setenv("LIPDRIFT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(copy))
    return copy


def pack(models):
    """Turn the folder's two files into a wheel of the real one's name and layout."""
    with zipfile.ZipFile(models / "mediapipe-0.10.21-py3-none-any.whl", "w") as wheel:
        for folder, name in ("face_detection", DETECTOR), ("face_landmark", MESH):
            wheel.write(models / name, f"mediapipe/modules/{folder}/{name}")
            (models / name).unlink()
        about = "mediapipe-0.10.21.dist-info"
        metadata = "Metadata-Version: 2.1\nName: mediapipe\nVersion: 0.10.21\n"
        wheel.writestr(f"{about}/METADATA", metadata)
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\n")


def test_offline_the_message_says_what_to_fetch_and_where_to_put_it(models, tmp_path):
    with pytest.raises(ModelsError) as refusal:
        ensure_models()
    assert "pip download mediapipe==0.10.21" in str(refusal.value)
    assert str(tmp_path / "cache" / "models") in str(refusal.value)


def test_a_named_folder_is_used_as_it_is_and_verified(models, monkeypatch):
    monkeypatch.setenv("LIPDRIFT_MODELS", str(models))
    assert ensure_models() == models
    (models / MESH).write_bytes(b"something else")
    with pytest.raises(ModelsError, match=f"lacks a sound {MESH}"):
        ensure_models()


def test_a_named_folder_may_hold_the_wheel(models, monkeypatch):
    expected = (models / MESH).read_bytes()
    pack(models)
    monkeypatch.setenv("LIPDRIFT_MODELS", str(models))
    assert (ensure_models() / MESH).read_bytes() == expected


def test_a_wheel_with_other_models_is_refused(models, monkeypatch):
    (models / MESH).write_bytes(b"something else")
    pack(models)
    monkeypatch.setenv("LIPDRIFT_MODELS", str(models))
    with pytest.raises(ModelsError, match="checksums"):
        ensure_models()


def test_processes_may_fetch_at_once(models, tmp_path):
    pack(models)
    script = "from lipdrift.vision.models import ensure_models; ensure_models()"
    racers = [subprocess.Popen([sys.executable, "-c", script]) for _ in range(3)]
    assert [racer.wait() for racer in racers] == [0, 0, 0]
    assert sorted(file.name for file in (tmp_path / "cache/models").iterdir()) == [DETECTOR, MESH]
