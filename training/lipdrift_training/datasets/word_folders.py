"""Data laid out as `word/take` or `speaker/word/take`, where a take is a file or a frame folder."""

import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from lipdrift.errors import LipdriftError
from lipdrift.inputs.folders import frame_files, visible_entries
from lipdrift.inputs.sources import MEASURED_SUFFIXES
from lipdrift.words import BACKGROUND, spell
from lipdrift_training.datasets.alignments import alignment_of, read_alignment
from lipdrift_training.datasets.rows import Row

_VIDEO_SUFFIXES = {
    *(".3gp", ".avi", ".flv", ".gif", ".h264", ".m2ts", ".m4v", ".mjpeg", ".mkv", ".mov"),
    *(".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".webm", ".wmv", ".y4m"),
}
_DEEPEST = 3
_LAYOUT = "lay takes out as WORD/TAKE or as SPEAKER/WORD/TAKE, or list them in a words.csv"


def read_word_folders(root: Path) -> list[Row]:
    """A row for each take, with the columns `take` (counted from 1) and, if given, `speaker`."""
    rows: list[Row] = []
    loose: list[str] = []
    example_at_depth: dict[int, str] = {}
    counts: Counter[tuple[str, ...]] = Counter()
    recordings = list(_recordings(root, 1))
    for recording in recordings:
        path = recording.relative_to(root).as_posix()
        folders = tuple(spell(name) for name in path.split("/")[:-1])
        if alignment_of(recording):
            rows += read_alignment(recording, path, {"speaker": folders[-1]} if folders else {})
        elif not folders:
            loose.append(path)
        elif len(folders) >= _DEEPEST or not folders[-1]:
            raise LipdriftError(f"{path} has no place in the data set: {_LAYOUT}")
        else:
            counts[folders] += 1
            speaker = {"speaker": folders[0]} if len(folders) == 2 else {}
            columns = {**speaker, "take": str(counts[folders])}
            rows.append(Row(path, folders[-1], recording.absolute(), columns=columns))
            if folders[-1] != BACKGROUND:
                example_at_depth.setdefault(len(folders), path)
    if len(example_at_depth) > 1:
        examples = " and ".join(example_at_depth.values())
        raise LipdriftError(f"{examples} lie at different depths: {_LAYOUT}")
    if not rows:
        raise LipdriftError(f"no takes were found in word folders: {_LAYOUT}")
    if example_at_depth:
        _check_unused(root, min(example_at_depth), {row.word for row in rows}, recordings)
    if loose:
        logging.getLogger(__name__).warning(
            "%s: left out %d in no word's folder, such as %s", root, len(loose), loose[0]
        )
    return rows


def _check_unused(root: Path, depth: int, words: set[str], recordings: list[Path]) -> None:
    """Speak up about a folder that stands where words do, and names none of them."""
    folders, expected = [root], words | {BACKGROUND}
    used = {place for recording in recordings for place in (recording, *recording.parents)}
    for _ in range(depth):
        folders = [entry for up in folders for entry in visible_entries(up) if entry.is_dir()]
    for folder in folders:
        if spell(folder.name) not in expected and folder not in used:
            if not visible_entries(folder):
                name = folder.relative_to(root).as_posix()
                raise LipdriftError(f"the word folder {name} is empty: add takes, or remove it")
            logging.getLogger(__name__).warning("%s: left out, as it holds no recording", folder)


def _recordings(folder: Path, depth: int) -> Iterator[Path]:
    """The files and frame folders under `folder`, down to one level too deep for a take."""
    for entry in visible_entries(folder):
        if not entry.is_dir():
            if entry.suffix.lower() in _VIDEO_SUFFIXES | MEASURED_SUFFIXES:
                yield entry
        elif depth <= _DEEPEST + 1:
            # Images beside other recordings are their thumbnails.
            inside = list(_recordings(entry, depth + 1))
            yield from inside or ([entry] if frame_files(entry) else [])
