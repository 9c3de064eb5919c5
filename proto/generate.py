"""Regenerate the Python stubs: `python proto/generate.py [FOLDER]`."""

import subprocess
import sys
import sysconfig
from pathlib import Path

PROTO = Path(__file__).resolve().parent


def generate(folder: Path) -> None:
    """Write the `lipdrift.v1` modules and their type stubs under `folder`."""
    scripts = Path(sysconfig.get_path("scripts"))
    suffix = ".exe" if sys.platform == "win32" else ""
    subprocess.run(
        [
            *(sys.executable, "-m", "grpc_tools.protoc", f"--proto_path={PROTO}"),
            f"--plugin=protoc-gen-mypy={scripts / 'protoc-gen-mypy'}{suffix}",
            f"--plugin=protoc-gen-mypy_grpc={scripts / 'protoc-gen-mypy_grpc'}{suffix}",
            f"--python_out={folder}",
            f"--grpc_python_out={folder}",
            f"--mypy_out=quiet:{folder}",
            f"--mypy_grpc_out=quiet:{folder}",
            "lipdrift/v1/recognizer.proto",
            "lipdrift/v1/teacher.proto",
        ],
        check=True,
    )


if __name__ == "__main__":
    generate(Path(sys.argv[1]) if sys.argv[1:] else PROTO.parent / "recognizer")
