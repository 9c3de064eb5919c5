"""One person's words and takes in a folder, with a history of changes and the bank they give.

`docs/store.md` describes the folder.
"""

from lipdrift_training.store.operations import Store, open_existing

__all__ = ["Store", "open_existing"]
