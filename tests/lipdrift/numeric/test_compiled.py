"""The cache of kernels, tried on small modules that are imported afresh as a new process would."""

import errno
import importlib
import os
import sys
import tempfile

import pytest

SOURCES = {
    "sample_constants": "import collections, numpy\n"
    "STEP, TABLE = 1, numpy.array([10])\n"
    "Pair = collections.namedtuple('Pair', 'first second')\n",
    "sample_inner": "from lipdrift.numeric.compiled import kernel\n"
    "from sample_constants import STEP, TABLE, Pair\n"
    "@kernel\n"
    "def inner(x):\n"
    "    return x + STEP + TABLE[0] + Pair(100, 200).first\n",
    "sample_outer": "from lipdrift.numeric.compiled import kernel\n"
    "from sample_inner import inner\n"
    "@kernel\n"
    "def outer(x):\n"
    "    return inner(x)\n",
}


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Write the modules, with any text replaced, and import the outer kernel."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "cache"))

    def load(old="", new=""):
        for name, source in SOURCES.items():
            path = tmp_path / f"{name}.py"
            if not path.exists() or (old and old in source):
                path.write_text(source.replace(old, new))
            monkeypatch.delitem(sys.modules, name, raising=False)
        importlib.invalidate_caches()
        importlib.import_module("lipdrift.numeric.compiled")._checksum.cache_clear()
        return importlib.import_module("sample_outer").outer

    yield load
    for name in SOURCES:
        sys.modules.pop(name, None)


def test_a_kernel_is_compiled_only_once(load):
    first = load()
    assert (first(0), bool(first.stats.cache_hits)) == (111, False)
    second = load()
    assert (second(0), bool(second.stats.cache_hits)) == (111, True)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("x + STEP", "x - STEP", 109),
        ("= 1,", "= 2,", 112),
        ("[10]", "[20]", 121),
        ("first second", "second first", 211),
    ],
    ids=["kernel", "number", "array", "named tuple"],
)
def test_an_upgrade_of_what_a_kernel_imports_renews_it(load, old, new, expected):
    assert load()(0) == 111
    assert load(old, new)(0) == expected


def test_a_damaged_cache_costs_only_a_compilation(load, tmp_path):
    load()(0)
    files = [*tmp_path.rglob("*.nb?")]
    assert len(files) == 4
    for path in files:
        path.write_bytes(b"")
    assert load()(0) == 111
    assert all(path.stat().st_size for path in files)


@pytest.mark.parametrize(("module", "name"), [(tempfile, "TemporaryFile"), (os, "replace")])
def test_kernels_run_where_no_folder_can_be_written_or_the_disk_fills(
    load, tmp_path, monkeypatch, module, name
):
    def refuse(*_, **__):  # root may write anywhere, so permissions cannot stand in
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(module, name, refuse)
    assert load()(0) == 111
    assert not [*tmp_path.rglob("*.nb?")]
