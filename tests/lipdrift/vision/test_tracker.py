import cv2
import numpy as np
import pytest

from lipdrift.inputs.video import video_images
from lipdrift.measurements import CONTOUR_WIDTH, LIPS_WIDTH
from lipdrift.vision.tracker import LipTracker


@pytest.fixture(scope="module")
def speech(sentence):
    """The frames in which a GRID speaker says "f three"."""
    return sentence[26:38]


def track(images):
    tracker = LipTracker()
    return [tracker.track(image) for image in images]


def values(images):
    return np.array([face.values for face in track(images)])


@pytest.mark.parametrize(
    "clip", ["s1/bbaf3s", "s2/bbaf1n", "s3/bbaf1s", "s26/bgbsza", "s31/bbac2n"]
)
def test_contours_match_mediapipes(data, clip):
    faces = track(image for _, image in video_images(data / "grid" / f"{clip}.mp4"))
    reference = np.load(data / "reference-lips" / f"{clip.replace('/', '_')}.npy")
    distances = np.linalg.norm([face.contour for face in faces] - reference, axis=2)
    assert distances.mean() < 0.3


def tilted(image):
    return cv2.warpAffine(image, cv2.getRotationMatrix2D((180, 160), 20, 1), (360, 288))


@pytest.mark.parametrize(
    "change",
    [
        tilted,
        lambda image: image // 6,
        lambda image: cv2.resize(image, None, fx=4, fy=4, interpolation=cv2.INTER_CUBIC),
        lambda image: np.pad(image, ((700, 92), (1400, 160), (0, 0))),
    ],
    ids=["tilted", "dim", "large", "small in a corner"],
)
def test_a_change_of_camera_moves_the_values_less_than_speech_does(speech, change):
    original = values(speech)
    error = np.abs(values(map(change, speech)) - original)
    movement = np.abs(original - original.mean(axis=0))
    for part in slice(CONTOUR_WIDTH), slice(CONTOUR_WIDTH, None):
        assert error[:, part].mean() < 0.6 * movement[:, part].mean()


def test_a_face_describes_itself_for_guidance(speech):
    (face,), (dim,) = track(speech[:1]), track([speech[0] // 2])
    assert (face.values.shape, face.values.dtype) == ((LIPS_WIDTH,), np.float32)
    assert face.size == pytest.approx(67, abs=2)
    assert dim.brightness == pytest.approx(face.brightness / 2, abs=0.01)
    assert abs(face.yaw) < 8


def test_a_face_may_slide_out_of_the_picture(speech):
    shifts = [np.float32([[1, 0, 0], [0, 1, down]]) for down in range(0, 300, 12)]
    faces = track(cv2.warpAffine(speech[0], shift, (360, 288)) for shift in shifts)
    assert faces[0]
    assert faces[-1] is None
    assert all(np.isfinite(face.values).all() for face in faces if face)


@pytest.mark.parametrize("shape", [(1, 1), (2, 3000), (3000, 2), (480, 640)])
def test_noise_of_any_shape_holds_no_face_even_just_after_one(speech, shape):
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    assert track([noise, speech[0], noise])[::2] == [None, None]


@pytest.mark.parametrize("speaker", ["s1", "s10", "s20", "s26", "s30", "s33"])
def test_the_lips_are_found_any_way_up_also_after_a_cut(data, speaker):
    images = video_images(min((data / "grid" / speaker).glob("*.mp4")))
    image = [next(images)[1] for _ in range(8)][-1]
    (upright,) = track([image])
    turned = [track([np.rot90(image, turns).copy()])[0] for turns in (1, 2, 3)]
    after_a_cut = track([image, image[::-1, ::-1].copy()])[1]
    for face in *turned, after_a_cut:
        assert np.abs(face.values - upright.values)[:CONTOUR_WIDTH].mean() < 0.01
    assert after_a_cut.contour == pytest.approx((360, 288) - upright.contour, abs=3)


def test_the_face_is_found_at_once_when_the_picture_changes_size(speech):
    assert all(track([speech[0], cv2.resize(speech[1], None, fx=3, fy=3), speech[2]]))
