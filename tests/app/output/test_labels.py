"""What `recognize --format` writes is a data set."""

import pytest

from lipdrift_app.output.labels import SUFFIXES, TimedWord, Transcript, format_labels
from lipdrift_training.datasets import read_dataset
from tests.app.shell import QUICKLY, matrix, run, saved
from tests.speech import FPS, labelled, taught

VOCABULARIES = {
    "numbers": ["7", "007", "1.5"],
    "one": ["yes"],
    "marks": ['say "on"', "it's", "a, b; c", "R&D", "#1", "-", "=1", "grüß", "開く"],
    "markup": ["<unk>", "a < b", "{x}", "&amp;"],
    "keywords": ["NOTE", "WEBVTT", "word", "start", "nan", 'text = "x"'],
}


@pytest.mark.parametrize("words", VOCABULARIES.values(), ids=VOCABULARIES)
@pytest.mark.parametrize("kind", SUFFIXES)
def test_written_labels_read_back_beside_their_video_or_by_name(kind, words, tmp_path, caplog):
    video, file = tmp_path / "clip.mp4", tmp_path / f"clip{SUFFIXES[kind]}"
    video.touch()
    labels = [TimedWord(500 * i, 500 * i + 321, word, 0.9) for i, word in enumerate(words)]
    text = format_labels(kind, [Transcript(str(video), 9.0, labels)], tmp_path)
    file.write_text(text, encoding="utf-8")
    for data in tmp_path, file, video:
        assert [(row.source, row.word, row.start, row.end) for row in read_dataset(data)] == [
            (video, word, start / 1000, end / 1000) for start, end, word, _ in labels
        ]
    assert not caplog.text


@pytest.mark.parametrize("suffix", SUFFIXES.values())
def test_what_was_recognised_evaluates_as_right(suffix, tmp_path):
    said = labelled(1, "up", 1, "down", 1)
    recording, bank = matrix(said[0].recording, tmp_path / "talk.npy"), saved(taught(), tmp_path)
    run("recognize", recording, "--bank", bank, "--fps", FPS, "-o", recording.with_suffix(suffix))
    assert "100.0% (2 of 2)" in run("evaluate", tmp_path, "--bank", bank, *QUICKLY).stdout
