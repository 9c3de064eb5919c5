import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def test_the_committed_stubs_are_current(tmp_path):
    subprocess.run([sys.executable, ROOT / "proto" / "generate.py", tmp_path], check=True)
    fresh, committed = (
        {file.name: file.read_text() for file in (folder / "lipdrift" / "v1").glob("*_pb2*")}
        for folder in (tmp_path, ROOT / "recognizer")
    )
    assert len(fresh) == 8
    assert fresh == committed, "run python proto/generate.py"


def test_no_released_message_or_method_is_broken(program):
    """At a release, renew the file: `buf build --exclude-source-info -o released.binpb`."""
    command = [program("buf"), "breaking", "--against", "released.binpb"]
    subprocess.run(command, cwd=ROOT / "proto", check=True)


def test_buf_finds_no_fault(program):
    for check in (["lint"], ["format", "--diff", "--exit-code"]):
        subprocess.run([program("buf"), *check], cwd=ROOT / "proto", check=True)
