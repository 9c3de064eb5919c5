from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipdrift import wire
from lipdrift.measurements import MOUTH_WIDTH, TRACKED_MOUTH_WIDTH, Frame
from lipdrift.v1 import recognizer_pb2 as pb
from lipdrift_server.frames import OneFrameReader, frames_of
from tests.server.harness import packed, request


def bank(width, kind="vector"):
    return SimpleNamespace(kind=kind, width=width)


@given(
    st.sampled_from([1, 2, 27, 31, 32, 440, 1024, 4100]),
    st.floats(0.001, 1e9),
    st.sampled_from([request, packed]),
    st.dictionaries(st.integers(0, 26), st.integers(0, 255), max_size=2),
)
def test_the_quick_reader_agrees_with_protobuf_or_declines(width, time, form, damage):
    data = bytearray(form(Frame(time, np.linspace(-1, 1, width))).SerializeToString())
    for place, byte in damage.items():
        data[place % len(data)] = byte
    frame = OneFrameReader(width).read(bytes(data))
    assert frame or damage
    if frame:
        block = frames_of(
            pb.StreamingRecognizeRequest.FromString(bytes(data)), bank(width), 1
        ).take(0, 9)
        np.testing.assert_array_equal(block.times, [frame[0]])
        np.testing.assert_array_equal(block.values, [frame[1]])


def test_a_block_holds_faceless_frames_and_ends_before_an_image():
    seen, unseen = (wire.frame_message(Frame(1.0, values)) for values in ([1, 2], None))
    frames = frames_of(request(seen, unseen, pb.Frame(time=3, image=b"png"), seen), bank(2), 9)
    block = frames.take(0, 9)
    assert (block.values.tolist(), block.seen.tolist()) == ([[1, 2], [0, 0]], [True, False])
    assert frames.take(2, 9) == pb.Frame(time=3, image=b"png")


@pytest.mark.parametrize("form", [request, packed])
def test_a_patch_alone_is_to_be_tracked_for_a_bank_of_tracked_mouths(form):
    patches = [Frame(time, np.arange(MOUTH_WIDTH)) for time in (0.0, 1.0)]
    frames = frames_of(form(*patches), bank(TRACKED_MOUTH_WIDTH, "mouth"), 9)
    assert frames.take(1, 9) == wire.frame_message(patches[1])


@pytest.mark.parametrize("form", [request, packed])
def test_a_bank_of_untracked_mouths_gets_the_patch_of_a_tracked_mouth(form):
    values = np.arange(TRACKED_MOUTH_WIDTH)
    frames = frames_of(form(Frame(0.0, values)), bank(MOUTH_WIDTH, "mouth"), 9)
    np.testing.assert_array_equal(frames.take(0, 9).values, [values[-MOUTH_WIDTH:]])
