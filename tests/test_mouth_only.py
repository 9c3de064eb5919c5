"""Video of the lower face: taught in three sittings, and heard through a server in a later one."""

import cv2
import grpc
import pytest

from lipdrift import load_bank, wire
from lipdrift.inputs.video import video_images
from lipdrift.v1 import recognizer_pb2 as pb
from lipdrift.vision.mouth import measure_mouth
from tests.app.shell import run
from tests.server.harness import Replica, best, config, exchange, finals, request

SENTENCES = ["aaa", "bbb", "ccc", "ddd"]


@pytest.fixture(scope="module")
def bank(data, tmp_path_factory):
    path = tmp_path_factory.mktemp("sittings") / "sittings.bank"
    rows = "--where", "sitting=1,2,3", "--where", f"word={','.join(SENTENCES)}"
    run("train", data / "sittings", "--mouth-only", *rows, "-o", path, "--jobs", 1)
    return path


@pytest.fixture(scope="module")
def server(bank):
    with Replica("--bank", bank, "--max-image-streams", 1) as replica:
        yield replica.address


def test_its_bank_has_the_lip_model_and_expects_pauses(bank):
    loaded = load_bank(bank)
    assert loaded.front_end.lip_model
    assert loaded.pauses


def test_a_later_sitting_is_heard_hands_free(data, server):
    videos = [data / "sittings" / "5" / f"{sentence}.mp4" for sentence in SENTENCES]
    results = run("recognize", "--json", "--server", server, *videos).json()
    assert [result["word"] for result in results if result.get("word")] == SENTENCES


def results_of(server, frames):
    code, details, responses = exchange(server, config(), request(*frames))
    assert code == grpc.StatusCode.OK, details
    return finals(event for response in responses for event in wire.read_events(response))


def test_images_are_heard_too(data, server):
    frames = (
        pb.Frame(time=time, image=cv2.imencode(".png", image)[1].tobytes())
        for time, image in video_images(data / "sittings/5/bbb.mp4")
    )
    assert [result.word for result in results_of(server, frames) if result.word] == ["bbb"]


def test_untracked_patches_give_the_right_best_word(data, server):
    # A patch shows this mouth 12 pixels wide, so its word may be too unsure to accept.
    frames = (
        pb.Frame(time=time, measurements={"values": measure_mouth(image).tolist()})
        for time, image in video_images(data / "sittings/5/bbb.mp4")
    )
    assert [*map(best, results_of(server, frames))] == ["bbb"]


def test_without_the_flag_the_error_names_it(data):
    assert "--mouth-only" in run("recognize", data / "sittings/5/aaa.mp4", ok=False).stderr
