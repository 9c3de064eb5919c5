"""The accuracy benchmark's counts, kept in a file so that a part of them can be measured again."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import stats

from lipdrift.errors import LipdriftError
from lipdrift.files.atomic import write_atomically

_UPPER = 0.975  # the quantile that ends a 95% interval


class Cell(NamedTuple):
    """One column's result on one task.

    Attributes:
        commit: The code that measured it.
        right: For each speaker, the takes that were right. In the ablation, how many more.
        tested: For each speaker, the takes that were tested.
    """

    commit: str
    right: Sequence[int]
    tested: Sequence[int]

    @property
    def percent(self) -> float:
        """Of all takes."""
        return 100 * sum(self.right) / sum(self.tested)

    def interval(self, repeats: int = 1) -> tuple[float, float]:
        """The 95% Wilson interval in percent, for the takes' effective number.

        With several speakers, that is the number of independent takes that would be as precise as
        the speakers' spread shows these to be, with Student's allowance for how few the speakers
        are. It is never more than the takes themselves, each of which was tested `repeats` times.
        """
        right, tested = np.array(self.right), np.array(self.tested)
        share, size, speakers = right.sum() / tested.sum(), tested.sum() / repeats, len(tested)
        z = stats.norm.ppf(_UPPER)
        if speakers > 1 and (squares := ((right - share * tested) ** 2).sum()):
            variance = speakers / (speakers - 1) * squares / tested.sum() ** 2
            few = (z / stats.t.ppf(_UPPER, speakers - 1)) ** 2
            size = min(size, few * share * (1 - share) / variance)
        middle = (size * share + z**2 / 2) / (size + z**2)
        reach = z * np.sqrt(size * share * (1 - share) + z**2 / 4) / (size + z**2)
        return 100 * (middle - reach), 100 * (middle + reach)


Results: TypeAlias = dict[tuple[str, str], Cell]
"""By task and column."""


def read_results(path: Path) -> Results:
    """What the file holds; nothing if there is no file."""
    try:
        rows = json.loads(path.read_text(encoding="utf-8")) if path.exists() else []
        return {(row.pop("task"), row.pop("column")): Cell(**row) for row in rows}
    except (OSError, ValueError, TypeError, AttributeError, KeyError) as error:
        raise LipdriftError(f"{path} is not a file of results; name another") from error


def add_results(path: Path, newer: Results) -> None:
    """Replace these cells in the file, a line for each, and keep the others."""
    lines = (
        json.dumps({"task": task, "column": column} | cell._asdict())
        for (task, column), cell in sorted((read_results(path) | newer).items())
    )
    write_atomically(path, ("[\n" + ",\n".join(lines) + "\n]\n").encode())
