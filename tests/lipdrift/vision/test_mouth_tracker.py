"""Crops of a real face, where the face tracker says where the lips are."""

import sys
from itertools import islice

import cv2
import numpy as np
import pytest

from lipdrift.features.lip_model import shape_columns
from lipdrift.inputs.video import video_images
from lipdrift.measurements import LIPS_WIDTH, MOUTH_WIDTH, TRACKED_MOUTH_WIDTH
from lipdrift.vision.mouth import measure_mouth
from lipdrift.vision.mouth_tracker import MouthTracker, mouth_reader
from lipdrift.vision.tracker import LipTracker


@pytest.fixture(scope="module")
def speech(data):
    """Images of a face that speaks, each with its tracked lips."""
    images = [image for _, image in islice(video_images(data / "grid/s1/bbaf3s.mp4"), 10, 45)]
    tracker = LipTracker()
    return [(image, tracker.track(image)) for image in images]


def crops(speech, left, top, right, bottom, drift=0.0, zoom=1):
    """Each image between borders that are mouth widths from its middle, and the true contour."""
    first = speech[0][1].contour
    for frame, (image, face) in enumerate(speech):
        box = np.ptp(first[:, 0]) * np.array([[-left, -top], [right, bottom]]) + first.mean(axis=0)
        (x0, y0), (x1, y1) = (box + drift * frame).astype(int)
        crop = cv2.resize(image[y0:y1, x0:x1], None, fx=zoom, fy=zoom)
        yield crop, zoom * (face.contour - (x0, y0))


def error(face, truth):
    """The mean distance from the true contour, in mouth widths."""
    return np.linalg.norm(face.contour - truth, axis=1).mean() / np.ptp(truth[:, 0])


FRAMINGS = {
    "tight": (0.6, 0.35, 0.6, 0.45),
    "lower half": (1.8, 1.0, 1.8, 1.3),
    "in a corner": (0.7, 0.4, 2.0, 1.4),
    "drifting": (1.4, 0.9, 0.7, 0.6, 0.5),
    "large": (0.9, 0.5, 0.9, 0.6, 0.0, 6),
}


@pytest.mark.parametrize("framing", FRAMINGS.values(), ids=FRAMINGS)
def test_the_lips_are_those_of_the_whole_face_in_any_framing(speech, framing):
    tracker = MouthTracker()
    faces = [(tracker.track(crop), truth) for crop, truth in crops(speech, *framing)]
    assert max(error(*pair) for pair in faces) < 0.08
    alone, whole = (
        shape_columns(np.array([face.values for face in some]))[:, 4]
        for some in ([face for face, _ in faces], [face for _, face in speech])
    )
    assert np.corrcoef(alone, whole)[0, 1] > 0.9  # of the mouth's opening
    assert alone.max() == pytest.approx(whole.max(), rel=0.3)


def test_a_frame_holds_the_mouths_share_of_the_picture_and_the_patch(speech):
    crop, _ = next(crops(speech, 1, 0.5, 1, 0.5))
    values = MouthTracker().track(crop).values
    assert (values.shape, values.dtype) == ((TRACKED_MOUTH_WIDTH,), np.float32)
    assert values[LIPS_WIDTH] == pytest.approx(0.5, abs=0.06)
    np.testing.assert_array_equal(values[-MOUTH_WIDTH:], measure_mouth(crop))


def test_a_mouth_that_was_hidden_is_found_again(data, speech):
    images = [image for _, image in islice(video_images(data / "sittings/2/bbb.mp4"), 50)]
    hair, tracker = cv2.resize(speech[0][0][20:90, 110:230], images[0].shape[1::-1]), MouthTracker()
    truth = [tracker.track(image) for image in images][-1].contour
    assert tracker.track(np.zeros_like(hair)) is None
    for _ in range(90):
        tracker.track(hair)
    assert error([tracker.track(image) for image in images][-1], truth) < 0.08


def test_lips_that_look_odd_during_one_sound_are_not_given_up(data):
    tracker = MouthTracker()
    images = islice(video_images(data / "sittings/4/ggg.mp4"), 50)
    sizes = [tracker.track(image).size for _, image in images]
    assert min(sizes) > 0.85 * max(sizes)


def test_a_machine_without_litert_measures_the_patch_alone(speech, monkeypatch):
    monkeypatch.setitem(sys.modules, "ai_edge_litert", None)
    crop, _ = next(crops(speech, 1, 0.5, 1, 0.5))
    face = mouth_reader().track(crop)
    np.testing.assert_array_equal(face.values, measure_mouth(crop))
    assert face.problem is None
