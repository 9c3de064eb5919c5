"""What all open pages share, and keeping it up to date."""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable, Coroutine
from typing import Self

from lipdrift.errors import LipdriftError
from lipdrift.language.words import word_key
from lipdrift.measurements import Frame
from lipdrift.numeric.arrays import Seconds
from lipdrift.options import StreamOptions
from lipdrift.teaching.coaching import STARTER_PHRASES
from lipdrift_app.actions import ActionReport
from lipdrift_app.live import limits
from lipdrift_app.live.access import Access
from lipdrift_app.live.acting import Acting
from lipdrift_app.live.bank_in_use import BankInUse
from lipdrift_app.live.compiling import compile_training
from lipdrift_app.live.options import LiveOptions
from lipdrift_app.live.pages import Message, OpenPages, Send
from lipdrift_app.live.store_in_use import StoreInUse
from lipdrift_app.output.terminal import warn

logger = logging.getLogger(__name__)

CHECK_EVERY: Seconds = 2.0
"""How often it looks for what other programs have changed: as often as a server does."""


class SharedState:
    """The state behind the pages. As a context manager, it keeps the bank in step with the store.

    Attributes:
        listening: The options that every stream starts from.
    """

    def __init__(self, options: LiveOptions, access: Access) -> None:
        self.options, self.access = options, access
        self.pages = OpenPages(access.camera_file)
        self.acting = Acting(options.acting, self.pages, self._note_report)
        self.store = StoreInUse(options, self.announce)
        self.bank = BankInUse(options, self.store)
        self.listening = StreamOptions()
        self._store_created = ""
        # The command line's wake phrase while it outranks the store's, and the id of that word.
        self._named_wake, self._named_wake_id = options.acting.wake, ""
        self._trainings = 0
        self._has_compiled = False
        self._frame_at = self._face_at = -math.inf
        self._jobs: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        try:
            await self._start()
        except BaseException:
            await self.__aexit__()
            raise
        for check in (self._follow_changes, self._train_if_due, self._notice_losses):
            self.run(_repeat(check), self.pages.send)
        return self

    async def __aexit__(self, *_: object) -> None:
        for job in self._jobs:
            job.cancel()
        await asyncio.gather(*self._jobs, return_exceptions=True)
        if self.acting.dispatcher:
            await asyncio.to_thread(self.acting.dispatcher.close)
        await self.store.close()
        self.bank.close()

    @property
    def can_teach(self) -> bool:
        """Whether the store can be reached."""
        is_silent = self.bank.lost.is_set() and not self.bank.refusal
        return not (self.store.is_remote and is_silent)

    @property
    def failure(self) -> str:
        """Why the person's takes have given no bank to listen with, or ""."""
        return self.store.contents.failure or self.bank.own_fault

    def announce(self) -> None:
        """Follow any change of the store, the bank or the pages, and tell the pages."""
        contents = self.store.contents
        if self._store_created not in ("", contents.created):  # it was erased, here or elsewhere
            self.acting.forget()
        self._store_created = contents.created
        self.listening = self._stream_options()
        self.acting.use(self.bank.words, self.listening, contents.spoken)
        common, reader, elsewhere = self._describe(), self.pages.reader, self._filming_elsewhere()
        for page in self.pages:
            state = common | {"filming": "here" if page is reader else elsewhere}
            if state != page.state:
                page.state = state
                page.send(state)

    def run(self, work: Coroutine[None, None, None], send: Send) -> None:
        """Do `work` to its end even if the page that asked has gone, and tell it of a failure."""

        async def job() -> None:
            try:
                await work
            except (LipdriftError, OSError) as error:
                send({"type": "error", "text": str(error)})
            except Exception as error:
                logger.exception("a request from the page failed")
                send({"type": "error", "text": f"that failed unexpectedly: {error!r}"})

        task = asyncio.create_task(job())
        self._jobs.add(task)
        task.add_done_callback(self._jobs.discard)
        task.add_done_callback(lambda _: work.close())  # in case the job never began

    def saw(self, frame: Frame) -> None:
        """Note a frame, for the diary and for the actions that report a lost camera or face."""
        self.store.diary.saw(frame)
        self._frame_at = time.monotonic()
        if frame.values is not None:
            self._face_at = self._frame_at

    def use_stored_wake(self) -> None:
        """Give up the command line's wake phrase, since the user has chosen one in the page."""
        self._named_wake = self._named_wake_id = ""
        self.announce()

    def prepare_to_train(self) -> None:
        """Compile training's kernels, if this is a first lesson."""
        if not (self._has_compiled or self.store.contents.report or self.store.is_remote):
            self._has_compiled = True
            self.run(compile_training(), lambda message: warn(message["text"]))

    async def train(self, *, asked: bool = True) -> None:
        """Bring the bank up to the takes. If the user `asked`, it then replaces a named bank."""
        self._trainings += 1
        self.announce()
        try:
            # The page shows a failure from the store's contents, where the takes can be mended.
            try:
                await self.store.call(lambda store: store.train())
                self.bank.prefers_own |= asked
            except (LipdriftError, OSError) as error:
                warn(f"training failed: {error}")
            await self.store.read()
            await self.bank.choose()
        finally:
            self._trainings -= 1
            self.announce()

    async def _start(self) -> None:
        if not self.store.is_remote:
            await self.store.read()
            if self.store.trouble:
                raise LipdriftError(self.store.trouble)
            contents = self.store.contents
            if contents.stale and not contents.report and self.bank.prefers_own:
                await self.train()
        await self.bank.choose()
        if self.bank.refusal:
            raise LipdriftError(self.bank.refusal)
        if self.bank.lost.is_set():
            warn(f"{self.options.outage()}; waiting for it")
        await self._follow_changes()

    async def _follow_changes(self) -> None:
        """Catch up with other programs, and with a server that has gone or come back."""
        if not self.store.is_remote:
            await self.store.read()
        was_lost = self.bank.lost.is_set()
        await self.bank.choose()
        if self.bank.lost.is_set() and not was_lost:
            warn(f"{self.bank.refusal or self.options.outage()}; waiting for it")
        self.announce()
        if self.store.is_remote and self.can_teach:  # a hung server would keep this waiting
            await self.store.read()

    async def _train_if_due(self) -> None:
        # Training here would cost a lesson its frames. A server trains by itself.
        is_free = not (self._trainings or self.pages.in_lesson or self.store.is_remote)
        if self.store.contents.due and is_free:
            await self.train(asked=False)

    async def _notice_losses(self) -> None:
        if dispatcher := self.acting.dispatcher:
            dispatcher.notice("server", not self.bank.lost.is_set())
            dispatcher.notice("camera", _is_recent(self._frame_at))
            if _is_recent(self._frame_at):  # without a camera, nothing is known of the face
                dispatcher.notice("face", _is_recent(self._face_at))

    def _note_report(self, report: ActionReport) -> None:
        self.store.diary.acted(report.said, report.confidence, report.status, report.detail)
        self.announce()

    def _stream_options(self) -> StreamOptions:
        settings, find = self.store.contents.settings, self.bank.find
        calls = [*settings.always_on, *(self.options.acting.always_on or ())]
        if self.acting.dispatcher:
            calls += self.acting.dispatcher.file.always_on(self.bank.words)
        for word in self.store.contents.words:  # so that it follows a rename, as the store's does
            if word.id == self._named_wake_id or word_key(word.text) == word_key(self._named_wake):
                self._named_wake, self._named_wake_id = word.text, word.id
        wake = self._named_wake or settings.wake
        return StreamOptions(
            interim=True,
            connected=self.options.connected,
            wake=wake and (find(wake) or wake),
            wake_window=self.options.acting.wake_window,
            always_on=tuple(dict.fromkeys(filter(None, map(find, calls)))),
            sentence_timeout=settings.sentence_timeout,
        )

    def _filming_elsewhere(self) -> str:
        """What the other pages are told of the camera, so that a carer knows if it sees a face."""
        if not (self.pages.reader and _is_recent(self._frame_at)):
            return "nowhere"
        return "elsewhere" if _is_recent(self._face_at) else "no_face"

    def _describe(self) -> Message:
        """Everything that a page draws itself from."""
        store = self.store
        own_source = "server" if store.is_remote else "personal"
        teaching = {
            "available": self.can_teach and not store.trouble,
            "trouble": store.trouble,
            "training": self._trainings > 0,
            "failure": self.failure,
            "inUse": bool(store.contents.report) and self.bank.source == own_source,
            "folder": None if store.is_remote else str(self.options.home),
            "whyHere": store.why_here,
        }
        return {
            "type": "state",
            "bank": self.bank.describe(),
            "contents": store.contents,
            "teaching": teaching,
            "listening": self.listening,
            "actions": self.acting.describe(),
            "limits": limits.FOR_THE_PAGE,
            "starterPhrases": list(STARTER_PHRASES),
            "hasOwnCertificate": bool(self.access.authority),
        }


def _is_recent(moment: Seconds) -> bool:
    return moment > time.monotonic() - CHECK_EVERY


async def _repeat(check: Callable[[], Awaitable[None]]) -> None:
    while True:
        await asyncio.sleep(CHECK_EVERY)
        try:
            await check()
        except LipdriftError as error:
            warn(str(error))
        except Exception:
            logger.exception("a periodic check failed")
