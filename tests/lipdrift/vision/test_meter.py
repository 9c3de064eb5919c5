import numpy as np
import pytest

from lipdrift.diagnosis import diagnose
from lipdrift.inputs.footage import measure
from lipdrift.inputs.video import video_images
from lipdrift.vision.meter import FrameMeter
from lipdrift.vision.repeats import Repeats
from lipdrift.vision.tracker import LipTracker


def observed(images, fps=25):
    meter = FrameMeter()
    seen = (meter.measure(number / fps, image) for number, image in enumerate(images))
    return [each for each in seen if each]


def values(observations):
    return np.array([each.values for each in observations])


@pytest.fixture(scope="module")
def clean(sentence):
    return observed(sentence)


def test_ordinary_video_is_measured_just_as_it_is(sentence, clean):
    tracker = LipTracker()
    np.testing.assert_array_equal(values(clean), [tracker.track(each).values for each in sentence])
    assert not any(each.problem for each in clean)


def test_a_slow_camera_that_repeats_its_frames_is_found_slow(data):
    images = video_images(data.parent / "cases/repeated-frames/clip.mp4")
    (hint,) = diagnose(measure(images, mouth_only=False))
    assert "only 5 fps" in hint.message


def test_each_picture_counts_once_until_the_camera_is_quick_again(sentence):
    padded = [image for image in sentence[14:38:2] for _ in range(2)]
    numbers = [round(25 * each.time) for each in observed(padded + sentence[38:52])]
    assert [number for number in numbers if 10 <= number < 24] == list(range(10, 24, 2))
    assert numbers[-8:] == list(range(30, 38))


def test_time_goes_on_when_a_slow_camera_freezes(sentence):
    padded = [image for image in sentence[14:38:4] for _ in range(4)]
    assert np.diff([each.time for each in observed(padded + padded[-1:] * 30)]).max() < 0.2


def test_the_rhythm_of_repeats_is_found_though_some_jumps_are_faint():
    levels, repeats = np.repeat([0, 20, 40, 42, 62, 82, 102], 4), Repeats()
    pictures = (np.full((72, 96), level, np.float32) for level in levels)
    found = [repeats.is_repeat(number / 30, grey) for number, grey in enumerate(pictures)]
    assert found[-4:] == [False, True, True, True]


@pytest.mark.parametrize("lit", [slice(None), slice(100, 260)], ids=["all", "the face alone"])
def test_the_unlit_frames_of_a_pulsed_lamp_are_left_out(sentence, lit):
    pulsed = np.array(sentence[:20])
    pulsed[1::2, :, lit] //= 40
    seen = observed(pulsed, fps=30)[2:]  # the first dark frame shows no rhythm yet
    assert [round(30 * each.time) for each in seen] == list(range(2, 20, 2))
    assert not any(each.problem for each in seen)


def test_a_light_that_goes_out_leaves_frames_that_say_so(sentence):
    seen = observed(sentence[:2] + [0 * sentence[0]] * 3)
    assert [each.problem for each in seen] == [None, None, "dark", "dark", "dark"]


@pytest.mark.parametrize(("bands", "roll", "axis"), [(3.5, 0.2, 0), (1.5, 0.37, 0), (4, 0.2, 1)])
def test_flicker_bands_are_named_and_mostly_removed(sentence, clean, bands, roll, axis):
    phases = np.expand_dims(np.linspace(0, bands, sentence[0].shape[axis]), (1 - axis, 2))
    banded = [
        (image * (0.8 + 0.2 * np.sin(2 * np.pi * (phases + roll * number)))).astype(np.uint8)
        for number, image in enumerate(sentence[:30])
    ]
    seen, tracker, truth = observed(banded)[10:], LipTracker(), values(clean)[10:30]
    untreated = [tracker.track(image).values for image in banded[10:]]
    assert {each.problem for each in seen} == {"flicker"}
    assert np.abs(values(seen) - truth).mean() < 0.7 * np.abs(untreated - truth).mean()
