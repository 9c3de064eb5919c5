import pytest
from hypothesis import given
from hypothesis import strategies as st

from lipdrift.errors import LipdriftError
from lipdrift_training.datasets import read_dataset

SAID = [("7", 0.9, 1.08), ("café & co", 1.2, 1.45)]


def textgrid(*tiers, short=False):
    def line(name, value):
        return f"{value}\n" if short else f"{name} = {value} \n"

    def heading(text):
        return "" if short else f"{text}\n"

    text = 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n' + line("xmin", 0)
    text += line("xmax", 1.45) + ("<exists>\n" if short else "tiers? <exists>\n")
    text += line("size", len(tiers)) + heading("item []:")
    for number, (name, said) in enumerate(tiers, 1):
        text += heading(f"item [{number}]:") + line("class", '"IntervalTier"')
        text += line("name", f'"{name}"') + line("xmin", 0) + line("xmax", 1.45)
        intervals = [("", 0, 0.5), ("sil", 0.5, 0.9), *said]
        text += line("intervals: size", len(intervals))
        for index, (word, start, end) in enumerate(intervals, 1):
            text += heading(f"intervals [{index}]:") + line("xmin", start) + line("xmax", end)
            text += line("text", f'"{word}"')
    return text.strip()


def eaf(more="", media='MEDIA_URL="file:///elsewhere/s2.mp4"'):
    slots = "".join(
        f'<TIME_SLOT TIME_SLOT_ID="ts{number}" TIME_VALUE="{time}"/>'
        for number, time in enumerate([900, 1080, 1200, 1450], 1)
    )
    words = "".join(
        f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{slot}" TIME_SLOT_REF1="ts{slot}" '
        f'TIME_SLOT_REF2="ts{slot + 1}"><ANNOTATION_VALUE>{word}</ANNOTATION_VALUE>'
        "</ALIGNABLE_ANNOTATION></ANNOTATION>"
        for slot, word in [(3, "café &amp; co"), (1, "7")]
    )
    return (
        '<ANNOTATION_DOCUMENT xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" VERSION="3.0" '
        f'xsi:noNamespaceSchemaLocation="EAFv3.0.xsd"><HEADER><MEDIA_DESCRIPTOR {media}/></HEADER>'
        f'<TIME_ORDER>{slots}</TIME_ORDER><TIER TIER_ID="default"/>'
        f'<TIER TIER_ID="words">{words}</TIER>{more}</ANNOTATION_DOCUMENT>'
    )


def referring(*attributes):
    annotations = "".join(
        f'<ANNOTATION><REF_ANNOTATION ANNOTATION_ID="a{number}" ANNOTATION_REF="a1" {more}>'
        "<ANNOTATION_VALUE>seven</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION>"
        for number, more in enumerate(attributes, 10)
    )
    return f'<TIER TIER_ID="gloss" PARENT_REF="words">{annotations}</TIER>'


SRT = "1\n00:00:00,900 --> 00:00:01,080\n7\n\n2\n00:00:01,200 --> 00:00:01,450\n<i>café\n& co</i>\n"
FILES = [
    ("s2.srt", SRT),
    ("s2.en.SRT", "\ufeff" + SRT.replace("\n", "\r\n")),
    ("s2.mp4.srt", SRT.replace("\n\n", "\n")),
    (
        "s2.vtt",
        "WEBVTT\n\nfirst\n00:00.900 --> 00:01.080 align:start\n<v Ann>7\n\nNOTE not sure\n\n"
        "second\n00:01.200 --> 00:01.450\ncafé<00:00:01.300><c> &amp;</c><00:00:01.400> co\n",
    ),
    ("s2.srt", SRT.replace("\n7\n", "\n\n\u202b7\u202c\n \n")),
    (
        "s2.vtt",
        "WEBVTT\nKind: captions\n\n00:00.900 --> 00:01.080\n \n7\n \n"
        "b\n00:01.200 --> 00:01.450\ncafé\n \n&amp; co\n \n",
    ),
    ("s2.TextGrid", textgrid(("words", SAID), ("notes", []))),
    ("s2.TextGrid", textgrid(("words", SAID), short=True)),
    ("s2.TextGrid", ("\ufeff" + textgrid(("words", SAID))).encode("utf-16-be")),
    ("s2.TextGrid", textgrid(("words", SAID)).replace("0.9 ", "9e-01 ! 7")),
    ("s2.srt", SRT + "\x1a"),
    ("s2.txt", "0.9\t1.08\t7\r\n1.2\t1.45\tcafé & co\r\n".encode("utf-16")),
    ("s2.eaf", eaf()),
    ("session.eaf", eaf()),
    ("s2.txt", "0.900000\t1.080000\t7\n\\\t100.0\t900.0\n1.2\t1.45\tcafé & co\n2\t2.5\t\n"),
    ("s2.txt", "0,9\t1,08\t7\r\n1,2\t1,45\tcafé & co\r\n"),
    ("s2.mp4.txt", "0.9\t1.08\t7\n1.2\t1.45\tcafé & co\n"),
    ("s2.csv", "0.9,1.08,7\n1.2,1.45,café & co\n"),
    ("s2.csv", "Start;End;Label\n0,9;1,08;7\n1,08;1,2;\n1,2;1,45;café & co\n"),
    ("s2.csv", "path,word,start,end\nann/s2.mp4,7,0.9,1.08\nann/s2.mp4,café & co,1.2,1.45\n"),
    ("s2.tsv", "tmin\ttier\ttext\ttmax\n0.9\twords\t7\t1.08\n1.2\twords\tcafé & co\t1.45\n"),
    ("s2.align", "0 22500 sil\n22500 27000 7\n30000 36250 café & co\n"),
]


def labelled(root, name, content):
    (root / "ann").mkdir(exist_ok=True)
    (root / "ann/s2.mp4").touch()
    (root / "ann" / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root / "ann" / name


def said(data, tier=None):
    return [(row.word, row.start, row.end) for row in read_dataset(data, tier=tier)]


@pytest.mark.parametrize(("name", "content"), FILES, ids=[name for name, _ in FILES])
def test_each_format_labels_its_video_in_a_folder_or_as_data(tmp_path, name, content, caplog):
    file = labelled(tmp_path, name, content)
    for data in [tmp_path, file.parent, file, *[tmp_path / "ann/s2.mp4"] * name.startswith("s2")]:
        assert said(data) == SAID
        assert {row.source for row in read_dataset(data)} == {tmp_path / "ann/s2.mp4"}
    assert read_dataset(tmp_path)[0].columns["speaker"] == "ann"
    assert not caplog.text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("s2.TextGrid", textgrid(("gloss", [("seven", 0.9, 1.08)]), ("words", SAID))),
        ("s2.eaf", eaf(referring(""))),
        ("s2.csv", "tier,text,tmin,tmax\ngloss,seven,0.9,1.08\nwords,7,0.9,1.08\n"),
    ],
    ids=["Praat", "ELAN", "table"],
)
def test_one_of_several_tiers_must_be_chosen(tmp_path, name, content):
    labelled(tmp_path, name, content)
    assert said(tmp_path, "Gloss") == [("seven", 0.9, 1.08)]
    assert said(tmp_path, "words")[0] == SAID[0]
    for tier in None, "phones":
        with pytest.raises(LipdriftError, match=rf"{name}: (?=.*--tier)(?=.*'gloss')(?=.*'words')"):
            said(tmp_path, tier)


def test_a_subtitle_may_end_in_a_line_of_digits(tmp_path):
    labelled(tmp_path, "s2.srt", SRT.replace("\n7\n", "\nroom\n12\n"))
    assert said(tmp_path)[0] == ("room 12", 0.9, 1.08)


@pytest.mark.parametrize("recording", ["s2.csv", "s2/1.jpg"])
def test_digits_label_a_table_or_frames_too(tmp_path, recording):
    (tmp_path / recording).parent.mkdir(exist_ok=True)
    (tmp_path / recording).write_text("a,b\n1.5,2\n")
    (tmp_path / "s2.txt").write_text("0.9\t1.08\t7\n")
    assert said(tmp_path) == SAID[:1]


def test_elans_offset_for_a_video_is_added(tmp_path):
    labelled(tmp_path, "s2.eaf", eaf(media='MEDIA_URL="file:///C:/s2.mp4" TIME_ORIGIN="1000"'))
    assert said(tmp_path)[0] == ("7", 1.9, 2.08)


def test_two_label_files_count_once_and_must_agree(tmp_path):
    labelled(tmp_path, "s2.srt", SRT)
    labelled(tmp_path, "s2.eaf", eaf())
    assert said(tmp_path) == SAID
    labelled(tmp_path, "s2.srt", SRT.replace("01,450", "01,950"))
    with pytest.raises(LipdriftError, match=r"s2\.eaf and s2\.srt label ann/s2\.mp4 differently"):
        said(tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "tier", "cause"),
    [
        ("s2.srt", SRT.replace("00:00:01,200", "1.2"), None, "s2.srt: row 5: this is no cue"),
        ("s2.srt", SRT.replace("01,080", "00,080"), None, "row 1: end 0.08 is not after start"),
        ("s2.srt", SRT.encode("latin-1"), None, "save it as UTF-8"),
        ("s2.srt", SRT, "words", "no tiers: drop --tier"),
        ("s2.srt", "", None, "lists no takes"),
        ("s2.txt", "", None, "lists no takes"),
        ("s2.txt", "1\t2\tyes\n3\tno\n", None, "row 2: write start, end and word"),
        ("s2.TextGrid", "ooBinaryFile", None, "not a TextGrid in text form"),
        ("s2.TextGrid", textgrid(("words", SAID), short=True)[:-22], None, "damaged"),
        ("s2.TextGrid", textgrid(("words", SAID)).replace("= 4", "= 3"), None, "mend its sizes"),
        ("s2.TextGrid", textgrid(("words", [("a", -0.2, 1)])), None, "starts before"),
        ("s2.txt", "words\t\t0.9\t1.08\t0.18\tblue\n", None, "write start, end and word"),
        ("s2.txt", "0:00.9\t0:01.08\tblue\n", None, "write start, end and word"),
        ("s2.txt", "0.9\t1.08\t\x1b[31mblue\n", None, "row 1: .* holds a control code"),
        ("s2.txt", SRT, None, "write start, end and word"),
        ("s2.csv", "Name,Start,Duration\nblue,1,2\n", None, "name the columns so"),
        ("s2.csv", "blue,0.9,1.08\n", None, "write start, end and word"),
        ("s2.phn", "0 100 b", None, "this format are not read"),
        ("s2.eaf", eaf()[:-9], None, "damaged"),
        ("s2.eaf", eaf(referring("", 'PREVIOUS_ANNOTATION="a10"')), "gloss", "no times of its own"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_faulty_label_file_never_leaves_the_folder_to_name_the_word(
    tmp_path, name, content, tier, cause
):
    labelled(tmp_path, name, content)
    with pytest.raises(LipdriftError, match=cause):
        said(tmp_path, tier)


def subtitles(*texts, seconds=0.25, gap=0.0):
    """A cue every so many seconds."""
    return "".join(
        f"00:00:{i * seconds:06.3f} --> 00:00:{(i + 1) * seconds - gap:06.3f}\n{text}\n\n"
        for i, text in enumerate(texts)
    )


@pytest.mark.parametrize(
    ("name", "mark"),
    [
        ("s2.srt", "<u>{}</u>"),
        ("s2.srt", "<mark>{}</mark>"),
        ("s2.srt", '<font color="#00ff00">{}</font>'),
        ("s2.srt", "{{\\b1}}{}{{\\b0}}"),
        ("s2.vtt", "<c.now><b>{}</b></c>"),
    ],
)
def test_a_highlighted_word_is_the_cues_label(tmp_path, name, mark):
    texts = mark.format("Go") + " on, go", "Go on, go", f"Go {mark.format('on,')} go"
    labelled(tmp_path, name, subtitles(*texts, "Go on, " + mark.format("go")))
    assert said(tmp_path) == [("Go", 0, 0.25), ("on,", 0.5, 0.75), ("go", 0.75, 1)]


@pytest.mark.parametrize(
    "texts",
    [
        ("bin", "bin blue", "bin blue now"),
        ("BIN blue now", "bin BLUE now", "bin blue NOW"),
        ("*bin* blue now", "bin *blue* now", "bin blue *now*"),
        ("[bin] blue now", "bin [blue] now", "bin blue [now]"),
        ("<u>bin</u> blue now", "<u>bin blue</u> now", "<u>bin blue now</u>"),
        ("bin blue", "bin blue\nat f", "at f", "at f\nthree soon"),
    ],
)
@pytest.mark.parametrize("pace", [{}, {"seconds": 0.6, "gap": 0.1}], ids=["quick", "slow"])
def test_captions_that_grow_or_scroll_are_refused(tmp_path, texts, pace):
    labelled(tmp_path, "s2.srt", subtitles(*texts, **pace))
    with pytest.raises(LipdriftError, match="repeat the text before them"):
        said(tmp_path)


def test_a_phrase_may_be_said_again_and_again(tmp_path):
    labelled(tmp_path, "s2.srt", subtitles("Help <b>me</b>.", "help me", "Help me.", seconds=2))
    assert [word for word, *_ in said(tmp_path)] == ["Help me.", "help me", "Help me."]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("s2.txt", "0.9\t1.08\t7\n1.2\t1.2\tpoint\n"),
        ("s2.srt", SRT.replace("01,450", "01,200")),
        ("s2.align", "22500 27000 7\n30000 30000 point\n"),
    ],
)
def test_a_label_with_no_length_is_named_and_skipped(tmp_path, name, content, caplog):
    labelled(tmp_path, name, content)
    assert said(tmp_path) == SAID[:1]
    assert f"({name} row" in caplog.text


@pytest.mark.parametrize(
    ("file", "words"),
    [
        ("highlighted-word-subtitles/clip.srt", "bin blue at f three soon"),
        ("vtt-space-line/clip.vtt", "bin blue at f three soon"),
        ("zero-length-label/clip.srt", "bin blue f three soon"),
        ("direction-marks/clip.srt", "\u05d0\u05d5\u05e8 \u05d3\u05dc\u05ea"),
    ],
)
def test_the_reported_subtitles_give_their_words(data, file, words):
    assert [word for word, *_ in said(data.parent / "cases" / file)] == words.split()


def test_a_label_file_as_data_needs_its_recording(tmp_path):
    with pytest.raises(LipdriftError, match=r"no recording .* such as other\.mp4"):
        said(labelled(tmp_path, "other.srt", SRT))


def test_labels_that_overlap_are_mentioned(tmp_path, caplog):
    said(labelled(tmp_path, "s2.txt", "1\t2\tyes\n1\t1.3\tY\n"))
    assert "overlap" in caplog.text


@given(st.sampled_from(FILES), st.floats(0, 1), st.integers(0, 9), st.binary(max_size=2))
def test_a_damaged_file_gives_sound_rows_or_one_line(tmp_path_factory, sample, where, lost, noise):
    file = labelled(tmp_path_factory.mktemp("fuzz"), *sample)
    content = file.read_bytes()
    cut = int(where * len(content))
    file.write_bytes(content[:cut] + noise + content[cut + lost :])
    refusal, rows = "", []
    try:
        rows = said(file)
    except LipdriftError as error:
        refusal = str(error)
    assert rows or len(refusal.splitlines()) == 1
    assert all(word and (end is None or end > (start or 0) >= 0) for word, start, end in rows)
