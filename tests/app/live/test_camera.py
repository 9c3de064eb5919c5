"""What the server makes of a page's pictures, and when it takes them to have been taken."""

import cv2
import pytest

from lipdrift.inputs.video import video_images
from lipdrift.measurements import Frame
from lipdrift_app.live import limits
from lipdrift_app.live.camera import Camera, RecentFrames
from tests.app.live.visitor import packet


def far_away(image):
    return cv2.resize(image, None, fx=0.7, fy=0.7, interpolation=cv2.INTER_AREA)


def last_hint(camera, pictures, fps=15):
    tracked = (camera.track(packet(n / fps, picture)) for n, picture in enumerate(pictures))
    hint = [each for each in tracked if each][-1].hint
    return hint and hint.code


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
    assert last_hint(Camera(), (spoil(speaker.picture(0)) for _ in range(20)), fps) == hint


def test_a_frozen_camera_gets_a_hint(speaker):
    assert last_hint(Camera(), [speaker.picture(0)] * 80) == "still"


def test_another_face_is_read_only_once_the_user_asks_for_that(data):
    video = data.parent / "cases" / "second-face-keeps-tracker" / "clip.mp4"
    camera, images = Camera(), video_images(video)
    for seconds, image in images:
        tracked = camera.track(packet(seconds, image))
        if tracked and tracked.hint and tracked.hint.code == "other_face":
            break
    assert tracked.frame.values is None
    camera.forget_face()
    assert camera.track(packet(*next(images))).frame.values is not None


def test_a_frame_that_was_held_up_keeps_the_time_from_before_the_stall(monkeypatch):
    history, stalled = RecentFrames(), 10
    for number in range(20):
        arrival = number / 10 + (15 if number >= stalled else 0)
        with monkeypatch.context() as patch:
            patch.setattr("time.monotonic", lambda arrival=arrival: arrival)
            history.append(Frame(100 + number, None))
    in_flight = range(stalled, stalled + limits.FRAMES_IN_FLIGHT)
    assert all(history.captured(100 + number) < 1 for number in in_flight)
    assert history.captured(100 + in_flight.stop) > 15
