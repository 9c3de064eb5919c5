"""`lipdrift demo`: the service at work, with no camera, data or download."""

import os
from typing import Annotated

import typer

from lipdrift_app.terminal import describe_result, show

_NEXT_STEPS = """
Generated movement says nothing of accuracy on a real face. To go on to real lips:
  lipdrift live               use your webcam, and teach it your own words
  lipdrift recognize VIDEO    read the digits in a video of a face"""


def demo(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[WORD]...", help="Digits to say, such as three. Default: any six."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Fixes the words and their movement.")] = 0,
) -> None:
    """Start a server, stream generated lip movement to it, and print what it reads."""
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")

    import asyncio

    import numpy as np

    from lipdrift.bank.file import load_bank
    from lipdrift_app.demonstration import Script, stream_script

    script = Script.write(load_bank(None), words or (), np.random.default_rng(seed))
    show("This lip movement is generated from the bundled bank of digits; no camera is in use.")
    show("Starting a server. The first run compiles the scorer, which takes longer.")

    def announce(address: str) -> None:
        show(f"Streaming {script.seconds:.0f} s over gRPC to {address}, at a camera's pace.\n")
        show(f"{'Generated':<12}Read by the server")

    async def read_all() -> set[int]:
        right = set()
        async for turn, result in stream_script(script, announce):
            read = describe_result(result) if result else "  (nothing)"
            show(f"{script.words[turn]:<10}{read}")
            if result and result.word == script.words[turn]:
                right.add(turn)
        return right

    show(f"\nRead {len(asyncio.run(read_all()))} of {len(script.words)} generated words correctly.")
    show(_NEXT_STEPS)
