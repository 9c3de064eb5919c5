import os
import subprocess
import sys

PROGRAM = "from lipdrift.numerics import exponential; print(exponential(0.0))"


def run(preamble="", **environment):
    command = [sys.executable, "-c", preamble + PROGRAM]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    return done.stdout + done.stderr


def test_a_damaged_cache_costs_only_a_compilation(tmp_path):
    assert run(NUMBA_CACHE_DIR=str(tmp_path)) == "1.0\n"
    files = [*tmp_path.rglob("*.nb?")]
    assert len(files) == 2
    for path in files:
        path.write_bytes(b"")
    assert run(NUMBA_CACHE_DIR=str(tmp_path)) == "1.0\n"
    assert all(path.stat().st_size for path in files)


def test_an_account_that_can_write_to_no_folder_still_runs_kernels():
    # Root may write anywhere, so numba's own test of each folder is made to fail.
    refuse = "import tempfile\ndef no(**_): raise PermissionError\ntempfile.TemporaryFile = no\n"
    assert run(refuse) == "1.0\n"
