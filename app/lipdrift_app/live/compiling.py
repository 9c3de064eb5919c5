"""Compiling training's kernels during a first lesson, so that nobody waits for them after it.

Another process does it and leaves them in numba's cache. In this one, the compiler would hold
Python's lock, and the lesson would lose frames.
"""

import asyncio
import os
import sys
from contextlib import suppress

_NICENESS = 10  # the lesson's frames come first


async def compile_training() -> None:
    """Run this module in a process of its own. If that fails, training compiles as it goes."""
    quiet = asyncio.subprocess.DEVNULL
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", __name__, stdin=quiet, stdout=quiet, stderr=quiet
    )
    try:
        await process.wait()
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()


if __name__ == "__main__":
    from lipdrift_training.training import warm_up

    if sys.platform != "win32":
        os.nice(_NICENESS)
    warm_up()
