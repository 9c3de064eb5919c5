"""`lipdrift sample`: draw what a word's network has learned."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from lipdrift.errors import LipdriftError
from lipdrift_app.listening import BankOption

_NO_CONTOUR = {
    "mouth": "this bank was taught on pictures of the mouth, so it knows no lip contour",
    "vector": "this bank was taught on plain vectors, so it knows no lip contour",
}


def sample(
    word: Annotated[str, typer.Argument(metavar="WORD", help="One of the bank's words.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder for paths.png and lips.gif.")
    ] = Path(),
    bank: BankOption = None,
    count: Annotated[int, typer.Option(min=1, max=200, help="How many paths to draw.")] = 12,
    seed: Annotated[int, typer.Option(min=0, help="Fixes the paths.")] = 0,
) -> None:
    """Generate paths from a word's network, as a plot and as an animated lip contour."""
    import numpy as np

    from lipdrift.bank.file import load_bank
    from lipdrift.generate import draw_path
    from lipdrift_app.drawing import animate_lips, plot_paths

    loaded, rng = load_bank(bank), np.random.default_rng(seed)
    paths = [draw_path(loaded, word, rng) for _ in range(count)]
    try:
        output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise LipdriftError(f"cannot make the folder {output}: {error.strerror}") from error
    plot_paths(loaded, word, paths, output / "paths.png")
    print(f"Wrote {output / 'paths.png'}")
    if loaded.kind == "lips":
        animate_lips(loaded, word, paths, output / "lips.gif")
        print(f"Wrote {output / 'lips.gif'}")
    else:
        print(f"No animation: {_NO_CONTOUR[loaded.kind]}.", file=sys.stderr)
