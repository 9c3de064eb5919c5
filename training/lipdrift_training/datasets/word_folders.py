"""A folder as a data set: recordings with label files beside them, or in folders named by word."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from lipdrift.errors import LipdriftError
from lipdrift.inputs.folders import frame_files, visible_entries
from lipdrift.inputs.tables import plain_name
from lipdrift.inputs.warning import Warn
from lipdrift.language.words import BACKGROUND, listed, new_word, word_key
from lipdrift_training.datasets.file_roles import Role, head_of, label_names, lists_files, role_of
from lipdrift_training.datasets.manifest import read_manifest
from lipdrift_training.datasets.pairing import misplaced, pair, read_labelled
from lipdrift_training.datasets.rows import Row

_DEEPEST = 3  # levels, as in SPEAKER/WORD/TAKE
_LAYOUT = "lay takes out as WORD/TAKE or as SPEAKER/WORD/TAKE, or list them in a words.csv"
_NAMES_LABELS = re.compile(  # as `plain_name` spells `labels`, `word_alignments` or `ELAN-v2`
    r"(\w+ )?(align(ment)?|annotation|caption|eaf|elan|label|praat|srt|subtitle|text ?grid"
    r"|transcript(ion)?|vtt)s?( \w+)?( \d+)?|subs?"
)
_NO_WORD = re.compile(
    r"(s|p|f|m|id|spk|speaker|subject|person|participant|session|sitting)[ _-]?\d+"
    r"|(pre)?train(ing|val)?|test(ing)?|val(id|idation)?|dev|videos?|clips|data|raw|recordings",
    re.IGNORECASE,
)


def read_word_folders(root: Path, tier: str | None, warn: Warn) -> list[Row]:
    """A row for each take, with the columns `speaker` and `take` where the folders give them."""
    found = dict(_walk(root, 1))
    recordings = [file for file, role in found.items() if role is Role.RECORDING]
    labels = pair([file for file, role in found.items() if role is Role.LABELS], recordings, root)
    rows = {
        recording: _with_speaker(read_labelled(recording, files, root, tier, warn))
        for recording, files in labels.items()
    }
    bare = [recording for recording in recordings if recording not in labels]
    with suppress(OSError):  # what lies outside the data set need not be readable
        _check_labels_outside(root, bare)
    if labels:
        words = {word_key(row.word) for labelled in rows.values() for row in labelled}
        bare = _named_by_known_words(root, bare, words, set(labels), warn)
    named = _named_by_folders(root, bare, recordings, warn)
    if not named and not labels:
        raise LipdriftError(f"no takes were found in word folders: {_LAYOUT}")
    notes = [file for file, role in found.items() if role is Role.NOTES]
    _warn_of_doubts(root, named, notes, warn)
    rows |= {recording: [row] for recording, row in named.items()}
    return [row for recording in recordings for row in rows.get(recording, ())]


def _with_speaker(rows: list[Row]) -> list[Row]:
    """The nearest folder names the speaker of a labelled recording, unless it names its word."""
    if not rows:
        return rows
    words = {row.word for row in rows}
    speakers = [name for name in _folders(rows[0].path) if name not in words]
    speaker = {"speaker": speakers[-1]} if speakers else {}
    return [replace(row, columns={**speaker, **row.columns}) for row in rows]


def _folders(path: str) -> tuple[str, ...]:
    return tuple(new_word(name) for name in path.split("/")[:-1])


def _named_by_known_words(
    root: Path, bare: list[Path], words: set[str], labelled: set[Path], warn: Warn
) -> list[Path]:
    """The unlabelled recordings whose folder is named after one of the labels' words.

    Any other folder may be a speaker's whose label files are missing, so it is skipped.
    """
    kept, stems = [], {recording.with_suffix("") for recording in labelled}
    for recording in bare:
        path = recording.relative_to(root).as_posix()
        if recording.with_suffix("") in stems:
            warn(f"skipped {path}: its label file serves another recording of that name")
        elif {*words, BACKGROUND}.isdisjoint(map(word_key, _folders(path)[-1:])):
            warn(f"skipped {path}: it has no label file beside it, though others have")
        else:
            kept.append(recording)
    return kept


def _named_by_folders(
    root: Path, bare: list[Path], recordings: list[Path], warn: Warn
) -> dict[Path, Row]:
    rows: dict[Path, Row] = {}
    loose: list[str] = []
    example_at_depth: dict[int, str] = {}
    counts: Counter[tuple[str, ...]] = Counter()
    for recording in bare:
        path = recording.relative_to(root).as_posix()
        folders = _folders(path)
        if not folders:
            loose.append(path)
        elif len(folders) >= _DEEPEST or not folders[-1]:
            raise LipdriftError(f"{path} has no place in the data set: {_LAYOUT}")
        else:
            counts[folders] += 1
            speaker = {"speaker": folders[0]} if len(folders) == 2 else {}
            columns = {**speaker, "take": str(counts[folders])}
            rows[recording] = Row(path, folders[-1], recording.absolute(), columns=columns)
            if folders[-1] != BACKGROUND:
                example_at_depth.setdefault(len(folders), path)
    if len(example_at_depth) > 1:
        examples = " and ".join(example_at_depth.values())
        raise LipdriftError(f"{examples} lie at different depths: {_LAYOUT}")
    if example_at_depth:
        words = {row.word for row in rows.values()}
        _check_unused(root, min(example_at_depth), words, recordings, warn)
    if loose and rows:
        warn(f"{root}: left out {len(loose)} in no word's folder, such as {loose[0]}")
    return rows


def _check_labels_outside(root: Path, bare: list[Path]) -> None:
    """Refuse recordings that are labelled from above `root`, or from a folder beside it."""
    if not bare:
        return
    here, stems = root.resolve(), {recording.stem for recording in bare}
    found = {file: role_of(file, ()) for up in here.parents[:_DEEPEST] for file in _lists_in(up)}
    for folder in visible_entries(here.parent):  # GRID comes with `align` beside `video`
        if folder != here and folder.is_dir() and _NAMES_LABELS.fullmatch(plain_name(folder.name)):
            found |= _walk(folder, 1)
    # Labels beside recordings of their own are another data set.
    own = {file.with_suffix("") for file, role in found.items() if role is Role.RECORDING}
    for file, role in found.items():
        unused = _names_otherwise(file, root, bare) if lists_files(file) else file.stem in stems
        if unused and role is Role.LABELS and file.with_suffix("") not in own:
            raise misplaced(file, bare, root)


def _lists_in(folder: Path) -> list[Path]:
    readable = visible_entries(folder) if os.access(folder, os.R_OK) else []
    return [file for file in readable if os.access(file, os.R_OK) and lists_files(file)]


def _names_otherwise(table: Path, root: Path, recordings: list[Path]) -> bool:
    """Whether a list gives one of the recordings a span, or another word than its folder's."""
    try:
        rows = read_manifest(table)
    except LipdriftError:  # its columns have other names, so look for the paths alone
        text = head_of(table).replace("\\", "/")
        return any(file.relative_to(root).as_posix() in text for file in recordings)
    words = {os.path.realpath(file): word_key(file.parent.name) for file in recordings}
    # A path that leads nowhere from the list's own folder may have been written from `root`.
    files = (row.source if os.path.lexists(str(row.source)) else root / row.path for row in rows)
    return any(
        row.start or row.end or word != word_key(row.word)
        for row, file in zip(rows, files, strict=True)
        if (word := words.get(os.path.realpath(str(file))))
    )


def _warn_of_doubts(root: Path, rows: dict[Path, Row], notes: list[Path], warn: Warn) -> None:
    """Warn if the folders seem not to be words, a take is there twice, or labels go unread."""
    words = sorted({row.word for row in rows.values()} - {BACKGROUND})
    if words and all(map(_NO_WORD.fullmatch, words)):
        warn(f"{root}: the folders {listed(words)} are taken as words; if not, {_LAYOUT}")
    takes = {recording.with_suffix(""): row for recording, row in rows.items()}
    for file, row in rows.items():
        if (other := takes[file.with_suffix("")]) is not row and file.is_file():
            warn(f"{row.path} and {other.path} count as two takes: if they are one, keep one")
            break
    for file in notes:
        take = takes.get(file.with_suffix(""))
        if take and word_key(take.word) not in word_key(head_of(file)):  # else it repeats the word
            warn(f"{file}: no labels are read from it, and its take is given its folder's name")
        elif not take and rows and _NAMES_LABELS.fullmatch(plain_name(file.stem)):
            warn(f"{file}: not read; to use its labels, save them as a words.csv")


def _check_unused(
    root: Path, depth: int, words: set[str], recordings: list[Path], warn: Warn
) -> None:
    """Refuse an empty word folder, and warn of one that holds files but no recording."""
    folders, expected = [root], words | {BACKGROUND}
    used = {place for recording in recordings for place in (recording, *recording.parents)}
    for _ in range(depth):
        folders = [entry for up in folders for entry in visible_entries(up) if entry.is_dir()]
    for folder in folders:
        if new_word(folder.name) not in expected and folder not in used:
            if not visible_entries(folder):
                name = folder.relative_to(root).as_posix()
                raise LipdriftError(f"the word folder {name} is empty: add takes, or remove it")
            warn(f"{folder}: left out, as it holds no recording")


def _walk(folder: Path, depth: int) -> Iterator[tuple[Path, Role]]:
    """The files and frame folders under `folder`, down to one level too deep for a take."""
    entries = visible_entries(folder)
    names = label_names(entries)
    for entry in entries:
        if not entry.is_dir():
            if role := role_of(entry, names):
                yield entry, role
        elif depth <= _DEEPEST + 1:
            inside = dict(_walk(entry, depth + 1))
            # Images beside other recordings are their thumbnails.
            if Role.RECORDING not in inside.values() and frame_files(entry):
                yield entry, Role.RECORDING
            yield from inside.items()
