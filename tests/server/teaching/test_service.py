import asyncio
import io
import itertools
import re
from dataclasses import replace
from datetime import UTC, datetime

import cv2
import grpc
import numpy as np
import pytest

from lipdrift.bank.file import load_bank
from lipdrift.client import Client, Security
from lipdrift.client.security import metadata
from lipdrift.client.teacher import TeacherClient
from lipdrift.errors import LipdriftError
from lipdrift.inputs import cache, read_measurements, save_measurements
from lipdrift.inputs.video import video_images
from lipdrift.teaching import Contents, DiaryEntry, NewTake, wire
from lipdrift.v1 import teacher_pb2 as pb
from lipdrift_training.store import Store
from tests.app.shell import refusal, run
from tests.server.harness import Code, config, ending, metric, open_stream, server, stub
from tests.server.teaching.calls import ask, status, upload, video
from tests.speech import hide
from tests.training.store.lessons import counts, quick_training, said, teach

pytestmark = pytest.mark.usefixtures("workers_in_threads")

UP = {"config": {"person": "ana", "word": "up"}}
FRAMES = {"frames": {"frames": next(wire.frame_messages(said().recording))}}


def lesson(teaching):
    """Use every operation, and return all that they answer or refuse."""
    answers = []

    def do(method, *given, **named):
        try:
            answers.append(getattr(teaching, method)(*given, **named))
        except LipdriftError as error:
            answers.append(str(error))
        return answers[-1]

    do("read"), do("train"), do("empty_bin")
    do("add_words", ["light", "два"]), do("add_words", ["light"]), do("add_words", [" "])
    ups = do("add_takes", "up", [said("up", seed) for seed in range(3)]).takes
    do("add_takes", "down", [said("down", seed) for seed in range(2)], new_sitting=True)
    do("add_takes", "_background", [NewTake(said("volume").recording)], "talk")
    do("add_takes", "up", [said(kind="lips")])
    do("set_spoken", "up", "Louder"), do("rename_word", "up", "louder"), do("remove_word", "x")
    do("correct_take", ups[0], "down"), do("undo", 1), do("undo"), do("redo"), do("undo")
    do("remove_take", ups[1]), do("remove_word", "light"), do("restore_take", ups[1])
    do("add_takes", ["down", "louder"], [said("down", 7), said("up", 7)])
    do("add_takes", "lamp", [said("light")], spoken={"lamp": "Light"}), do("read"), do("undo")
    do("add_words", ["tea"], spoken={"tea": "Tea, please"})
    do("rename_word", "tea", "chai", drop_takes=True), do("configure", {"diary_days": -1})
    do("configure", {"wake": "Louder", "always_on": ["down", "nine"], "sentence_timeout": 8.5})
    entry = DiaryEntry(datetime.now(UTC).isoformat(), "ask", "down", 0.25, "unsure", "Nearly")
    do("write_diary", entry), do("read_diary"), do("configure", {"diary_days": 2})
    do("write_diary", entry, said("down")), do("read_attempt", "none")
    attempt = teaching.read_attempt(do("read_diary")[0].id)
    answers.append((attempt.start, attempt.end, attempt.recording.values.sum()))
    do("review_word", "down"), do("review_word", "chai")
    do("export_to", archive := io.BytesIO()), do("import_from", archive)
    do("import_from", io.BytesIO(b"damaged"), replace=True), do("erase")
    do("import_from", archive), do("read_diary"), do("configure", {"wake": ""})
    do("review_take", ups[2]), do("train"), do("read")
    do("empty_bin"), do("undo"), do("erase"), do("read")
    return re.sub(r"[0-9a-f]{32}|\d{4}-[^']*", "", "\n".join(map(repr, answers))).splitlines()


def test_a_server_answers_as_a_folder_does(ana, tmp_path):
    answers = lesson(ana)
    assert answers == lesson(Store(tmp_path))
    assert any("accuracy=1.0" in answer for answer in answers)


def test_a_long_take_with_gaps_and_named_columns_comes_back_as_it_was_sent(ana):
    recording = hide(said(fps=1500).recording, 0.1, 0.2)
    recording = replace(recording, columns=tuple("abcdef"))
    (take,) = ana.add_takes("up", [NewTake(recording)]).takes
    kept = ana.read_take(take)
    assert kept.columns == recording.columns
    assert np.array_equal(kept.seen, recording.seen)
    assert np.array_equal(kept.values[kept.seen], recording.values[kept.seen])


def test_a_persons_bank_serves_under_their_name_and_follows_their_takes(
    ana, replica, tmp_path, monkeypatch
):
    quick_training(monkeypatch)
    teach(ana, "up", 2), teach(ana, "down", 2)
    (tmp_path / "ana.bank").write_bytes(ana.read_bank())
    with Client(replica.address, bank="ana") as client:
        assert client.get_bank().fingerprint == load_bank(tmp_path / "ana.bank").fingerprint
        assert client.recognize(said("down", 9).recording).alternatives[0].word == "down"
        ana.remove_word("down")
        assert ana.train().words == client.get_bank().words == ("up",)
        ana.remove_word("up")
        assert status(client.get_bank)[0] == status(ana.read_bank)[0] == "NOT_FOUND"
    assert metric(replica.metrics_address, "lipdrift_trainings_total", outcome="trained") >= 2
    assert metric(replica.metrics_address, "lipdrift_people") == 1


async def test_replicas_share_what_is_taught_and_an_erase_ends_streams_on_all(ana, replica, people):
    async with server(teach=people, watch_interval=0.1) as other:
        with TeacherClient(other.address, "ana") as there:
            first = ana.add_takes("up", [said()], request_id="1")
            assert await asyncio.to_thread(there.add_takes, "up", [said()], request_id="1") == first
        assert counts(ana) == {"up": 1}
        await asyncio.to_thread(ana.train)
        async with stub(replica.address) as here, stub(other.address) as there:
            token = metadata(Security(), replica.address)
            streams = [await open_stream(each, config(bank="ana"), token) for each in (here, there)]
            ana.erase()
            ana.add_words(["somebody else's"])
            assert [(await ending(stream))[0] for stream in streams] == [Code.NOT_FOUND] * 2
    ana.erase()
    assert {path.name for path in people.rglob("*")} <= {".people.lock", ".uploads"}


def test_a_phones_video_and_images_are_measured_and_never_cached(ana, replica, people, data):
    source = data / "grid" / "s1" / "bbaf3s.mp4"
    images = [
        {"frames": {"frames": [{"time": time, "image": cv2.imencode(".png", image)[1].tobytes()}]}}
        for time, image in itertools.islice(video_images(source), 15)
    ]
    ana.add_words(["up"])
    unique = people.parent / "unique.mp4"  # no other test can have cached it
    unique.write_bytes((data / "variants" / "1080p.mp4").read_bytes() + b"\0\0\0\x08free")
    added = upload(
        replica.address, UP, *video(unique), {"take": {"start": 0.25, "end": 0.5}}, *images
    )
    assert [take.start for take in ana.read().takes] == [None, 0.25]
    phone, sent = map(ana.read_take, added.change.takes)
    assert np.allclose(sent.values, read_measurements(source).values[:15], atol=1e-4)
    assert (phone.kind, len(phone), phone.seen.all()) == ("lips", 75, True)
    assert not added.warnings
    assert not cache.forget(unique)
    cut = people.parent / "cut.avi"
    cut.write_bytes((data / "variants" / "webcam-mjpeg.avi").read_bytes()[:300_000])
    (warning,) = upload(replica.address, UP, *video(cut)).warnings
    assert re.fullmatch("take 1: [^/]*cut short[^/]*", warning)
    assert not any((people / ".uploads").iterdir())


@pytest.mark.parametrize(
    ("requests", "cause"),
    [
        ([FRAMES], "must hold config"),
        ([UP], "must hold frames or a video"),
        ([UP, UP], "after the first"),
        ([UP, FRAMES, {"take": {}}], "must hold frames or a video"),
        ([UP, FRAMES, {"video": b"x"}], "not both"),
        ([UP, FRAMES, FRAMES], "take 1: .* must rise"),
        ([UP, FRAMES, {"take": {"kind": 1}}, FRAMES], "take 2: .*lips cannot have 6"),
        ([UP, {"take": {"kind": 9}}, FRAMES], "no kind"),
        ([UP, {"take": {"columns": ["a"]}}, FRAMES], "6 distinct names"),
        ([UP, FRAMES, {"frames": {"frames": [{"time": 5}]}}], "must hold measurements"),
        ([UP, FRAMES, {"frames": {"frames": [{"time": 5, "measurements": {}}]}}], "has 0 values"),
        ([UP, FRAMES, {"frames": {"frames": [{"time": 500, "no_face": {}}]}}], "120 s"),
        ([UP, {"frames": {"frames": [{"no_face": {}}]}}], "no face"),
        ([UP, {"frames": {}}], "no face"),
        ([UP, {"video": b""}], "take 1: .*empty"),
        ([UP, {"video": b"not a video"}], "take 1: [^/]*$"),
        ([UP, {"take": {"kind": 2}}, {"frames": {"frames": [{"image": b"x"}]}}], "not JPEG"),
        ([{"config": {"person": "ana", "word": "\a"}}, FRAMES], "control"),
    ],
)
def test_a_bad_upload_is_refused_by_its_cause_and_leaves_nothing(
    ana, replica, people, requests, cause
):
    ana.add_words(["up"])
    code, message = status(upload, replica.address, *requests)
    assert code == "INVALID_ARGUMENT"
    assert re.search(cause, message)
    assert counts(ana) == {"up": 0}
    assert not any((people / ".uploads").iterdir())


def test_any_name_is_a_person_of_their_own_and_never_a_path(replica, people):
    names = sorted(["Ana", "ana", "..", "../up", "a/b", "%41na", ".uploads", "谢" * 26])
    for name in names:
        assert ask(replica.address, "CreatePerson", person=name).created
    assert not ask(replica.address, "CreatePerson", person=" ana").created
    assert ask(replica.address, "ListPeople").people == names
    assert len({path.name.lower() for path in people.iterdir() if path.name[0] != "."}) == 8
    assert all(ask(replica.address, "ErasePerson", person=name).erased for name in names)
    assert not ask(replica.address, "ErasePerson", person="ana").erased
    for name in ("", "*", "a,b", "x" * 81, "\0"):
        assert status(ask, replica.address, "CreatePerson", person=name)[0] == "INVALID_ARGUMENT"
    assert status(ask, replica.address, "CreatePerson", person="default")[0] == "ALREADY_EXISTS"
    assert status(upload, replica.address, UP, FRAMES)[0] == "NOT_FOUND"


@pytest.mark.parametrize(
    ("quota", "label", "cause"),
    [
        ({"max_people": 1}, "people", "--max-people"),
        ({"max_takes": 1}, "person", "at most 1 takes"),
        ({"max_person_bytes": 2500}, "person", "2,500 bytes"),
        ({"max_upload_bytes": 2500}, "upload", "--max-upload-bytes"),
    ],
)
async def test_each_quota_refuses_with_its_limit(tmp_path, quota, label, cause):
    def exceed(address):
        with TeacherClient(address, "ana") as ana, TeacherClient(address, "bo") as bo:
            teach(ana, "up")
            teach(bo, "up")
            teach(ana, "up", 2 if label == "upload" else 1)

    async with server(teach=tmp_path, metrics_port=0, **quota) as running:
        code, message = await asyncio.to_thread(status, exceed, running.address)
        assert metric(running.metrics_address, "lipdrift_quota_refusals_total", quota=label) == 1
    assert (code, cause in message) == ("RESOURCE_EXHAUSTED", True)
    assert counts(Store(tmp_path / "ana")) == {"up": 1}


async def test_every_method_needs_a_token_that_may_write_that_person(tmp_path):
    (tmp_path / "tokens").write_text("old\nhers write: ana\nhis write: bo\n")
    teach(Store(tmp_path / "people" / "ana"), "_background")

    def codes(address, token):
        with grpc.insecure_channel(address) as channel:
            for method in pb.DESCRIPTOR.services_by_name["Teacher"].methods:
                if method.name != "ListPeople":
                    fields = UP if method.name == "AddTakes" else {"person": "ana"}
                    request = getattr(pb, method.input_type.name)(**fields).SerializeToString()
                    send = channel.unary_stream(f"/lipdrift.v1.Teacher/{method.name}")
                    yield status(list, send(request, metadata=[("authorization", token)]))[0]

    def people_of(address, token):
        (tmp_path / "token").write_text(token)
        with TeacherClient(address, "", security=Security(token_file=tmp_path / "token")) as client:
            return client.people()

    async with server(teach=tmp_path / "people", token_file=tmp_path / "tokens") as running:
        for token, listed in (("old", ()), ("his", ()), ("hers", ("ana",))):
            assert await asyncio.to_thread(people_of, running.address, token) == listed
            if not listed:
                refused = await asyncio.to_thread(set, codes(running.address, f"Bearer {token}"))
                assert refused == {"PERMISSION_DENIED"}


async def test_a_server_without_teach_says_so():
    async with server() as running:
        with TeacherClient(running.address, "ana") as ana:
            code, message = await asyncio.to_thread(status, ana.read)
    assert (code, "--teach" in message) == ("UNIMPLEMENTED", True)


def test_a_damaged_store_names_no_path_to_a_client_and_can_be_erased(ana, people):
    ana.add_words(["up"])
    (people / "ana" / "history.jsonl").write_text("damaged\n")
    code, message = status(ana.read)
    assert (code, str(people) in message) == ("INTERNAL", False)
    ana.erase()
    assert ana.read() == Contents()


def test_an_erase_reaches_the_takes_of_a_folder_that_has_lost_its_notes(ana, people):
    teach(ana, "up")
    (people / "ana" / "folder.json").unlink()
    ana.erase()
    assert not (people / "ana").exists()


def test_the_command_line_teaches_a_person_on_a_server(ana, replica, tmp_path):
    save_measurements(tmp_path / "up.take", said().recording)
    there = "--server", replica.address
    assert "--person" in refusal("words", "add", "up", *there)
    added = run("words", "add", "up", tmp_path / "up.take", *there, "--person", "ana")
    assert "1 word from 1 take" in added.stdout
    assert run("words", "list", *there).stdout == "ana\n"
    assert "no word 'down'" in refusal("words", "remove", "down", *there, "--person", "ana")
    run("words", "undo", *there, "--person", "ana")
    assert counts(ana) == {}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda ana: ana.import_from(io.BytesIO(b"damaged")), "damaged"),
        (lambda ana: ana.add_words(["fine", " "]), "empty"),
        (lambda ana: ana.set_spoken("up", "\a"), "control"),
        (lambda ana: ana.configure({"speak": "say", "delete": "say"}), "cannot both"),
        (lambda ana: ana.add_takes(["up", "\a"], [said(), said()]), "control"),
        (lambda ana: ana.add_takes("up", [said(), said(kind="lips")]), "one kind"),
    ],
)
def test_a_refused_first_change_leaves_nobody_behind(ana, people, tmp_path, change, cause):
    for teaching in ana, Store(tmp_path / "home"):
        with pytest.raises(LipdriftError, match=cause):
            change(teaching)
    assert {path.name for path in people.rglob("*")} <= {".people.lock", ".uploads"}
    assert not (tmp_path / "home").exists()


def test_a_signal_that_single_precision_would_flatten_is_refused(ana, replica):
    recording = said().recording
    offset = replace(recording, values=recording.values.astype(np.float64) + 1e9)
    with pytest.raises(LipdriftError, match="subtract each column's offset"):
        ana.add_takes("up", [NewTake(offset)])
    with Client(replica.address) as client, pytest.raises(LipdriftError, match="subtract"):
        client.recognize(offset)
