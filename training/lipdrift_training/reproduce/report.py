"""The findings of an experiment, and the files that hold them."""

import io
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from lipdrift.files.atomic import write_atomically
from lipdrift.numeric.arrays import Floats
from lipdrift_training.evaluation.report import save_figure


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
        written = [folder / "figure.png", folder / "numbers.json"]
        save_figure(self.figure, written[0])
        numbers = json.dumps(self.numbers, indent=2, allow_nan=False) + "\n"
        write_atomically(written[1], numbers.encode())
        if self.paths is not None:
            np.save(array := io.BytesIO(), self.paths)
            written.append(folder / "paths.npy")
            write_atomically(written[2], array.getvalue())
        return written
