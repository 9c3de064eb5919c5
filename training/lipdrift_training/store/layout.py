"""Which files in a folder are a store's own. The folder may hold other files too."""

import os
from pathlib import Path

from lipdrift.files.atomic import make_private
from lipdrift.teaching.errors import StorageError
from lipdrift.teaching.operations import ERASING_FILE, FOLDER_FILE
from lipdrift_training.store.diary import Diary
from lipdrift_training.store.history import History
from lipdrift_training.store.trained import TrainedBank

NOT_PERSONAL = ".lock", ".training.lock", ".pairing"  # the last is the webcam page's secret


class Layout:
    """The files of the store in `root`, which need not exist.

    Attributes:
        edited: Where a `words.csv` that somebody has changed is set aside.
        erasing: Exists from the start of an erase to its end.
        incoming: A private folder for files that are not part of the store yet.
        reserve: A file that is cut shorter to make room on a full disk.
        format_1_copies: Where conversion keeps a copy of each file that it replaces.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self.takes = root / "takes"
        self.manifest, self.edited = root / "words.csv", root / "words.edited.csv"
        self.metadata_file, self.erasing = root / FOLDER_FILE, root / ERASING_FILE
        self.incoming, self.reserve = root / ".incoming", root / ".reserve"
        self.history = History(root / "history.jsonl")
        self.trained = TrainedBank(root)
        self.diary = Diary(root / ".diary")
        self.format_1_copies = {
            path: root / f"{path.name}.format-1" for path in (self.metadata_file, self.manifest)
        }

    def holds_store(self) -> bool:
        """Whether the folder holds a store, or what is left of one."""
        return self.metadata_file.exists() or self.erasing.exists() or self.history.is_ours()

    def personal_files(self) -> tuple[Path, ...]:
        """The files that show a person's words or lips, apart from the history and the diary."""
        lists = self.manifest, self.edited, *self.format_1_copies.values()
        return *self.trained.files, *lists, *self.takes.glob("*.take")

    def own_files(self) -> tuple[Path, ...]:
        """All but the locks and the diary, in the order in which an erase deletes them."""
        last = self.history.path, self.reserve, self.metadata_file, self.erasing
        return *self.personal_files(), *last

    def own_file(self, path: str) -> Path | None:
        """The file at `path` if it is the store's. A row that was typed in may name any other."""
        file = self.root / path
        return file if file.parent == self.takes and file.suffix == ".take" else None

    def locate(self, path: str) -> Path:
        """The file of a take. Its path may have been typed with Windows' backslashes."""
        return Path(os.path.realpath(self.root / path.replace("\\", "/")))

    def size_of(self, path: str) -> int:
        """The bytes in a file of the folder; 0 if there is none."""
        try:
            return (self.root / path).stat().st_size
        except OSError:
            return 0

    def make_private(self) -> None:
        """Mend the modes of a store that an earlier release wrote, or that was copied."""
        ours = {*self.own_files(), self.takes, self.diary.folder}
        ours.update(map(self.root.joinpath, NOT_PERSONAL))
        for path in ours:
            make_private(path)
        if ours.issuperset(self.root.iterdir()):  # else the folder serves something else too
            make_private(self.root)

    def refuse_foreign(self) -> None:
        """Refuse a folder that is no store but has files which a store would overwrite."""
        if self.root.is_file():
            raise StorageError(f"{self.root} is a file; name a folder with --home")
        if not self.holds_store():
            for path in (self.trained.bank, self.manifest, self.history.path, self.takes):
                held = next(path.glob("*.take"), None) if path == self.takes else path
                # The second look is for a store that another process has made meanwhile.
                if held and held.exists() and not self.holds_store():
                    raise StorageError(
                        f"{path} was not made by teaching lipdrift; name another folder with --home"
                    )
