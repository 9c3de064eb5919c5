"""Who is read when several faces come and go, on a canvas with a left and a right half."""

import itertools

import cv2
import numpy as np
import pytest

from lipdrift.inputs.video import video_images
from lipdrift.vision.meter import FrameMeter

GONE = 34  # frames: longer than a lost face is awaited


@pytest.fixture(scope="module")
def user(sentence):
    return sentence[26:38]


@pytest.fixture(scope="module")
def other(data):
    return [image for _, image in video_images(data / "grid/s2/bbaf1n.mp4")][26:38]


def scene(count, left=None, right=None):
    """So many images of up to two speakers, each given as their images and a scale."""
    canvases = np.full((count, 288, 720, 3), 128, np.uint8)
    for start, (images, scale) in ((0, left or ([], 0)), (360, right or ([], 0))):
        for canvas, image in zip(canvases, itertools.cycle(images + images[::-1]), strict=False):
            small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            canvas[: small.shape[0], start : start + small.shape[1]] = small
    return canvases


def read(*scenes):
    """For each scene, which half was read or why none was, each time that this changed."""
    meter, times = FrameMeter(), itertools.count(0, 0.04)

    def outcome(image):
        seen = meter.measure(next(times), image)
        return seen.problem if seen.values is None else "LR"[int(seen.contour[0, 0] > 360)]

    return [[key for key, _ in itertools.groupby(map(outcome, each))] for each in scenes]


@pytest.mark.parametrize("scale", [0.6, 0.8])
def test_a_screen_is_never_read_and_the_user_is_as_soon_as_they_are_back(user, other, scale):
    both, screen = scene(6, (user, 1), (other, scale)), scene(GONE, right=(other, scale))
    assert read(both, screen, both) == [["L"], ["no_face", "other_face"], ["L"]]


def test_nor_is_a_screen_that_comes_on_while_the_user_is_away(user, other):
    assert read(scene(6, (user, 1)), scene(GONE, right=(other, 0.6)))[1][-1] == "other_face"


@pytest.mark.parametrize("scale", [1, 0.6])
def test_the_user_may_come_back_elsewhere_and_further_away(user, scale):
    assert read(scene(6, (user, 1)), scene(GONE, right=(user, scale)))[1] == ["no_face", "R"]


def test_the_usual_place_wins_the_tracker_back_from_a_face_that_passed_for_the_user(user, other):
    alone, both = scene(GONE, right=(other, 1)), scene(30, (user, 1), (other, 1))
    assert read(scene(6, (user, 1)), alone, both)[2][-1] == "L"


def test_a_larger_face_takes_over_from_a_portrait_but_not_from_a_speaker(user, other):
    portrait, speaker = (other[:1], 0.6), (other, 0.6)
    assert read(scene(12, None, portrait), scene(24, (user, 1), portrait)) == [["R"], ["R", "L"]]
    assert read(scene(12, None, speaker), scene(24, (user, 1), speaker)) == [["R"], ["R"]]
