import pytest

from lipdrift.errors import LipdriftError
from lipdrift_training.datasets import read_dataset


def lay_out(root, *paths):
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).touch()
    return root


def test_takes_are_counted_in_order_and_clutter_is_ignored(tmp_path):
    takes = ["007/2.MP4", "007/10.take", "lights on/a/1.jpg", "lights on/b.npy"]
    clutter = [".DS_Store", "007/._2.MP4", "007/Thumbs.db", "007/2.jpg", "__MACOSX/007/2.MP4"]
    rows = read_dataset(lay_out(tmp_path, *takes, *clutter, "notes.txt"))
    assert [(row.path, row.word, row.columns) for row in rows] == [
        ("007/2.MP4", "007", {"take": "1"}),
        ("007/10.take", "007", {"take": "2"}),
        ("lights on/a", "lights on", {"take": "1"}),
        ("lights on/b.npy", "lights on", {"take": "2"}),
    ]


def test_a_level_above_the_words_names_speakers(tmp_path):
    lay_out(tmp_path, "Ann/caf\u00e9/1.mp4", "Bo/cafe\u0301/x/1.png", "_background/1.mp4")
    assert [(row.word, row.columns.get("speaker")) for row in read_dataset(tmp_path)] == [
        ("_background", None),
        ("café", "Ann"),
        ("café", "Bo"),
    ]


def test_a_video_in_no_words_folder_is_mentioned(tmp_path, caplog):
    assert len(read_dataset(lay_out(tmp_path, "yes/1.mp4", "stray.mp4"))) == 1
    assert "stray.mp4" in caplog.text


def test_a_folder_with_no_recording_is_mentioned(tmp_path, caplog):
    assert len(read_dataset(lay_out(tmp_path, "yes/1.mp4", "stop/1.wav"))) == 1
    assert "stop: left out" in caplog.text


def test_one_speaker_may_lack_a_word(tmp_path):
    lay_out(tmp_path, "Ann/yes/1.mp4", "Bo/no/1.mp4", "Bo/yes/.DS_Store")
    assert len(read_dataset(tmp_path)) == 2


@pytest.mark.parametrize(
    ("paths", "cause"),
    [
        (["yes/1.mp4", "no/.DS_Store"], "folder no is empty"),
        (["Ann/yes/1.mp4", "Ann/no/.DS_Store"], "folder Ann/no is empty"),
        (["yes/1.mp4", "yes/old/1.mp4"], "different depths"),
        (["train/Ann/yes/1.mp4"], "has no place"),
        (["1.mp4"], "no takes were found"),
        (["s1/a.mp4", "s1/align/a.align"], "s1/align/a.align would not .* as s1/a.align"),
        (["s1/a.mp4", "s2/a.mp4", "subs/s2/a.srt"], "belongs beside its recording, as s2/a.srt"),
        (["ann/a.mp4", "ann/other.TextGrid"], "give both one name"),
        (["ann/a.mp4", "ann/a.ass"], "a.ass: labels of this format are not read"),
        (["caf\udce9/1.mp4"], "is not valid text"),
    ],
)
def test_an_ambiguous_layout_is_refused(tmp_path, paths, cause):
    with pytest.raises(LipdriftError, match=cause):
        read_dataset(lay_out(tmp_path, *paths))


def test_an_alignment_labels_the_video_beside_it(tmp_path):
    lay_out(tmp_path, "s1/a.mpg")
    lines = "0 5000 sil\r\n5000 12500 bin\r\n12500 13000 sp\r\n13000\t25000 no\r\n\r\n"
    (tmp_path / "s1/a.align").write_bytes(lines.encode())
    for source in tmp_path, tmp_path / "s1", tmp_path / "s1/a.mpg":
        spans = [(row.word, row.start, row.end) for row in read_dataset(source)]
        assert spans == [("bin", 0.2, 0.5), ("no", 0.52, 1)]
    assert read_dataset(tmp_path)[0].columns == {"speaker": "s1"}


@pytest.mark.parametrize("line", ["0.2 0.5 bin", "500 100 bin", "100 500"])
def test_a_faulty_alignment_gives_file_and_row(tmp_path, line):
    (lay_out(tmp_path, "a.mpg") / "a.align").write_text(f"0 100 sil\n{line}\n")
    with pytest.raises(LipdriftError, match=r"a\.align: row 2"):
        read_dataset(tmp_path)


@pytest.mark.parametrize("folder", ["align", "word_alignments", "TextGrids", "ELAN-v2"])
def test_labels_in_a_folder_next_to_the_data_are_noticed(tmp_path, folder):
    lay_out(tmp_path, "video/s1/a.mpg", f"{folder}/s1/a.align")
    with pytest.raises(LipdriftError, match=rf"\.\./{folder}/s1/a\.align .* as s1/a\.align"):
        read_dataset(tmp_path / "video")
    lay_out(tmp_path, f"{folder}/s1/a.mpg")  # which makes it a data set of its own
    assert len(read_dataset(tmp_path / "video")) == 1


def test_a_take_beside_its_copy_is_mentioned(tmp_path, caplog):
    assert len(read_dataset(lay_out(tmp_path, "yes/1.vob", "yes/1.take"))) == 2
    assert "yes/1.take and yes/1.vob count as two takes" in caplog.text


@pytest.mark.parametrize("text", ["path,word\nann/1.mp4,yes", "filename;label\nann/1.mp4;yes"])
def test_a_list_of_takes_under_another_name_is_not_passed_over(tmp_path, text):
    (lay_out(tmp_path, "ann/1.mp4") / "labels.csv").write_text(text)
    with pytest.raises(LipdriftError, match=r"labels\.csv would not be used: give it as DATA"):
        read_dataset(tmp_path)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("words.csv", "path,word\nall/clips/ann/1.mp4,yes"),
        ("all/words.csv", "path,word\nann/1.mp4,yes"),
        ("all/train.tsv", "path\tword\tstart\tend\nclips/ann/1.mp4\tann\t1\t2"),
        ("all/labels/list.csv", "filename;label\nann\\1.mp4;yes"),
    ],
)
def test_a_list_above_or_beside_the_data_is_not_passed_over(tmp_path, name, text):
    (lay_out(tmp_path, "all/clips/ann/1.mp4", name) / name).write_text(text)
    with pytest.raises(LipdriftError, match=f"{name.split('/')[-1]} would not be used"):
        read_dataset(tmp_path / "all/clips")


def test_a_list_above_that_agrees_or_is_about_other_files_is_no_fault(tmp_path):
    lay_out(tmp_path, "clips/yes/1.mp4")
    (tmp_path / "words.csv").write_text("path,word\nclips/yes/1.mp4,Yes\nother/1.mp4,no")
    assert len(read_dataset(tmp_path / "clips")) == 1


def test_among_labelled_recordings_a_folder_names_only_a_known_word(tmp_path, caplog):
    lay_out(tmp_path, "s1/a.mp4", "s1/a.take", "s1/b.mp4", "s2/c.mp4", "bin/1.mp4")
    (lay_out(tmp_path, "_background/1.mp4") / "s1/a.align").write_text("0 5000 bin")
    assert [(row.path, row.word) for row in read_dataset(tmp_path)] == [
        ("_background/1.mp4", "_background"),
        ("bin/1.mp4", "bin"),
        ("s1/a.mp4", "bin"),
    ]
    assert all(f"skipped {path}" in caplog.text for path in ("s1/a.take", "s1/b.mp4", "s2/c.mp4"))


def test_a_text_file_is_a_take_only_if_it_holds_numbers(tmp_path, caplog):
    lay_out(tmp_path, "yes/1.mp4", "yes/2.mp4")
    (tmp_path / "yes/1.txt").write_text("Yes.")
    (tmp_path / "yes/2.txt").write_text("Text: GOOD MORNING\nClip start: 1428.12\nDuration: 0.42\n")
    (tmp_path / "yes/3.txt").write_text("0.1 0.2 0.3\n0.4 0.5 0.6\n")
    (tmp_path / "yes/README.txt").write_text("Recorded in May 2024.")
    assert [row.path for row in read_dataset(tmp_path)] == ["yes/1.mp4", "yes/2.mp4", "yes/3.txt"]
    (warning,) = caplog.messages
    assert "2.txt: no labels are read from it" in warning


@pytest.mark.parametrize(
    ("paths", "warning"),
    [
        (["s1/a.mp4", "s2/a.mp4"], "the folders 's1', 's2' are taken as words"),
        (["ABOUT/train/1.mp4", "ABOUT/val/1.mp4"], "the folders 'train', 'val' are taken as words"),
        (["ann/1.mp4", "ann/1.json"], "1.json: no labels are read from it"),
        (["ann/1.mp4", "labels.xlsx"], "labels.xlsx: not read"),
    ],
)
def test_signs_that_a_folder_names_no_word_are_mentioned(tmp_path, paths, warning, caplog):
    read_dataset(lay_out(tmp_path, *paths))
    assert warning in caplog.text


def test_the_reported_layouts_of_grid_teach_no_speakers_name(data, caplog):
    case = data.parent / "cases/grid-align-elsewhere"
    with pytest.raises(LipdriftError, match=r"belongs beside its recording, as s1/a\.align"):
        read_dataset(case / "apart")
    words = [row.word for row in read_dataset(case / "one-missing")]
    assert words == ["bin", "blue", "at", "f", "three", "soon"]
    assert "skipped s1/b.mp4" in caplog.text
