import cv2
import numpy as np
import pytest

from lipdrift.measurements import LIPS_WIDTH
from lipdrift.vision.tracker import Face
from lipdrift_app.live.camera import Camera
from lipdrift_app.live.guidance import Guide
from tests.app.live.visitor import packet

RNG = np.random.default_rng(0)


def far_away(image):
    return cv2.resize(image, None, fx=0.7, fy=0.7, interpolation=cv2.INTER_AREA)


def face(yaw=0.0):
    values = RNG.normal(size=LIPS_WIDTH)
    return Face(np.zeros((40, 2)), values, size=90.0, brightness=0.5, yaw=yaw)


@pytest.mark.parametrize(
    ("spoil", "fps", "hint"),
    [
        (lambda image: image, 15, None),
        (lambda image: image, 6, "slow"),
        (lambda image: image // 3, 15, "dark"),
        (lambda image: image // 40, 15, "dark"),
        (lambda image: image[:40], 15, "no_face"),
        (far_away, 15, "small"),
    ],
)
def test_a_poor_picture_gets_its_own_hint(speaker, spoil, fps, hint):
    camera = Camera()
    sights = [camera.see(packet(n / fps, spoil(speaker.picture(0)))) for n in range(20)]
    assert sights[-1].hint == hint


def test_a_frozen_camera_gets_a_hint(speaker):
    camera, picture = Camera(), speaker.picture(0)
    assert [camera.see(packet(n / 15, picture)).hint for n in range(80)][-1] == "still"


def test_a_turned_head_gets_a_hint_only_while_it_stays_turned():
    guide = Guide()
    yaws = [0] * 60 + [40] * 5 + [0] * 60 + [-40] * 60 + [0] * 60
    hints = [guide.push(number / 30, face(yaw), 0.5) for number, yaw in enumerate(yaws)]
    assert set(hints[:125]) == {None}
    assert (hints[184], hints[-1]) == ("turned", None)


def test_a_pause_in_the_frames_is_not_a_slow_camera():
    guide = Guide()
    times = [*np.arange(0, 2, 1 / 30), *np.arange(600, 602, 1 / 30)]
    assert {guide.push(time, face(), 0.5) for time in times} == {None}
