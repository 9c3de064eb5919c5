"""`lipdrift demo`: the service at work, with no camera, data or download."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Annotated

import typer

from lipdrift.events import Result
from lipdrift_app.output.terminal import describe_result, show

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
    from lipdrift_app.recognition.demonstration import DemoScript, stream_script

    script = DemoScript.write(load_bank(None), words or (), np.random.default_rng(seed))
    show("This lip movement is generated from the bundled bank of digits; no camera is in use.")
    show("Each word is drawn once. The last movement is no word, and should not be accepted.")
    show("Starting a server. The first run compiles the scorer, which takes longer.")

    def announce(address: str) -> None:
        show(f"Streaming {script.seconds:.0f} s over gRPC to {address}, at a camera's pace.\n")
        show(f"{'Generated':<12}Read by the server")

    async def read_all() -> dict[int, Result]:
        """Print every result, and return each turn's most confident one."""
        best: dict[int, Result] = {}
        async for turn, result in stream_script(script, announce):
            read = describe_result(result) if result else "  (nothing)"
            show(f"{script.words[turn] or '(no word)':<10}{read}")
            if result and result.confidence >= best.get(turn, result).confidence:
                best[turn] = result
        return best

    show(f"\n{_summary(script.words, asyncio.run(read_all()))}")
    show(_NEXT_STEPS)


def _summary(words: Sequence[str | None], results: Mapping[int, Result]) -> str:
    """What became of the words, and of the untaught movement that follows them."""
    *taught, untaught = (
        results[turn].outcome if turn in results else "missed" for turn in range(len(words))
    )
    counts = Counter(taught)
    right = sum(result.word == words[turn] for turn, result in results.items() if result.word)
    fates = {
        "accept": "was wrongly accepted",
        "ask": "was asked about",
        "refuse": "was refused",
        "missed": "gave no result",
    }
    return (
        f"Read {right} of {len(taught)} generated words correctly. Asked about: {counts['ask']}. "
        f"Refused: {counts['refuse']}. No result: {counts['missed']}. "
        f"Misread: {counts['accept'] - right}.\n"
        f"The untaught movement {fates[untaught]}."
    )
