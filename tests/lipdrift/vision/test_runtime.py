import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

PROJECT = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text())["project"]
REQUIRED = {each.name: each for each in map(Requirement, PROJECT["dependencies"])}


@pytest.mark.parametrize(
    ("system", "machine", "wanted"),
    [
        ("darwin", "x86_64", False),
        ("darwin", "arm64", True),
        ("linux", "x86_64", True),
        ("win32", "AMD64", True),
    ],
)
def test_litert_is_required_where_it_can_be_had(system, machine, wanted):
    platform = {"sys_platform": system, "platform_machine": machine}
    assert REQUIRED["ai-edge-litert"].marker.evaluate(platform) == wanted


def test_without_litert_a_mouth_is_measured_and_a_face_gets_the_reason(data):
    script = """if True:
        import sys
        sys.modules["ai_edge_litert"] = None
        from lipdrift import LipdriftError, read_measurements
        print(len(read_measurements(sys.argv[1], mouth_only=True, cache=False)))
        try:
            read_measurements(sys.argv[1], cache=False)
        except LipdriftError as error:
            print(error)
    """
    command = [sys.executable, "-c", script, data / "grid/s1/bbaf3s.mp4"]
    frames, reason = subprocess.check_output(command, text=True).splitlines()
    assert frames == "75"
    assert "no build for Intel Macs" in reason
