"""The Node program, which knows nothing of lipdrift but its .proto files."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.server.harness import Replica, metric

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "node"


def test_it_enrols_recognises_corrects_and_erases_a_person(data, program, tmp_path):
    program("ffmpeg")
    if not (EXAMPLE / "node_modules").is_dir():
        pytest.skip("run `npm install` in examples/node")
    # Posture gives this corpus's words away, so this shows the plumbing and not lipreading.
    # "web" is not taught, so its clip is sure to be a mistake.
    videos = {
        "words": {"begin": (1, 2, 3), "stop": (1, 2, 3)},
        "clips": {"begin": (4,), "web": (4,)},
    }
    for folder, words in videos.items():
        for word, takes in words.items():
            (tmp_path / folder / word).mkdir(parents=True)
            for take in takes:
                shutil.copy(data / "miracl-face" / word / f"0{take}.mp4", tmp_path / folder / word)
    (tmp_path / "tokens").write_text("secret write: ana\n")
    (tmp_path / "token").write_text("secret\n")
    flags = "--max-image-streams", 1, "--token-file", tmp_path / "tokens"

    with Replica("--teach", tmp_path / "people", *flags) as server:
        done = subprocess.run(
            [program("node"), EXAMPLE / "teach.mjs", server.address, "ana", "words", "clips"],
            cwd=tmp_path,
            env=os.environ | {"LIPDRIFT_TOKEN_FILE": "token"},
            capture_output=True,
            encoding="utf-8",
            timeout=600,
        )
        assert done.returncode == 0, done.stderr
        added = metric(server.metrics_address, "lipdrift_takes_added_total")

    # The program corrects whichever clips it does not hear rightly, and hears each of those again.
    assert re.fullmatch(
        r"""done: add 3 takes of “begin”
done: add 3 takes of “stop”
trained: begin, stop from 6 takes
(heard: (stop|nothing) in clips/begin/04.mp4
done: correct a result to “begin”
trained: begin, stop from 7 takes
)?heard: \w+ in clips/begin/04.mp4
heard: \w+ in clips/web/04.mp4
done: correct a result to “web”
trained: begin, stop, web from [78] takes
heard: \w+ in clips/web/04.mp4
erased: ana
""",
        done.stdout,
    ), done.stdout
    assert added == 6 + done.stdout.count("correct a result")
    assert {path.name for path in (tmp_path / "people").rglob("*")} <= {".people.lock", ".uploads"}
