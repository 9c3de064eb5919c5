import numpy as np
import pytest

from lipdrift import wire
from lipdrift.measurements import MOUTH_WIDTH, TRACKED_MOUTH_WIDTH, Frame
from lipdrift.v1 import recognizer_pb2 as pb
from lipdrift_server.recognition.frames import FrameDecoder
from tests.server.harness import packed, request


def test_measurements_and_faceless_frames_are_decoded_and_an_image_is_not():
    image = pb.Frame(time=3, image=b"png")
    sent = request(Frame(1.0, [1, 2]), Frame(2.0, None), image)
    seen, unseen, unmeasured = FrameDecoder("vector", 2, 9).decode(sent)
    assert (seen.time, seen.values.tolist(), unseen, unmeasured) == (1, [1, 2], (2, None), image)


@pytest.mark.parametrize("form", [request, packed])
def test_a_patch_alone_is_to_be_tracked_for_a_bank_of_tracked_mouths(form):
    patches = [Frame(time, np.arange(MOUTH_WIDTH)) for time in (0.0, 1.0)]
    frames = FrameDecoder("mouth", TRACKED_MOUTH_WIDTH, 9).decode(form(*patches))
    assert list(frames) == list(map(wire.frame_message, patches))


@pytest.mark.parametrize("form", [request, packed])
def test_a_bank_of_untracked_mouths_gets_the_patch_of_a_tracked_mouth(form):
    values = np.arange(TRACKED_MOUTH_WIDTH)
    (frame,) = FrameDecoder("mouth", MOUTH_WIDTH, 9).decode(form(Frame(0.0, values)))
    np.testing.assert_array_equal(frame.values, values[-MOUTH_WIDTH:])
