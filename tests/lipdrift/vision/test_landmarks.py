from contextlib import suppress

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipdrift import FrameError
from lipdrift.measurements import CONTOUR_WIDTH
from lipdrift.vision.landmarks import measure_landmarks, mouth_patch
from lipdrift.vision.tracker import LipTracker


@pytest.fixture(scope="module")
def tracked(sentence):
    """For each image of a word at a webcam's size: its values, and what a client sends."""
    tracker, images = LipTracker(), [cv2.resize(each, None, fx=2, fy=2) for each in sentence[26:38]]
    faces = [tracker.track(image) for image in images]
    return [
        (face.values, (face.points, *mouth_patch(image, face.points)))
        for image, face in zip(images, faces, strict=True)
    ]


def test_points_and_a_small_patch_give_what_the_whole_image_does(tracked):
    whole = np.array([values for values, _ in tracked])
    error = np.abs([measure_landmarks(0, *sent).values for _, sent in tracked] - whole)
    assert error[:, :CONTOUR_WIDTH].max() < 1e-6
    assert error.mean() < 0.15 * np.abs(whole - whole.mean(axis=0)).mean()
    assert max(patch.size for _, (_, patch, _) in tracked) < 3000


def test_the_faces_problems_are_told(tracked):
    points, patch, box = tracked[0][1]
    turned = np.column_stack([points[:, :2], points[:, 0]])
    assert measure_landmarks(0, points[:, :2], patch, box).problem is None
    assert measure_landmarks(0, points, patch // 8, box).problem == "dark"
    assert measure_landmarks(0, points / 5, patch, tuple(np.divide(box, 5))).problem == "small"
    assert measure_landmarks(0, turned, patch, box).problem == "turned"


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda points, patch, box: (points[:40], patch, box), "46 landmarks"),
        (lambda points, patch, box: (points * np.nan, patch, box), "not a usable number"),
        (lambda points, patch, box: (points / 720, patch, box), "in pixels"),
        (lambda points, patch, box: (points, patch.T, box), "proportions"),
        (lambda points, patch, box: (points, patch[:0], box), "some pixels"),
        (lambda points, patch, box: (points, patch, (0, 0, *box[2:])), "not where"),
    ],
)
def test_a_clients_mistake_is_named(tracked, spoil, cause):
    with pytest.raises(FrameError, match=cause):
        measure_landmarks(0, *spoil(*tracked[0][1]))


@given(st.integers(0, 45), st.floats(-2e5, 2e5), st.floats(-2e5, 2e5))
def test_a_stray_point_is_refused_or_gives_finite_values(tracked, index, x, y):
    points, patch, box = tracked[0][1]
    points = points.copy()
    points[index, :2] = x, y
    with suppress(FrameError):
        assert np.isfinite(measure_landmarks(0, points, patch, box).values).all()
