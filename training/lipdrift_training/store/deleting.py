"""Deleting for good: an erase, an import over somebody else, and emptying the bin.

Each is decided by one step on the disk. Its `finish_` function can be repeated, and runs whenever
the store is opened until it has succeeded. The caller holds the folder's lock.
"""

import shutil
from contextlib import suppress

from lipdrift.files.atomic import remove_abandoned, sync_folder
from lipdrift.teaching.errors import StorageError
from lipdrift_training.store.layout import NOT_PERSONAL, Layout
from lipdrift_training.store.metadata import check_format, read_metadata, write_metadata


def erase(layout: Layout) -> None:
    """Delete every file of a store, however damaged."""
    try:
        metadata = read_metadata(layout)
    except StorageError:
        if not (layout.history.path.exists() or any(layout.takes.glob("*.take"))):
            raise  # it may be another program's folder.json
    else:
        check_format(layout, metadata)
    if layout.metadata_file.exists():
        layout.metadata_file.replace(layout.erasing)  # a rename needs no free space
    else:
        layout.erasing.touch()
    sync_folder(layout.root)
    finish_erasing(layout)


def finish_erasing(layout: Layout) -> None:
    """Delete the files. The mark of the erase goes last."""
    _delete_partial_files(layout)
    for folder in layout.incoming, layout.diary.folder:
        if folder.exists():
            shutil.rmtree(folder)
    for path in layout.own_files():
        path.unlink(missing_ok=True)
    with suppress(OSError):
        layout.takes.rmdir()


def other_files(layout: Layout) -> tuple[str, ...]:
    """The names of what an erase has left in the folder, apart from the locks."""
    left = {*layout.root.glob("*"), *layout.takes.glob("*")} - {layout.takes}
    return tuple(sorted({str(path.relative_to(layout.root)) for path in left} - {*NOT_PERSONAL}))


def finish_importing(layout: Layout) -> None:
    """If a whole person waits in the incoming folder, put them in place of the present one.

    An import lays that folder out like a store, and writes the history there last.
    """
    new = Layout(layout.incoming)
    if not new.history.path.exists():
        return
    _delete_partial_files(layout)
    for path in layout.personal_files():
        path.unlink(missing_ok=True)
    if new.diary.folder.exists():  # else it has been moved already
        layout.diary.forget(0)
        new.diary.folder.replace(layout.diary.folder)
    write_metadata(layout)
    new.history.path.replace(layout.history.path)
    sync_folder(layout.root)


def finish_emptying(layout: Layout) -> None:
    """Delete the files that the last entry lists, and then what the history says of them."""
    replay = layout.history.replay
    if "delete" in replay.last:
        takes = filter(None, map(layout.own_file, replay.last["delete"]))
        for path in *takes, *layout.format_1_copies.values():
            path.unlink(missing_ok=True)
        layout.history.rewrite([replay.summary()])


def _delete_partial_files(layout: Layout) -> None:
    for folder in layout.root, layout.takes:
        remove_abandoned(folder)
        for path in (*folder.glob(f".{'[0-9a-f]' * 32}.partial"), *folder.glob(".words.next")):
            path.unlink()  # what a kill left in format 2
