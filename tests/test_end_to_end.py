"""From real video, through a trained bank and a server in its own process, to words."""

import csv
import json
import re
import subprocess
import tomllib
from pathlib import Path

from lipdrift.bank.file import load_bank
from lipdrift.features import lip_model
from lipdrift_training import TrainingOptions, load_takes, read_dataset, train
from tests.app.shell import run
from tests.server.harness import Replica, metric
from tests.speech import accepted, hear


def test_a_bank_from_five_takes_names_the_other_five_through_a_server(data, lipdrift, tmp_path):
    # Posture gives this corpus's words away, so this shows the plumbing and not lipreading.
    corpus, bank = data / "miracl-face", tmp_path / "words.bank"
    with (corpus / "words.csv").open() as file:
        words = {
            str(corpus / r["path"]): r["word"] for r in csv.DictReader(file) if int(r["take"]) > 5
        }
    lipdrift("train", corpus / "words.csv", "--where", "take=1,2,3,4,5", "-o", bank)
    with Replica("--bank", bank) as server:
        done = lipdrift("recognize", "--single", "--json", "--server", server.address, *words)
        results = [json.loads(line) for line in done.stdout.splitlines()]
        assert [result["input"] for result in results] == list(words)
        assert len(results) == 50
        assert sum(r["alternatives"][0]["word"] == words[r["input"]] for r in results) >= 45
        assert all(result["word"] in (None, words[result["input"]]) for result in results)
        assert sum(result["outcome"] != "refuse" for result in results) >= 40

        address, matches = server.metrics_address, sum(bool(r["word"]) for r in results)
        assert metric(address, "lipdrift_results_total", outcome="match") == matches
        assert metric(address, "lipdrift_results_total") == 50
        assert metric(address, "lipdrift_confidence_count") == 50
        assert metric(address, "lipdrift_frames_total") > 50
        assert metric(address, "grpc_server_started_total", grpc_method="StreamingRecognize") == 50

        command = "evaluate", corpus / "words.csv", "--where", "take=6", "--json", "--jobs", 1
        here, there = (
            json.loads(lipdrift(*command, *place).stdout)
            for place in (("--bank", bank), ("--server", server.address))
        )
        assert [take["predicted"] for take in here["takes"]] == [
            take["predicted"] for take in there["takes"]
        ]


def test_the_quick_starts_programs_run_for_its_commands_and_not_for_other_words(
    data, tmp_path, monkeypatch
):
    page = Path(__file__).parents[1] / "docs" / "quickstart.md"
    (actions,) = re.findall(r"```toml\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LIPDRIFT_HOME", str(tmp_path / "home"))
    Path("actions.toml").write_text(actions)
    # The corpus's first two words stand in for the two phrases. Its other eight are untaught.
    folders = sorted(path for path in (data / "miracl-face").iterdir() if path.is_dir())
    phrases = dict(zip(folders, (a["say"] for a in tomllib.loads(actions)["action"]), strict=False))
    for folder, phrase in phrases.items():
        run("words", "add", phrase, *sorted(folder.glob("*.mp4"))[:3])

    def programs_run(folders):
        videos = [video for folder in folders for video in sorted(folder.glob("*.mp4"))[3:]]
        lines = run("recognize", *videos, "--actions", "actions.toml", "--json").json()
        return sum(line.get("action") == "done" for line in lines) / len(videos)

    assert programs_run(folders[2:]) <= 0.1
    Path("memos.txt").unlink(missing_ok=True)
    assert programs_run(folders[:2]) >= 0.5
    assert Path("memos.txt").exists()


def test_words_added_to_a_bank_of_other_people_do_not_draw_the_same_faces_other_words(data):
    takes = list(load_takes(read_dataset(data / "miracl-face")))
    added = sorted({take.word for take in takes})[:3]
    lesson = [t for t in takes if t.word in added and int(t.columns["take"]) <= 3]
    bank = train(lesson, TrainingOptions(quick=True), base=load_bank()).bank
    heard = {True: [], False: []}
    for take in (take for take in takes if int(take.columns["take"]) > 3):
        heard[take.word in added].append(accepted(hear(bank, take.recording)))
    assert sum(map(bool, heard[False])) <= 0.15 * len(heard[False])
    assert sum(map(bool, heard[True])) >= 0.25 * len(heard[True])


def test_a_bank_trained_at_30_fps_reads_video_at_another_rate(data, program, lipdrift, tmp_path):
    corpus, bank, words = data / "miracl-face", tmp_path / "words.bank", ["begin", "stop", "web"]
    for word in words:
        (tmp_path / "data" / word).mkdir(parents=True)
        for take in ("01.mp4", "02.mp4", "03.mp4"):
            retimed = "-vf", "framerate=30", "-preset", "ultrafast", tmp_path / "data" / word / take
            command = [program("ffmpeg"), "-v", "error", "-i", corpus / word / take, *retimed]
            subprocess.run(command, stdin=subprocess.DEVNULL, check=True)
    for features, rate in [(("--features", "contour+intensity"), 30), ((), lip_model.RATE)]:
        run("train", tmp_path / "data", "-o", bank, "--jobs", 1, *features)
        assert load_bank(bank).rate == rate
    videos = [corpus / word / take for word in words for take in ("06.mp4", "07.mp4")]
    with Replica("--bank", bank) as server:
        done = lipdrift("recognize", "--single", "--json", "--server", server.address, *videos)
    best = [json.loads(line)["alternatives"][0]["word"] for line in done.stdout.splitlines()]
    assert best == [video.parent.name for video in videos]
