import re
import socket
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest

from lipdrift import LipdriftError, Result, load_bank
from lipdrift.generate import draw_path
from lipdrift_app.commands.demo import _summary, demo
from lipdrift_app.output.terminal import describe_result
from lipdrift_app.recognition.demonstration import USUAL_WORDS, DemoScript, stream_script
from tests.speech import finals, hear


def test_the_demo_needs_no_download_and_ignores_a_proxy(lipdrift, tmp_path, monkeypatch):
    monkeypatch.setenv("LIPDRIFT_CACHE", str(tmp_path))
    monkeypatch.delenv("LIPDRIFT_MODELS", raising=False)
    with socket.socket() as proxy:  # bound but not listening, so it refuses whatever comes
        proxy.bind(("127.0.0.1", 0))
        for name in ("http_proxy", "https_proxy", "grpc_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        for name in ("no_proxy", "no_grpc_proxy"):
            monkeypatch.delenv(name, raising=False)
        said = lipdrift("demo", "seven", "four").stdout
    script = DemoScript.write(load_bank(None), ["seven", "four"], np.random.default_rng(0))
    results = finals(hear(load_bank(None), script.movement))
    assert re.findall(r"[\d.]+-[\d.]+ s  .*", said) == [describe_result(r).strip() for r in results]
    right = {r.word for r in results if r.word and r.word == script.words[script.turn(r)]}
    for phrase in ("is generated", "127.0.0.1:", f"Read {len(right)} of 2", "(no word)"):
        assert phrase in said
    assert not list(tmp_path.iterdir())


def test_a_word_that_the_bank_lacks_is_refused_before_anything_starts(capsys, monkeypatch):
    monkeypatch.setenv("GRPC_VERBOSITY", "NONE")  # the command would leave it set
    with pytest.raises(LipdriftError, match="no word 'eleven'"):
        demo(["eleven"])
    assert not capsys.readouterr().out


def test_the_usual_script_draws_a_few_words_once_and_then_an_untaught_movement():
    bank = load_bank(None)
    with mock.patch("lipdrift.generate.draw_path", wraps=draw_path) as draw:
        script = DemoScript.write(bank, (), np.random.default_rng(0))
    assert (len(set(script.words[:-1])), script.words[-1]) == (USUAL_WORDS, None)
    assert draw.call_count == USUAL_WORDS + 1
    assert 10 < script.seconds < 18


def test_the_summary_counts_what_was_read_right_or_wrong():
    sure = Result("one", 0.9, 0, 1, ())
    results = {0: sure, 1: sure, 2: replace(sure, word=None, asked=True), 4: sure}
    assert _summary(["one", "two", "six", "nine", None], results) == (
        "Read 1 of 4 generated words correctly. Asked about: 1. Refused: 0. No result: 1. "
        "Misread: 1.\n"
        "The untaught movement was wrongly accepted."
    )


async def test_turns_in_which_nothing_is_read_are_reported():
    script = DemoScript.write(load_bank(None), ["four"], np.random.default_rng(0))
    still = replace(script, movement=script.movement.between(0, 0.3))
    assert [pair async for pair in stream_script(still, lambda _: None)] == [(0, None), (1, None)]
