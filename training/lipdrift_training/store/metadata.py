"""`folder.json`: a store's format, and an id that changes when another person takes its place."""

import json
from contextlib import suppress
from typing import Any

from lipdrift.files.atomic import write_atomically
from lipdrift.teaching.errors import StorageError
from lipdrift_training.store.layout import Layout
from lipdrift_training.store.state import new_id, now

FORMAT = 3


def read_metadata(layout: Layout) -> dict[str, Any]:
    """What the file holds. Empty if it is missing, or is damaged beside a history."""
    with suppress(FileNotFoundError, ValueError, RecursionError):
        metadata = json.loads(layout.metadata_file.read_bytes())
        if isinstance(metadata, dict) and isinstance(metadata.get("format"), int):
            return metadata
    if layout.metadata_file.exists() and not layout.history.is_ours():
        raise StorageError(f"{layout.metadata_file} is damaged: put back a copy of it")
    return {}


def write_metadata(layout: Layout, **kept: object) -> dict[str, Any]:
    """Write and return the metadata of a new store, with any fields that are `kept`."""
    metadata = {"id": new_id(), "created": now(), **kept, "format": FORMAT}
    text = f"{json.dumps(metadata, indent=1)}\n"
    write_atomically(layout.metadata_file, text.encode(), private=True)
    return metadata


def check_format(layout: Layout, metadata: dict[str, Any]) -> None:
    """Refuse a store of a later format."""
    if metadata.get("format", FORMAT) > FORMAT:
        raise StorageError(f"{layout.metadata_file} is from a newer lipdrift: upgrade to read it")
