"""Lists folders and their numbered images, in natural order and without hidden files."""

import itertools
import re
from collections.abc import Sequence
from pathlib import Path

from lipdrift.errors import LipdriftError

_IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".pgm", ".ppm", ".tif", ".tiff", ".webp"}
BARE_SUFFIXES = {".mjpeg", ".mjpg", ".h264", ".264", ".h265", ".265", ".hevc"}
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


def frame_places(files: Sequence[Path]) -> list[int]:
    """Each frame's place in time, from 0. Where the names count by one, a missing one is a gap."""
    parts = [re.split(r"(\d+)(?=\D*$)", file.stem.lower()) for file in files]
    numbers = [int(number) for _, number, _ in parts]
    names = [f"{before}*{after}" for before, _, after in parts]
    _check_one_series(files, names, numbers)
    steps = [later - earlier for earlier, later in itertools.pairwise(numbers)]
    if len(set(names)) == 1 and 2 * steps.count(1) > len(steps) and min(steps) > 0:
        return [number - numbers[0] for number in numbers]
    return list(range(len(files)))


def _check_one_series(files: Sequence[Path], names: list[str], numbers: list[int]) -> None:
    """Refuse `color_1` beside `depth_1`, `cam1_1` beside `cam2_1`, and `1.jpg` beside `1.png`."""
    shape, series = re.sub(r"\d+", "", names[0]), len(set(names))
    # Two series repeat each other's last numbers. Clock times such as `12-59-59.960` do not.
    count_alike = series < len(files) and numbers.count(numbers[0]) >= series
    for file, name, number in list(zip(files, names, numbers, strict=True))[1:]:
        if re.sub(r"\d+", "", name) != shape or (count_alike and number == numbers[0]):
            raise LipdriftError(
                f"{files[0].name} and {file.name} belong to two series of images: "
                "give each series a folder of its own"
            )


def is_untimed(path: Path) -> bool:
    """Whether footage is of a kind without timestamps: a folder of frames, or a bare stream."""
    return path.is_dir() or path.suffix.lower() in BARE_SUFFIXES


def _counting_order(entry: Path) -> tuple[list[str | int], str]:
    pieces = re.split(r"(\d+)", entry.name.casefold())
    return [int(piece) if odd % 2 else piece for odd, piece in enumerate(pieces)], entry.name
