"""A whole store in one zip file: its history, its takes and its diary.

The bank is left out, since training makes it again. An archive may come from anybody, so its names
are never used as paths, and every take and line in it is checked before anything is changed.
"""

import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import IO, Any

from pydantic import TypeAdapter

from lipdrift.errors import LipdriftError
from lipdrift.inputs import read_measurements, storage
from lipdrift.measurements import Measurements
from lipdrift.teaching import DiaryEntry, NewTake, limits
from lipdrift.teaching.checks import check_entry, check_settings, check_spoken, check_take
from lipdrift.teaching.errors import DuplicateError, QuotaError
from lipdrift_training.store.folder import Folder
from lipdrift_training.store.history import MALFORMED, HistoryReplay
from lipdrift_training.store.layout import Layout
from lipdrift_training.store.plans import check_room
from lipdrift_training.store.state import State, own_path

_FORMAT = 1
_INDEX = "lipdrift-person.json"
_MOST_MEMBERS = 100_000  # far above any store's takes, and quick to list
_INDEX_BYTES = 2 * limits.DIARY_BYTES  # a full diary and a long history; parsing needs ten times it
_ID = re.compile("[0-9a-f]{32}")
_DAMAGED = "the file is damaged, or is not one that `lipdrift words export` wrote"


@dataclass
class _Index:
    """All that an archive holds but the measurements.

    Attributes:
        history: The entries.
        diary: Each entry, with the span of its attempt.
        lost: The ids of the takes whose files the store could not read.
    """

    format: int
    history: list[dict[str, Any]]
    diary: list[tuple[DiaryEntry, float | None, float | None]]
    lost: list[str]


def write_archive(folder: Folder, file: IO[bytes]) -> None:
    """Export a store. A recording outside it that a row names goes in as measurements."""
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with folder.locked():
            lines = filter(bytes.strip, folder.history.content.splitlines())
            index = _Index(_FORMAT, [json.loads(line) for line in lines], [], [])
            takes = dict(folder.state.takes)
            for number, entry in enumerate(folder.diary.entries()):
                attempt = folder.diary.attempt(entry.id) if entry.has_attempt else None
                index.diary.append((entry, *(attempt[1:] if attempt else (None, None))))
                if attempt:
                    archive.writestr(f"diary/{number}.take", storage.encode(attempt.recording))
        for key, take in takes.items():
            try:
                content = storage.encode(read_measurements(folder.locate(take.path)))
            except LipdriftError:
                index.lost.append(key)
            else:
                archive.writestr(own_path(key), content)
        archive.writestr(_INDEX, json.dumps(asdict(index), ensure_ascii=False))
        limits.check_archive(sum(member.file_size for member in archive.infolist()))


def read_archive(
    folder: Folder, file: IO[bytes], quota: limits.Quota, *, create: bool, overwrite: bool
) -> None:
    """Import an archive, or leave the store as it was."""
    with _refusing_damage():
        archive = _open(file, quota.bytes)
        index = _read_index(archive)
        state = _check_history(index.history)
        if len(state.takes) > quota.takes:
            raise QuotaError(f"a person has at most {quota.takes:,} takes, with the bin")
        keys, diary = state.takes.keys() - index.lost, list(_diary(archive, index))
        for key in keys:  # each is read twice, so that only one is in memory at a time
            _recording(archive, own_path(key))
    with folder.locked(create=create, replacing=overwrite):
        if not overwrite and (folder.state.without_bin() != State() or folder.state.takes):
            raise DuplicateError(
                "somebody has been taught here: import elsewhere, or delete them with --replace"
            )
        takes = ((key, _recording(archive, own_path(key))) for key in keys)
        with folder.receiving(takes) as incoming:
            staged = Layout(incoming).diary
            staged.forget(0)  # a killed import may have left some
            for entry, attempt in diary:
                staged.add(entry, attempt)
            folder.replace_history(index.history)
        folder.diary.trim()


def _open(file: IO[bytes], most_bytes: float) -> zipfile.ZipFile:
    limits.check_archive(file.seek(0, 2))
    archive = zipfile.ZipFile(file)
    members = archive.infolist()
    # With these two methods, `zipfile` unpacks no more of a member than its stated size.
    usual = all(m.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members)
    if not usual or len(members) > _MOST_MEMBERS:
        raise LipdriftError(_DAMAGED)
    limits.check_archive(sum(member.file_size for member in members), most_bytes)
    return archive


def _read_index(archive: zipfile.ZipFile) -> _Index:
    limits.check_archive(archive.getinfo(_INDEX).file_size, _INDEX_BYTES)
    fields = json.loads(_read(archive, _INDEX))
    if fields["format"] > _FORMAT:
        raise LipdriftError("the file is from a newer lipdrift: upgrade to read it")
    return TypeAdapter(_Index).validate_python(fields)


def _check_history(entries: list[dict[str, Any]]) -> State:
    """Replay the entries, and make every take's path the store's own. Return the last state."""
    replay, patches = HistoryReplay(), TypeAdapter(State)
    for entry in entries:
        entry["number"] = int(entry["number"])
        if "delete" in entry:
            entry["delete"] = []
        if "set" in entry:
            patch = patches.validate_python(entry["set"])
            if not all(map(_ID.fullmatch, patch.takes)):
                raise LipdriftError(_DAMAGED)
            for text in (*(word.text for word in patch.words.values()), *patch.spoken.values()):
                check_spoken(text)
            patch.takes = {k: replace(take, path=own_path(k)) for k, take in patch.takes.items()}
            entry["set"] = patch.to_json()
        replay.follow(entry)
    check_settings(asdict(replay.state.contents().settings))
    check_room(State(), replay.state)
    return replay.state


def _diary(archive: zipfile.ZipFile, index: _Index) -> Iterator[tuple[DiaryEntry, NewTake | None]]:
    for number, (entry, start, end) in enumerate(index.diary):
        attempt = None
        if entry.has_attempt:
            attempt = check_take(NewTake(_recording(archive, f"diary/{number}.take"), start, end))
        yield check_entry(entry), attempt


def _recording(archive: zipfile.ZipFile, name: str) -> Measurements:
    return storage.decode(_read(archive, name)).measurements


def _read(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as member:  # asking for a size bounds the memory too
        return member.read(archive.getinfo(name).file_size + 1)


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except LipdriftError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, *MALFORMED) as error:
        raise LipdriftError(_DAMAGED) from error
