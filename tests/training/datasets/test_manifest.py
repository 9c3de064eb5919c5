import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipdrift.errors import LipdriftError
from lipdrift_training.datasets import read_dataset


def read(folder, text, where=()):
    (folder / "words.csv").write_bytes(text.encode())
    return read_dataset(folder, where)


@pytest.mark.parametrize(
    "text",
    [
        "path,word,start,end,speaker\nclips/a.mp4,yes,0.5,1.25,Ann\n",
        "path,word,Start (s),End\uff08seconds\uff09,speaker\nclips/a.mp4,yes,0.5,1.25,Ann\n",
        "\ufeffPath; WORD ;Start;End;Speaker\r\nclips\\a.mp4; yes ;0,5;1,25;Ann\r\n",
        'path, word, start, end, speaker\r"clips/a.mp4", "yes", "0,5", "1,25", Ann',
        "Takes, May;;\n\nspeaker;end;start;word;path;;\n;;;;\nAnn;1.25;.5;yes;clips/a.mp4;;\n;;\n",
        "path\tword\tstart\tend\tspeaker\n" * 2 + "clips/a.mp4\tyes\t0.5\t1.25\tAnn\n",
    ],
)
def test_a_manifest_reads_alike_however_it_was_saved(tmp_path, text):
    (row,) = read(tmp_path, text)
    assert (row.word, row.start, row.end, row.context) == ("yes", 0.5, 1.25, True)
    assert (row.source, row.columns) == (tmp_path / "clips/a.mp4", {"speaker": "Ann"})


@pytest.mark.parametrize(
    ("names", "cells"),
    [
        ("start_time,end_time", "0.9,1.08"),
        ("startTime,endTime", "0.9,1.08"),
        ("Begin Time (s),End Time (s)", "0.9,1.08"),
        ("Begin Time - hh:mm:ss.ms,End Time - hh:mm:ss.ms", "00:00:00.900,00:00:01.080"),
        ("Begin Time - PAL,Begin Time - msec,End Time - msec,Duration - PAL", "0:22,900,1080,0:4"),
        ("start_ms,stop_ms", "900,1080"),
        ("tmin,tmax", "0.9,1.08"),
        ("from,to", "0.9,1.08"),
        ("from,end", "0.9,1.08"),
        ("startsec,endsec", "0.9,1.08"),
        ("Begin Time - ss.msec,Begin Time - msec,End Time - msec", "0.9,900,1080"),
        ("onset,offset", "0.9,1.08"),
        ("start,duration", "0.9,0.18"),
        ("offset,duration", "0.9,0.18"),
        ("start,end,duration,confidence", "0.9,1.08,3.0,0.97"),
    ],
)
def test_spans_are_read_as_annotation_tools_name_them(tmp_path, names, cells, caplog):
    (row,) = read(tmp_path, f"path,word,{names}\na.mp4,blue,{cells}\n")
    assert (row.start, row.end, caplog.text) == (0.9, 1.08, "")


def test_the_reported_manifests_keep_their_spans(data):
    manifests = list((data.parent / "cases/span-columns-ignored").glob("*.?sv"))
    spans = {tuple((row.start, row.end) for row in read_dataset(one)) for one in manifests}
    assert (len(manifests), spans) == (4, {((0.9, 1.08), (1.2, 1.45))})


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("path,word,Anfang,Ende\na.mp4,yes,0.9,1.08", "'anfang', 'ende' is not read as a time"),
        ("path,word,t0,t1\na.mp4,yes,900,1080", "'t0', 't1' is not read"),
        ("path,word,st,et\na.mp4,yes,900,1080", "'st', 'et' is not read"),
        ("path,word,start,fin\na.mp4,yes,0.9,1.08", "'fin' is not read"),
        ("path,word,when\na.mp4,yes,0:01-0:02", "'when' is not read"),
        ("path,word,duration\na.mp4,yes,3", "'duration' is not read"),
        ("path,word,start,length\na.mp4,yes,1,2", "'length' is not read"),
        ("path,word,t0,end\na.mp4,yes,0.9,", "'t0' is not read"),
    ],
)
def test_columns_that_may_be_a_span_are_mentioned(tmp_path, text, warning, caplog):
    assert read(tmp_path, text)[0].end is None
    assert warning in caplog.text


def test_a_span_that_r_left_empty_is_the_whole_recording(tmp_path):
    (row,) = read(tmp_path, '"","path","word","start","end"\n"1","a.mp4","NA",NA,NA\n')
    assert (row.word, row.start, row.end) == ("NA", None, None)


def test_a_row_with_no_length_is_named_and_skipped(tmp_path, caplog):
    rows = read(tmp_path, "path,word,start,end\na.mp4,yes,1,1\na.mp4,no,1,2\n")
    assert [row.word for row in rows] == ["no"]
    assert "skipped 'yes' (words.csv row 2)" in caplog.text


def test_tiers_that_are_read_together_are_mentioned(tmp_path, caplog):
    assert len(read(tmp_path, "path,word,tier\na.mp4,blue,words\nb.mp4,b,phones\n")) == 2
    assert "'phones', 'words' are all read" in caplog.text


def test_the_corpora_and_the_pages_folder_load_without_a_word(data, caplog):
    manifests = [file for file in data.glob("*/words.csv") if file.stat().st_size < 1_000_000]
    manifests += Path("tests").glob("**/generated-folder-1/words.csv")
    assert len(manifests) > 7
    assert all(read_dataset(manifest)[0].source.exists() for manifest in manifests)
    assert not caplog.text


def test_the_first_header_counts(tmp_path):
    assert read(tmp_path, "Path,Word\na.mp4,a;path;word;b\n")[0].word == "a;path;word;b"


def test_a_word_that_was_escaped_for_spreadsheets_is_read_back(tmp_path):
    assert [row.word for row in read(tmp_path, "path,word\na,'=up\nb,'tis\n")] == ["=up", "'tis"]


def test_paths_may_start_where_the_manifest_was_written_from(tmp_path):
    (tmp_path / "lab").mkdir()
    (tmp_path / "lab/a.mp4").touch()
    assert read(tmp_path / "lab", "path,word\nlab/a.mp4,yes")[0].source == tmp_path / "lab/a.mp4"


def test_words_stay_as_typed_but_for_their_unicode_spelling(tmp_path):
    words = ["no", "null", "NA", "007", "1.0", "TRUE", "#1", "=up", "günaydın"]  # noqa: RUF001
    typed = [*words, unicodedata.normalize("NFD", words[-1])]
    rows = read(tmp_path, "path,word\n" + "".join(f"{word}.mp4,{word}\n" for word in typed))
    assert [row.word for row in rows] == [*words, words[-1]]


def test_a_listed_value_that_no_row_has_is_mentioned(tmp_path, caplog):
    assert len(read(tmp_path, "path,word\na.mp4,yes\nb.mp4,no\n", ["word=yes,noo"])) == 1
    assert "no word is 'noo'" in caplog.text


def test_a_file_is_found_under_either_unicode_spelling(tmp_path):
    (tmp_path / unicodedata.normalize("NFD", "café.mp4")).touch()
    (row,) = read(tmp_path, "path,word\ncafé.mp4,yes\n")
    assert row.source.is_file()


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a.mp4,,,,", "the word is empty"),
        (",yes", "the path is empty"),
        ("a.mp4,yes,soon", "start is 'soon'"),
        ("a.mp4,yes,-1", "start is '-1'"),
        ("a.mp4,yes,0,nan", "end is 'nan'"),
        ("a.mp4,yes,2,1", "end 1 is not after start 2"),
        ("a.mp4,yes,,,maybe", "context is 'maybe'"),
        ("a.mp4,yes,0,5,1,5", "6 cells under 5 columns"),
        ('a.mp4,"yes\nb.mp4,no', "a quote is left open"),
        ('a.mp4,"yes\nb.mp4,"no', ".*line break"),
    ],
)
def test_a_fault_gives_file_and_row(tmp_path, row, cause):
    with pytest.raises(LipdriftError, match=rf"words\.csv: row 4: {cause}"):
        read(tmp_path, f"path,word,start,end,context\na.mp4,yes\n\n{row}\n")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,label\na.mp4,yes\n", "`path` and `word`"),
        ("path,word,Word\n", "two columns are named 'word'"),
        ("path,word\n", "lists no takes"),
        ("path,word,start_frame,end_frame\na,b,1,9\n", "'start_frame' is not in seconds"),
        ("path,word,a,b\na.mp4,yes,1,2\na.mp4,no,3,4", "a.mp4 is both 'yes' and 'no'"),
        ("path,word,clip_start,word_start\na,b,0,0.9", "clip_start and word_start differ"),
        ("path;word;start_ms\na;b;1.200", "1.200 may be thousands"),
        ("path,word,offset\na,b,1\n", "the start or the end"),
        ("path,word\n" + "a,b\n" * 500_001, "rows is over the limit"),
        ("path,word\n" + "a" * 2_000_001, "characters in row 2 is over the limit"),
        ("path,word" + "," * 10_000 + "\na,b" * 1000, "cells is over the limit"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_an_unusable_manifest_is_refused(tmp_path, text, cause):
    with pytest.raises(LipdriftError, match=cause):
        read(tmp_path, text)


TAKES = "path,word,Split,take\na,yes,train,1\nb,no,Train,2\nc,no,test,2\nd,no,train,3\n"


def test_a_row_must_meet_every_condition(tmp_path):
    assert [row.path for row in read(tmp_path, TAKES, ["SPLIT=train", "take=1, 2"])] == ["a", "b"]
    assert [row.path for row in read(tmp_path, TAKES, ["word=Yes"])] == ["a"]


@pytest.mark.parametrize(
    ("condition", "cause"),
    [("train", "COLUMN=VALUES"), ("spilt=train", "only .*'split'"), ("split=dev", "'test'")],
)
def test_a_useless_condition_says_what_there_is(tmp_path, condition, cause):
    with pytest.raises(LipdriftError, match=cause):
        read(tmp_path, TAKES, [condition])


@given(st.lists(st.sampled_from([*',,,;"\n\r\t\0\\/ a1.', "a,b,", "-", "inf", "x" * 300])))
def test_any_text_gives_sound_rows_or_one_line(tmp_path_factory, pieces):
    refusal, rows = "", []
    try:
        rows = read(tmp_path_factory.mktemp("fuzz"), "path,word,start,end\n" + "".join(pieces))
    except LipdriftError as error:
        refusal = str(error)
    assert rows or len(refusal.splitlines()) == 1
    assert all(row.word and (row.end is None or row.end > (row.start or 0)) for row in rows)
