"""Running the programs that deploy/ configures."""

import contextlib
import subprocess
from pathlib import Path

DEPLOY = Path(__file__).resolve().parents[2] / "deploy"


def rewrite(source, target, replacements):
    """Copy a configuration with other addresses, each of which it must hold."""
    text = source.read_text()
    for old, new in replacements.items():
        assert old in text
        text = text.replace(old, new)
    target.write_text(text)
    return target


@contextlib.contextmanager
def daemon(*command, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.terminate()
