"""Listing a folder as a person sees it: in counting order, without the system's own files."""

import re
from pathlib import Path

_IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".pgm", ".ppm", ".tif", ".tiff", ".webp"}
_CLUTTER = (".", "~$", "__MACOSX", "@eaDir", "$RECYCLE.BIN")


def visible_entries(folder: Path) -> list[Path]:
    """A folder's files and subfolders, with `2.mp4` before `10.mp4`."""
    entries = (entry for entry in folder.iterdir() if not entry.name.startswith(_CLUTTER))
    return sorted(entries, key=_counting_order)


def frame_files(folder: Path) -> list[Path]:
    """The numbered images in a folder, in order."""
    return [
        entry
        for entry in visible_entries(folder)
        if entry.suffix.lower() in _IMAGE_SUFFIXES and re.search(r"\d", entry.stem)
    ]


def _counting_order(entry: Path) -> tuple[list[str | int], str]:
    pieces = re.split(r"(\d+)", entry.name.casefold())
    return [int(piece) if odd % 2 else piece for odd, piece in enumerate(pieces)], entry.name
