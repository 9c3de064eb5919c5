"""Labelled data: word folders, CSV manifests, label files and files of series.

`read_dataset` lists the rows without opening a recording, and `load_takes` measures them.
`load_rows` also says which row each take came from.
"""

from lipdrift_training.datasets.loading import Unreadable, load_rows, load_takes
from lipdrift_training.datasets.reading import read_dataset
from lipdrift_training.datasets.rows import Row

__all__ = ["Row", "Unreadable", "load_rows", "load_takes", "read_dataset"]
