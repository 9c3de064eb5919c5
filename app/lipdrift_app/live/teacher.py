"""Turning the folder's takes into the bank that the page listens with."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from typing import Any

from lipdrift.bank.file import save_bank
from lipdrift.errors import LipdriftError
from lipdrift.words import BACKGROUND
from lipdrift_app.live.contents import Origin
from lipdrift_app.live.folder import TakeFolder
from lipdrift_app.live.service import Service, Source
from lipdrift_training.datasets import Row, load_takes, read_dataset
from lipdrift_training.evaluation.outcomes import evaluate
from lipdrift_training.takes import Take
from lipdrift_training.training import train

logger = logging.getLogger(__name__)


class Teacher:
    """Makes changes to the folder one at a time, and keeps the service's bank in step.

    Args:
        named: The bank or server that the user asked for. It serves until they next teach.
        changed: Called whenever `describe` would say something new.
    """

    def __init__(
        self,
        folder: TakeFolder,
        service: Service,
        named: Source | None,
        changed: Callable[[], None],
    ) -> None:
        self.folder = folder
        self._service = service
        self._named = named
        self._untaught = named or Source("bundled")
        self._personal = Source("personal", folder.bank.name, folder.bank)
        self._changed = changed
        self._turn = asyncio.Lock()
        self._training = False
        self._has_recorded = False

    async def start(self) -> None:
        """Open the named bank, or else the personal one, or else the bundled one."""
        if self._named or not self.folder.read().notes.report:
            await self._service.use(self._untaught)
            return
        try:
            await self._service.use(self._personal)
        except LipdriftError as error:
            logger.warning("training the bank again from your takes, because %s", error)
            await self._rebuild()

    def keep(self, take: Take, origin: Origin, *, new_sitting: bool = False) -> str:
        """Add a take at once, even during training, and return its path."""
        path = self.folder.add_take(take, origin, new_sitting=new_sitting)
        self._has_recorded = True
        self._changed()
        return path

    async def edit(self, change: Callable[[], object]) -> None:
        """Change the folder, after any training that is reading it."""
        async with self._turn:
            change()
            self._changed()

    async def retrain(self, change: Callable[[], object] = lambda: None) -> None:
        """Change the folder, then train if the bank has fallen behind it."""
        async with self._turn:
            change()
            self._changed()
            contents = self.folder.read()
            if contents.rows != contents.notes.learned:
                await self._train()

    async def erase(self) -> None:
        """Forget everything that was taught."""
        async with self._turn:
            self.folder.erase()
            try:
                await self._service.use(self._untaught)
            finally:
                self._changed()

    def describe(self) -> dict[str, Any]:
        """What the page shows of the folder."""
        contents = self.folder.read()
        notes = contents.notes
        takes: dict[str, list[str]] = {word: [] for word in contents.words | {BACKGROUND}}
        for row in contents.rows:
            takes[row["word"]].append(row["path"])
        del takes[BACKGROUND]
        return {
            "folder": str(self.folder.root),
            "words": [{"word": word, "takes": takes[word]} for word in sorted(takes)],
            "origins": sorted({row["origin"] for row in contents.rows}),
            "spoken": list(notes.spoken.items()),
            "training": self._training,
            "unlearned": bool(contents.taught) and contents.rows != notes.learned,
            "undo": ("redo" if notes.undone else "undo") if notes.before else None,
            "report": notes.report,
            "refresh": bool(notes.report)
            and (not self._has_recorded or contents.sitting_is_over()),
        }

    async def _rebuild(self) -> None:
        """The page must open whatever has become of the takes, so that they can be mended there."""
        try:
            await self._train()
        except LipdriftError as error:
            logger.warning("listening with the bundled bank, because %s", error)
            await self._service.use(self._untaught)

    async def _train(self) -> None:
        contents = self.folder.read()
        self._training = True
        self._changed()
        try:
            if contents.taught:
                dataset = read_dataset(self.folder.root)
                report = await asyncio.to_thread(self._save_new_bank, dataset)
                self.folder.note_training(contents.rows, report)
                await self._service.use(self._personal)
            else:
                self.folder.note_training(contents.rows, None)
                self.folder.bank.unlink(missing_ok=True)
                await self._service.use(self._untaught)
        finally:
            self._training = False
            self._changed()

    def _save_new_bank(self, dataset: Sequence[Row]) -> dict[str, Any]:
        loaded = load_takes(dataset)
        takes = [take for take in loaded if isinstance(take, Take)]
        training = train(takes)
        report = {
            "words": len(training.bank.words),
            "takes": sum(take.word != BACKGROUND for take in takes),
            "unreadable": len(loaded) - len(takes),
            "accuracy": training.accuracy,
            "look_alikes": training.look_alikes,
            "held_out": _score_last_sitting(takes),
        }
        save_bank(training.bank, self.folder.bank)
        return report


def _score_last_sitting(takes: Sequence[Take]) -> dict[str, Any] | None:
    """Accuracy on the newest sitting's prompted takes, by a bank that saw none of that sitting.

    Corrections are not tested: they are, by their nature, the takes that went wrong.
    """
    prompted = [take for take in takes if take.columns.get("origin") == "prompt"]
    if not prompted:
        return None
    sitting = prompted[-1].columns.get("sitting")
    others = [take for take in takes if take.columns.get("sitting") != sitting]
    known = {take.word for take in others} - {BACKGROUND}
    tested = [t for t in prompted if t.columns.get("sitting") == sitting and t.word in known]
    if len(known) < 2 or not tested:
        return None
    return {"accuracy": evaluate(train(others).bank, tested).accuracy, "takes": len(tested)}
