import re
import socket
from dataclasses import replace

import numpy as np
import pytest

from lipdrift import LipdriftError, load_bank
from lipdrift_app.commands.demo import demo
from lipdrift_app.demonstration import USUAL_WORDS, Script, stream_script


def test_the_demo_needs_no_download_and_ignores_a_proxy(lipdrift, tmp_path, monkeypatch):
    monkeypatch.setenv("LIPDRIFT_CACHE", str(tmp_path))
    with socket.socket() as proxy:  # bound but not listening, so it refuses whatever comes
        proxy.bind(("127.0.0.1", 0))
        for name in ("http_proxy", "https_proxy", "grpc_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        for name in ("no_proxy", "no_grpc_proxy"):
            monkeypatch.delenv(name, raising=False)
        said = lipdrift("demo", "seven", "four").stdout
    for word in ("seven", "four"):
        assert re.search(rf"^{word} +[\d.-]+ s  {word}  \d+%$", said, re.MULTILINE)
    for phrase in ("is generated", "127.0.0.1:", "Read 2 of 2", "lipdrift live", "recognize VIDEO"):
        assert phrase in said
    assert not list(tmp_path.iterdir())


def test_a_word_that_the_bank_lacks_is_refused_before_anything_starts(capsys, monkeypatch):
    monkeypatch.setenv("GRPC_VERBOSITY", "NONE")  # the command would leave it set
    with pytest.raises(LipdriftError, match="no word 'eleven'"):
        demo(["eleven"])
    assert not capsys.readouterr().out


def test_the_usual_script_is_a_few_different_words_and_lasts_a_few_seconds():
    script = Script.write(load_bank(None), (), np.random.default_rng(0))
    assert len(set(script.words)) == USUAL_WORDS
    assert 10 < script.seconds < 15


async def test_turns_in_which_nothing_is_read_are_reported():
    script = Script.write(load_bank(None), ["four"], np.random.default_rng(0))
    silent_around = replace(
        script,
        words=("one", "four", "two"),
        ends=np.array([0.1, script.seconds - 0.1, script.seconds]),
    )
    heard = [(turn, r and r.word) async for turn, r in stream_script(silent_around, lambda _: None)]
    assert heard == [(0, None), (1, "four"), (2, None)]
