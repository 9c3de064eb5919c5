"""The command that reruns benchmarks and writes their tables into the manual."""

import importlib.util
import re

import pytest

from benchmarks.__main__ import PAGE, main, places
from benchmarks.tables import ROOT, print_table

TEXT = """Before.
<!-- table first: Delay -->
| Old |
<!-- end -->
Between.
<!-- table first: Memory -->
<!-- end -->
<!-- table second: Delay -->
| Kept |
<!-- end -->
"""


@pytest.fixture
def page(tmp_path):
    (tmp_path / "page.md").write_text(TEXT)
    return tmp_path / "page.md"


def test_printed_tables_fill_their_own_places_and_say_their_commit(page, tmp_path, capsys):
    print("Chatter.")
    print_table("Delay", ["Measure", "ms"], [["a|b", "**12**"]])
    print_table("Memory", ["Measure", "kB"], [["all", 3]], measured="at 1234567")
    (tmp_path / "out.md").write_text(capsys.readouterr().out)
    for _ in range(2):
        assert main(["first", "--page", str(page), "--from", str(tmp_path / "out.md")]) is None
        assert re.sub(r"at \w{7}\+? by", "at COMMIT by", page.read_text()) == (
            "Before.\n<!-- table first: Delay -->\n\n"
            "| Measure | ms |\n| --- | ---: |\n| a\\|b | **12** |\n\n"
            "Measured at COMMIT by `python -m benchmarks.first`.\n\n<!-- end -->\n"
            "Between.\n<!-- table first: Memory -->\n\n"
            "| Measure | kB |\n| --- | ---: |\n| all | 3 |\n\n"
            "Measured at 1234567.\n\n<!-- end -->\n"
            "<!-- table second: Delay -->\n| Kept |\n<!-- end -->\n"
        )


def test_a_failed_benchmark_keeps_its_tables_and_stops_no_other(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert main(["--page", str(page)]).splitlines() == [
        f"error: {name} failed, so its tables are as they were" for name in ("first", "second")
    ]
    assert page.read_text() == TEXT


def test_a_table_that_was_not_printed_is_reported(page):
    complaint = main(["second", "--page", str(page), "--from", str(page)])
    assert complaint == "error: second printed no table 'Delay'"
    assert page.read_text() == TEXT


def test_every_marker_in_the_manual_is_closed_and_names_a_script():
    text = PAGE.read_text(encoding="utf-8")
    found = places(text)
    assert sum(map(len, found.values())) == len(re.findall("^<!-- table ", text, re.MULTILINE))
    assert all(importlib.util.find_spec(f"benchmarks.{name}") for name in found)
