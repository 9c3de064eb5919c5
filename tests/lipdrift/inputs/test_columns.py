"""Generated numbers, in the layouts that trackers, pandas and R write."""

import numpy as np
import pytest

from lipdrift import LipdriftError
from lipdrift.inputs import read_measurements, stream_frames
from lipdrift.inputs.export import export_measurements
from lipdrift.inputs.tables import AmbiguousError


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "table.csv").write_text(text, encoding="utf-8")
        return read_measurements(tmp_path / "table.csv", fps=25, **options)

    return read


GAPS = {
    "pandas": "a,b\n1.5,2\n3,4\n,\n,\n5,6\n",
    "pandas after dropna": ",a,b\n0,1.5,2\n1,3,4\n4,5,6\n",
    "pandas saved twice": ",Unnamed: 0,a,b\n0,0,1.5,2\n1,1,3,4\n2,4,5,6\n",
    "R": '"","a","b"\n"1",1.5,2\n"2",3,4\n"3",NA,NA\n"4",NA,NA\n"5",5,6\n',
    "a spreadsheet": "a;b\n1,5;2\n3;4\n#N/A;#N/A\n;\n5;6\n",
    "Praat": "Time_s  a  b\n0  1.5  2\n0.04  3  4\n0.08  --undefined--  --undefined--\n"
    "0.12  --undefined--  --undefined--\n0.16  5  6\n",
    "a counter": "frameIdx,a,b\n0,1.5,2\n1,3,4\n4,5,6\n",
    "a counter and a clock": "Frame #,time,a,b\n1,0,1.5,2\n2,0.04,3,4\n5,0.16,5,6\n",
    "a clock": "time,a,b\n0,1.5,2\n0.04,3,4\n0.08,,\n,,\n0.12,,\n0.16,5,6\n",
    "a flag": "a,b,face_detected\n1.5,2,True\n3,4,True\n0,0,False\n,,False\n5,6,True\n",
    "another counter": "image_id,a,b\n0,1.5,2\n1,3,4\n4,5,6\n",
    "another flag": "a,b,has_landmarks\n1.5,2,1\n3,4,1\n0,0,0\n0,0,0\n5,6,1\n",
    "a script's words": "frame,a,b\n0,1.5,2\n1,3,4\n2,No face\n3,-nan(ind),-nan(ind)\n4,5,6\n",
    "numbered points": "frame,61,291\n0,1.5,2\n1,3,4\n4,5,6\n",
    "DeepLabCut's numbered points": "scorer,net,net\nbodyparts,1,1\ncoords,x,y\n"
    "0,1.5,2\n1,3,4\n4,5,6\n",
    "dashes": "a,b\n1.5,2\n3,4\n-,-\n-,-\n5,6\n  \n",
    "OpenFace": "frame, face_id, timestamp, confidence, success, a, b\n"
    "1, 0, 0.000, 0.98, 1, 1.5, 2\n2, 0, 0.040, 0.98, 1, 3, 4\n3, 0, 0.080, 0.00, 0, 0, 0\n"
    "4, 0, 0.120, 0.30, 0, 9, 9\n5, 0, 0.160, 0.98, 1, 5, 6\n",
    "DeepLabCut": "scorer,net,net,net\nbodyparts,lip,lip,lip\ncoords,x,y,likelihood\n"
    "0,1.5,2,0.99\n1,3,4,0.5\n2,,,\n3,9,9,0.001\n4,5,6,0.99\n",
    "SLEAP": "track,frame_idx,instance.score,lip.x,lip.y,lip.score\n"
    "track_0,0,0.9,1.5,2,0.9\ntrack_0,1,0.9,3,4,0.8\ntrack_0,4,0.9,5,6,1.01\n",
}


@pytest.mark.parametrize("text", GAPS.values(), ids=GAPS)
def test_two_lost_frames_keep_their_place_and_only_features_are_features(read, text, caplog):
    table = read(text)
    assert table.values.tolist() == [[1.5, 2], [3, 4], [0, 0], [0, 0], [5, 6]]
    assert table.seen.tolist() == [True, True, False, False, True]
    np.testing.assert_allclose(table.times, np.arange(5) / 25)
    assert len(caplog.messages) == (text in (GAPS["pandas"], GAPS["a spreadsheet"]))


@pytest.mark.parametrize(
    ("text", "which"),
    [
        ("a,b\n,\n1.5,2\n", "1, from row 2"),
        ("a;b\n1,5;2\n;\n ; \n3;4\n", "2, from row 3"),
        ("a\tb\n1.5\t2\n\t\n", "1, from row 3"),
    ],
)
def test_a_row_of_empty_cells_is_named_when_it_becomes_a_lost_frame(read, text, which):
    warnings = []
    assert not read(text, warn=warnings.append).seen.all()
    (warning,) = warnings
    assert f"rows of empty cells ({which}) count as frames with no face" in warning


def test_a_streamed_table_keeps_its_names_and_takes_the_banks_rate(tmp_path):
    (tmp_path / "a.csv").write_text("height,width\n1.5,2\n3,4\n")
    frames = stream_frames(tmp_path / "a.csv")
    assert [frame.values.tolist() for frame in frames] == [[1.5, 2], [3, 4]]
    heard = frames.in_order_of(["width", "height"]).timed_at(100)  # as `Recognizer.run` does
    assert heard.values[0].tolist() == [2, 1.5]
    assert heard.times == pytest.approx([0, 0.01])


@pytest.mark.parametrize(
    "text", ["a,b\n,\n1.5,2\n", "a,b\nno face\n1.5,2\n", ",\n1.5,2\n", 'a\n""\n1.5\n']
)
def test_a_face_that_comes_late_keeps_its_time(read, text):
    assert read(text).seen.tolist() == [False, True]


@pytest.mark.parametrize(
    ("heading", "names"),
    [
        ("x_48,X_48", ("x_48", "X_48")),
        ("Lips, May\nwidth,height\nmm,mm", ("width", "height")),
        ("# width,height", ("width", "height")),
        ("width,height\n# 1.5,9", ("width", "height")),
        ("width,height\n-,-", ("width", "height")),
        ("width,height,", ("width", "height")),
        ("a,a", ("a", "a.1")),
        ("upper,lower\ny,y", ("upper_y", "lower_y")),
        ("index,t", ("index", "t")),
        ("jawOpen_score,prob_a", ("jawOpen_score", "prob_a")),
        ("0,1", ()),
        ("My lips,", ()),
    ],
)
def test_features_keep_their_names(read, heading, names):
    table = read(f"{heading}\n3.5,4\n1.5,2\n")
    assert (table.columns, table.values.tolist()) == (names, [[3.5, 4], [1.5, 2]])


def test_a_first_row_that_counts_is_no_second_header(read):
    table = read("time,a,b\n0,1,2\n0.04,2,3.5\n")
    assert (table.columns, table.values.tolist()) == (("a", "b"), [[1, 2], [2, 3.5]])


def test_deeplabcut_names_a_point_whichever_network_found_it(read, caplog):
    table = read(
        "scorer,net,net,net,net,net,net\nindividuals,ann,ann,ann,ann,ann,ann\n"
        "bodyparts,up,up,up,low,low,low\ncoords,x,y,likelihood,x,y,likelihood\n"
        "0,1.5,2,0.9,3,4,0.01\n1,1.5,2,0.9,,,\n"
    )
    assert table.columns == ("up_x", "up_y", "low_x", "low_y")
    assert table.seen.tolist() == [True, False]
    assert "lack some points" in caplog.text


@pytest.mark.parametrize(
    "row", ['0.5,"1,225.5"', "0,5;1.225,5", "0,5;1 225,5", "0,5;1\u202f225,5", "0.5;1'225.5"]
)
def test_marks_that_can_only_be_for_thousands_are_read(read, row):
    assert read(row).values.tolist() == [[0.5, 1225.5]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n#DIV/0!,2.5\n3,4\n", "row 2: '#DIV/0!' is not a number"),
        ("a,b\n1,2.5\n#VALUE!,4\n", "row 3: '#VALUE!' is not a number"),
        ("a;b\n7;2,5;3\n", "row 1 names 2 columns, but the rows below have 3"),
        ("a,b\n1,2.5\n3,\n", "row 3: a value is missing.*in 'b'"),
        ("a,b\n1,2.5\n2e12,3\n", r"row 3: .*beyond 1e\+12, in 'a'"),
    ],
)
def test_a_bad_cell_is_refused_where_it_is(read, text, cause):
    with pytest.raises(LipdriftError, match=cause):
        read(text)


@pytest.mark.parametrize("suffix", [".csv", ".npy"])
def test_a_small_signal_on_a_large_offset_keeps_its_digits(read, tmp_path, suffix):
    table = read("a,b\n100000000.25,2\n,\n100000001.125,4\n")
    export_measurements(tmp_path / f"again{suffix}", table)
    again = read_measurements(tmp_path / f"again{suffix}")
    assert again.values[again.seen, 0].tolist() == [100000000.25, 100000001.125]
    assert read("a,b\n300.1,0.1\n301.2,0.1\n").values.dtype == np.float32


def ramp(header, first):
    return header + "".join(f"{first(row)},{row % 3}.5\n" for row in range(10))


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("a,area\n1.5,12 mm\n2.5,13 mm\n", "left out 'area'"),
        ("a\tb\n1.5\t\n2.5\t\n", "left out 'b'"),
        ("a,b,c\n1.5,,2\n2.5,,3\n", "left out 'b'"),
        ("a,label\n1.5,0\n2.5,1\n", "left out 'label'"),
        (ramp("frame,a\n", lambda row: row + 5), "times count from the first row"),
        (ramp(",a\n", lambda row: row + 5), "times count from the first row"),
        (ramp("time,a\n", lambda row: row / 25 + 0.2), "times count from the first row"),
        (ramp("fps,a\n", lambda row: 60), "left out 'fps'"),
    ],
)
def test_what_is_not_understood_is_mentioned_with_its_file(read, text, warning, caplog):
    read(text)
    assert "table.csv: " in caplog.text
    assert warning in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        "qx,qy,qz,qw,ax,ay,az\n0.1,0.1,0.1,0.9,1,2,3\n",
        ramp("b,AU25_c,a\n", lambda row: f"2,{row % 2}"),
        "x_0,x_1,y_0,y_1,p_0,p_1\n301.5,305,200,204,0.3,-12.5\n",
        ramp("time,a\n", lambda row: 1_700_000_000 + row / 25),
        ramp("time,a\n", lambda row: (row + 1) / 25),
    ],
    ids=[
        "a quaternion",
        "an action unit",
        "OpenFace's shape parameters",
        "a date",
        "counted from 1",
    ],
)
def test_what_is_usual_is_not_mentioned(read, text, caplog):
    read(text)
    assert not caplog.text


def rows(header, cells, count=10):
    return header + "".join(f"{cells(row)}\n" for row in range(count))


EXPONENTS = "1.30e+01,1.40e+01,6.10e+01,2.91e+02\n"


def pixels(row):
    return f"{317 + row % 3},{200 + row % 4},{340 - row % 2},{227 + row % 3}"


@pytest.mark.parametrize(
    ("text", "question", "option", "first"),
    [
        (ramp("Bild,a\n", int), "'Bild' may be .* a counter", {"columns": ["A"]}, [0.5]),
        (ramp("", lambda row: row / 30), "'column 1' may be", {"columns": ["2"]}, [0.5]),
        (
            ramp("b,Erfolg,a\n", lambda row: f"2,{int(row != 4)}"),
            "'Erfolg' may be .* a tracker's flag",
            {"columns": ["a", "Erfolg"]},
            [0.5, 1],
        ),
        ("frame,a,quality\n0,1.5,1\n", "'quality' may be", {"columns": ["*"]}, [1.5, 1]),
        ("x,y,p\n301.5,2,0.05\n", "'p' may be .* confidence", {"columns": ["p"]}, [0.05]),
        ("x0,y0,v0,x1,y1,v1\n1.5,2,9,3,4,8\n", "'v0', 'v1' may", {"columns": ["v*"]}, [9, 8]),
        ("x0,y0,k0,x1,y1,k1\n1.5,2,1,3,4,0\n", "'k0', 'k1' may", {"columns": ["x*"]}, [1.5, 3]),
        (
            rows("1,2\n", lambda row: f"{row % 3}.5,{row % 2 + 1}.5"),
            "a header",
            {"columns": ["*"]},
            [0.5, 1.5],
        ),
        ("x,y\n301.5,2\n-1,-1\n305,3\n", "-1.0, such as row 3", {"columns": ["*"]}, [301.5, 2]),
        ("301.5,2\n0,0\n305,3\n", "zeros, such as row 2", {"columns": ["*"]}, [301.5, 2]),
        (rows("0,0,0,0\n", pixels), "zeros, such as row 1", {"columns": ["*"]}, [0, 0, 0, 0]),
        (rows(EXPONENTS, pixels), "a header or", {"columns": ["*"]}, [317, 200, 340, 227]),
        (rows(EXPONENTS, pixels), "a header or", {"columns": ["column *"]}, [13, 14, 61, 291]),
        ("a\tb\n52\t1,225\n", "'1,225' may be a fraction", {"decimal": "point"}, [52, 1225]),
        ("a\tb\n52\t1,225\n", "'1,225' may be a fraction", {"decimal": "comma"}, [52, 1.225]),
        ("a;b\n52;1.225\n", "'1.225' may be a fraction", {"decimal": "comma"}, [52, 1225]),
        ("a,b\n5,1.125\n7,100\n", "'1.125' may be a fraction", {"decimal": "point"}, [5, 1.125]),
        ("a,b\n0.5,1.040\n0.7,975\n", "one decimal mark", {"decimal": "point"}, [0.5, 1.04]),
        ("a,b\n0.5,1.045\n0.7,975\n", "'1.045' may be", {"decimal": "comma"}, [0.5, 1045]),
        ("a,b\n1.125,1.045\n0.7,975\n", "'1.045' may be", {"decimal": "comma"}, [1.125, 1045]),
        (rows("13,13.1,14,14.1\n", pixels), "a header or", {"columns": ["13.1"]}, [200]),
        ("x0,y0,lik0,x1,y1,lik1\n1.5,2,1,3,4,0\n", "'lik0', 'lik1'", {"columns": ["x*"]}, [1.5, 3]),
        ("1,5\n0,25\n", "two numbers or one", {"decimal": "comma"}, [1.5]),
        ("1,5\n0,25\n", "two numbers or one", {"decimal": "point"}, [1, 5]),
        (rows("13,14,61,291\n", pixels), "a header or", {"columns": ["14", "13"]}, [200, 317]),
        (
            rows("13,14,61,291\n", pixels),
            "a header or",
            {"columns": ["column *"]},
            [13, 14, 61, 291],
        ),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_an_ambiguous_table_gets_a_question_that_an_option_settles(
    read, text, question, option, first
):
    with pytest.raises(AmbiguousError, match=f"{question}.*--{next(iter(option))}"):
        read(text)
    assert read(text, **option).values[0] == pytest.approx(first)


@pytest.mark.parametrize("blank", ["", "  "])
def test_a_blank_line_is_asked_about_unless_the_rows_are_numbered(read, blank):
    with pytest.raises(AmbiguousError, match="row 4, may be spacing or frames"):
        read(f"a,b\n1.5,2\n3,4\n{blank}\n5,6\n")
    assert read("a,b\n1.5,2\n3,4\nnan\n5,6\n").seen.tolist() == [True, True, False, True]
    assert len(read(f"frame,a,b\n0,1.5,2\n1,3,4\n{blank}\n2,5,6\n")) == 3


def test_rows_of_zeros_in_chosen_columns_are_kept_and_mentioned(read, caplog):
    assert read("x,y\n301.5,2\n0,0\n305,3\n", columns=["x", "y"]).seen.all()
    assert "rows of zeros, such as row 3, are read as measurements" in caplog.text


def test_a_saved_series_may_start_on_whole_numbers(tmp_path):
    angles = np.arange(20) / 3
    np.savetxt(tmp_path / "a.txt", np.column_stack([np.sin(angles), np.cos(angles)]))
    assert len(read_measurements(tmp_path / "a.txt")) == 20


def test_milliseconds_without_their_unit_are_asked_about(read):
    with pytest.raises(AmbiguousError, match="Name it `time_s` or `time_ms`"):
        read(ramp("time,a\n", lambda row: 40 * row))


def test_a_counter_in_an_array_is_asked_about(tmp_path):
    np.save(tmp_path / "a.npy", [[row, row % 3] for row in range(10)])
    with pytest.raises(AmbiguousError, match="'column 1' may be"):
        read_measurements(tmp_path / "a.npy")
    assert read_measurements(tmp_path / "a.npy", columns=["2"]).columns == ("column 2",)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("a\tb\n52\t975\n56\t1.000\n52\t1.045\n", [975, 1000, 1045]),
        ('a,b\n52,975\n56,"1,000"\n', [975, 1000]),
        ("a;b\n0,5;1.225\n", [1225]),
        ("a;b\n1;1.234.567\n2;999.000\n", [1234567, 999000]),
        ("a,b\n52,1.225\n53,301.300\n", [1.225, 301.3]),
        ("a;b\n52;1,225\n", [1.225]),
        ("a,b\n0.25,2\n0.5,1.045\n", [2, 1.045]),
    ],
)
def test_three_digits_after_a_mark_are_read_as_the_other_numbers_show(read, text, values):
    assert read(text).values[:, 1] == pytest.approx(values)


@pytest.mark.parametrize("header", ["13,14,61,291", "0,1,2,3", "Lips,,,\n,,,\n61,291,0,17"])
def test_whole_numbers_above_fractions_are_a_header(read, header):
    assert len(read(rows(f"{header}\n", lambda row: f"0.5{row % 3},0.6,0.4,0.6{row % 2}"))) == 10


@pytest.mark.parametrize("first", ["318,201,340,228", "318,201.5,340,228"])
def test_a_first_frame_like_any_other_is_no_header(read, first):
    assert len(read(rows(f"{first}\n", pixels))) == 11


@pytest.mark.parametrize(
    "header",
    ["x0,y0,v0,x1,y1,v1", "a_x,a_y,a_p,b_x,b_y,b_p", "X1,Y1,C1,X2,Y2,C2", "u0,v0,c0,u1,v1,c1"],
)
def test_a_points_confidence_may_have_a_short_name(read, header):
    table = read(f"{header}\n317.5,200,0.95,340,227,0.9\n17,40,0.01,600,38,0.02\n")
    assert (table.values[0].tolist(), table.seen.tolist()) == (
        [317.5, 200, 340, 227],
        [True, False],
    )


@pytest.mark.parametrize(
    ("name", "found", "lost", "seen"),
    [("visibility", 0.9, 0.01, False), ("visibility", 0, 0, True), ("conf", 90, 1, False)],
)
def test_a_confidence_may_be_a_visibility_or_in_percent(read, name, found, lost, seen):
    table = read(f"x,y,{name}\n317.5,200,{found}\n17,40,{lost}\n")
    assert (table.columns, table.seen.tolist()) == (("x", "y"), [True, seen])


def test_chosen_columns_keep_the_tables_times_and_flags(read):
    text = "time,success,x_1,X_1,note\n0,1,1.5,2,ok\n0.5,0,0,0,\n"
    table = read(text, columns=["x_*"])
    assert (table.columns, table.times[1], table.seen[1]) == (("x_1",), 0.5, False)
    with pytest.raises(LipdriftError, match=r"no column is named 'y_1', only .*'x_1'"):
        read(text, columns=["y_1"])


def test_a_table_without_names_is_read_in_the_order_of_the_columns_asked_for(read):
    assert read("1.5,2\n", columns=["width", "height"]).values.tolist() == [[1.5, 2]]
    with pytest.raises(LipdriftError, match="2 unnamed columns"):
        read("1.5,2\n", columns=["width"])


def test_a_warning_can_be_had_as_a_value(read, caplog):
    warnings = []
    read("a,note\n1.5,x\n", warn=warnings.append)
    assert (warnings, caplog.text) == (["left out 'note', which holds no measurements"], "")


def test_the_reported_ambiguous_tables_are_read_right(data):
    cases = data.parent / "cases"
    numbered = read_measurements(cases / "all-number-header/lips.csv")
    assert (len(numbered), numbered.columns) == (12, ("13", "14", "61", "291"))
    assert read_measurements(cases / "point-for-thousands/lips.tsv").values[3, 1] == 1045
    points = read_measurements(cases / "short-confidence-names/lips.csv")
    assert (points.width, np.flatnonzero(~points.seen).tolist()) == (4, [5, 6])


@pytest.mark.parametrize(
    ("pattern", "lost"),
    [
        ("frame-counter-as-feature/*.csv", []),
        ("txt-matrix-as-video/savetxt.txt", []),
        ("openface-csv/openface.csv", []),
        ("openface-csv/openface-time-failed.csv", [5, 6]),
        ("missing-frames-csv/[fp]*.csv", [5, 6]),
        ("missing-frames-csv/dlc-empty.csv", [5]),
    ],
)
def test_the_reported_tables_have_twelve_frames_of_four_values(data, pattern, lost, caplog):
    tables = [read_measurements(path, fps=25) for path in (data.parent / "cases").glob(pattern)]
    assert tables
    for table in tables:
        assert table.values[0] == pytest.approx([301.3, 298.7, 306.4, 301.0])
        assert table.times == pytest.approx(np.arange(12) / 25)
        assert np.flatnonzero(~table.seen).tolist() == lost
    assert all("pandas-nan.csv: rows of empty cells" in message for message in caplog.messages)


@pytest.mark.parametrize("marks", ["commas", "points", "spaces"])
def test_the_reported_column_with_marks_for_thousands_is_kept(data, marks):
    table = read_measurements(data.parent / f"cases/thousands-column-dropped/thousands-{marks}.csv")
    assert table.values[0].tolist() == [41.5, 10.25, 1225.5]


@pytest.mark.parametrize(
    "stamps",
    [("31.12.2026 10:00:10", "31.12.2026 10:00:11"), ("1767000000000", "1767000000040")],
    ids=["a local date", "no unit"],
)
def test_a_clock_that_cannot_be_read_is_left_out_once_columns_and_rate_are_given(read, stamps):
    text = "Timestamp,x\n{},1.5\n{},2.5\n".format(*stamps)
    with pytest.raises(AmbiguousError, match="--columns and --fps"):
        read(text)
    table = read(text, columns=["x"])
    assert (table.times.tolist(), table.values.tolist()) == ([0, 0.04], [[1.5], [2.5]])
