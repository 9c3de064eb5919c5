"""`lipdrift sample`: draw what a word's network has learned."""

from pathlib import Path
from typing import Annotated

import typer

from lipdrift.files.atomic import prepare_folder
from lipdrift_app.options.bank_choice import chosen_bank
from lipdrift_app.options.listening import BankOption
from lipdrift_app.output.terminal import notify, show

_NO_CONTOUR = {
    "mouth": "a mouth-only bank cannot be drawn",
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

    from lipdrift.generate import draw_path
    from lipdrift_app.output.drawing import animate_lips, plot_paths

    loaded, rng = chosen_bank(bank), np.random.default_rng(seed)
    paths = [draw_path(loaded, word, rng) for _ in range(count)]
    prepare_folder(output)
    plot_paths(loaded, word, paths, output / "paths.png")
    show(f"Wrote {output / 'paths.png'}")
    if loaded.kind == "lips":
        animate_lips(loaded, word, paths, output / "lips.gif")
        show(f"Wrote {output / 'lips.gif'}")
    else:
        notify(f"No animation: {_NO_CONTOUR[loaded.kind]}.")
