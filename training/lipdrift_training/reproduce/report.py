"""Running an experiment and writing down what it found."""

import io
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from lipdrift.diffusion import Network
from lipdrift.files.atomic import write_atomically
from lipdrift.numeric.arrays import Floats


@dataclass(frozen=True, eq=False)
class Report:
    """What an experiment found.

    Attributes:
        summary: The findings, in a few lines.
        numbers: The findings in full, ready for JSON.
        figure: The findings, drawn.
        paths: (runs, steps) the trained network's observable unit, running free.
    """

    summary: str
    numbers: dict[str, Any]
    figure: Figure
    paths: Floats | None = None

    def write(self, folder: Path) -> list[Path]:
        """Write figure.png, numbers.json and any paths.npy into an existing folder."""
        picture = io.BytesIO()
        self.figure.savefig(picture, format="png", dpi=120)
        numbers = json.dumps(self.numbers, indent=2, allow_nan=False) + "\n"
        files = {"figure.png": picture.getvalue(), "numbers.json": numbers.encode()}
        if self.paths is not None:
            array = io.BytesIO()
            np.save(array, self.paths)
            files["paths.npy"] = array.getvalue()
        for name, content in files.items():
            write_atomically(folder / name, content)
        return [folder / name for name in files]


def parameters(network: Network) -> dict[str, Any]:
    """The learned parameters, as Tables 1 and 2 list them."""
    return {name: getattr(network, name).tolist() for name in ("weights", "bias", "gain")}
