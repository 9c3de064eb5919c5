"""What all open pages share: the store, the bank, the latest results, the calls and the actions."""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import grpc

from lipdrift.client import ServerError
from lipdrift.errors import LipdriftError
from lipdrift.events import Activity, Result
from lipdrift.language.words import word_key
from lipdrift.measurements import Frame
from lipdrift.numeric.arrays import Seconds
from lipdrift.options import StreamOptions
from lipdrift.teaching.operations import BANK_FILE
from lipdrift_app.actions import ActionReport
from lipdrift_app.live import limits
from lipdrift_app.live.acting import Acting
from lipdrift_app.live.bank_in_use import BankInUse, BankSource
from lipdrift_app.live.compiling import compile_training
from lipdrift_app.live.messages import Message, Send
from lipdrift_app.live.recent_results import RecentResults
from lipdrift_app.live.store_in_use import StoreInUse

logger = logging.getLogger(__name__)

CHECK_EVERY: Seconds = 2.0
"""How often it looks for what other programs have changed: as often as a server does."""

_BUNDLED = BankSource("bundled")


@dataclass(frozen=True)
class LiveOptions:
    """What `lipdrift live` was asked to do.

    Attributes:
        home: The folder of takes.
        named: The bank or server to listen with. Unless it is a server that teaches, it serves
            until the user next trains.
        wake: A wake phrase in place of the store's, until one is chosen in the page.
        always_on: Calls besides those of the store and the actions file.
        connected: Whether a page begins by letting commands run together.
        actions: The actions file.
    """

    home: Path
    named: BankSource | None = None
    wake: str = ""
    wake_window: Seconds = StreamOptions.wake_window
    always_on: tuple[str, ...] = ()
    connected: bool = False
    actions: Path | None = None
    dry_run: bool = False


class SharedState:
    """The state behind the pages. As a context manager, it keeps the bank in step with the store.

    Attributes:
        pages: A function for each open page, which sends it a message.
        listening: The options that every stream starts from.
        calls: The calls that nobody has cleared, by the ids of their results.
    """

    def __init__(self, options: LiveOptions, *, has_own_certificate: bool = False) -> None:
        self.options = options
        self.pages: set[Send] = set()
        self.bank = BankInUse()
        self.store = StoreInUse(options.home, options.named, self._announce)
        self.results = RecentResults()
        self.listening = StreamOptions()
        self.calls: dict[int, Message] = {}
        self.acting: Acting | None = None
        if options.actions:
            self.acting = Acting(options.actions, self._note_report, dry_run=options.dry_run)
        self._has_own_certificate = has_own_certificate
        self._announced: Message = {}
        self._store_id = self._own_bank_fault = ""
        # The command line's wake phrase while it outranks the store's, and the id of that word.
        self._named_wake, self._named_wake_id = options.wake, ""
        self._trainings = 0
        self._lessons: set[object] = set()
        self._prefers_own_bank = options.named is None
        self._has_compiled = False
        self._frame_at = self._face_at = -math.inf
        self._choosing = asyncio.Lock()
        self._jobs: set[asyncio.Task[None]] = set()
        self._running = AsyncExitStack()

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            stack.callback(self.bank.close)
            stack.push_async_callback(self.store.close)
            if self.acting:
                stack.push_async_callback(asyncio.to_thread, self.acting.dispatcher.close)
            stack.push_async_callback(self._end_jobs)
            await self._start()
            self._running = stack.pop_all()
        for check in (self._follow_changes, self._train_if_due, self._notice_losses):
            self.run(_repeat(check), self.send_to_all)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._running.aclose()

    @property
    def can_teach(self) -> bool:
        """Whether the store can be reached."""
        is_silent = self.bank.lost.is_set() and not self.bank.refusal
        return not (self.store.is_remote and is_silent)

    @property
    def failure(self) -> str:
        """Why the person's takes have given no bank to listen with, or ""."""
        return self.store.contents.failure or self._own_bank_fault

    def describe(self) -> Message:
        """Everything that a page draws itself from."""
        own_source = "server" if self.store.is_remote else "personal"
        teaching = {
            "available": self.can_teach and not self.store.trouble,
            "training": self._trainings > 0,
            "failure": self.failure,
            "inUse": bool(self.store.contents.report) and self.bank.source.kind == own_source,
        }
        listening = {
            "wake": self.listening.wake,
            "calls": self.listening.always_on,
            "connected": self.options.connected,
        }
        return {
            "type": "state",
            "bank": self.bank.describe(),
            "teaching": self.store.describe() | teaching,
            "listening": listening,
            "actions": self.acting and self.acting.describe(),
            "limits": limits.FOR_THE_PAGE,
            "hasOwnCertificate": self._has_own_certificate,
        }

    def send_to_all(self, message: Message) -> None:
        """Send a message to every open page."""
        for send in self.pages:
            send(message)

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
        """Note that a page's camera works, and perhaps shows the face."""
        self._frame_at = time.monotonic()
        if frame.values is not None:
            self._face_at = self._frame_at

    def act(self, page: object, event: Result | Activity, at: Seconds, result_id: int = 0) -> None:
        """Let a final result sound a call and act. `at` is when it ended, by `time.monotonic`."""
        if isinstance(event, Result) and event.word in self.listening.always_on:
            said_at = time.time() - (time.monotonic() - at)
            call = {"type": "call", "id": result_id, "word": event.word, "time": said_at}
            self.calls[result_id] = call
            self.send_to_all(call)
        if self.acting:
            self.acting.hear(page, event, at, result_id)

    def use_stored_wake(self) -> None:
        """Give up the command line's wake phrase, since the user has chosen one in the page."""
        self._named_wake = self._named_wake_id = ""
        self._announce()

    def note_lesson(self, page: object, *, under_way: bool) -> None:
        """Training waits for a page's lesson. During a first one, its kernels are compiled."""
        if not under_way:
            self._lessons.discard(page)
            return
        self._lessons.add(page)
        if not (self._has_compiled or self.store.contents.report or self.store.is_remote):
            self._has_compiled = True
            self.run(compile_training(), lambda message: logger.warning("%s", message["text"]))

    async def train(self, *, asked: bool = True) -> None:
        """Bring the bank up to the takes. If the user `asked`, it then replaces a named bank."""
        self._trainings += 1
        self._announce()
        try:
            # A failure is not raised but shown, so that the takes can be mended in the page.
            try:
                await self.store.call(lambda store: store.train())
                self._prefers_own_bank |= asked
            except (LipdriftError, OSError) as error:
                logger.warning("training failed: %s", error)
            await self.store.read()
            await self.choose_bank()
        finally:
            self._trainings -= 1
            self._announce()

    async def choose_bank(self) -> None:
        """Listen with the person's own bank, or the named one, or else the bundled one."""
        async with self._choosing:
            try:
                await self._use_first_choice()
            except LipdriftError as error:
                if not (self.options.named and self.options.named.kind == "server"):
                    raise
                self.bank.lose(self.options.named, str(error))
            finally:
                self._announce()

    async def _use_first_choice(self) -> None:
        self._own_bank_fault, store = "", self.store
        if store.contents.report and self._prefers_own_bank and not store.is_remote:
            try:
                own = BankSource("personal", BANK_FILE, self.options.home / BANK_FILE)
                return await self.bank.use(own)
            except LipdriftError as error:
                self._own_bank_fault = str(error)
        try:
            return await self.bank.use(self.options.named or _BUNDLED)
        except ServerError as error:
            if error.code == grpc.StatusCode.NOT_FOUND and not store.has_been_read:
                await store.read()  # which shows whether the server teaches
            if error.code != grpc.StatusCode.NOT_FOUND or not store.is_remote:
                raise
        return await self.bank.use(_BUNDLED)  # the person has taught the server nothing yet

    async def _start(self) -> None:
        if not self.store.is_remote:
            await self.store.read()
            if self.store.trouble:
                raise LipdriftError(self.store.trouble)
            contents = self.store.contents
            if contents.stale and not contents.report and self._prefers_own_bank:
                await self.train()
        await self._use_first_choice()
        await self._follow_changes()

    async def _follow_changes(self) -> None:
        """Catch up with other programs, and with a server that has gone or come back."""
        if not self.store.is_remote:
            await self.store.read()
        await self.choose_bank()
        if self.store.is_remote and self.can_teach:  # a hung server would keep this waiting
            await self.store.read()

    async def _train_if_due(self) -> None:
        # Training here would cost a lesson its frames. A server trains by itself.
        is_free = not (self._trainings or self._lessons or self.store.is_remote)
        if self.store.contents.due and is_free:
            await self.train(asked=False)

    async def _notice_losses(self) -> None:
        if self.acting:
            notice, recently = self.acting.dispatcher.notice, time.monotonic() - CHECK_EVERY
            notice("server", not self.bank.lost.is_set())
            notice("camera", self._frame_at > recently)
            if self._frame_at > recently:  # without a camera, nothing is known of the face
                notice("face", self._face_at > recently)

    def _note_report(self, report: ActionReport) -> None:
        self.store.diary(self).acted(report.said, report.confidence, report.status, report.detail)
        self._announce()

    def _announce(self) -> None:
        """Follow a change of the store or the bank, and tell the pages."""
        contents = self.store.contents
        if self._store_id not in ("", contents.created):  # it was erased, here or elsewhere
            self.results.by_id.clear()
            self.calls.clear()
            if self.acting:
                self.acting.forget()
        self._store_id = contents.created
        self.listening = self._stream_options()
        if self.acting and self.bank.words:
            self.acting.use(self.bank.words, self.listening, contents.spoken)
        if (state := self.describe()) != self._announced:
            self._announced = state
            self.send_to_all(state)

    def _stream_options(self) -> StreamOptions:
        settings, find = self.store.contents.settings, self.bank.find
        calls = [*settings.always_on, *self.options.always_on]
        if self.acting:
            calls += self.acting.dispatcher.always_on(self.bank.words)
        for word in self.store.contents.words:  # so that it follows a rename, as the store's does
            if word.id == self._named_wake_id or word_key(word.text) == word_key(self._named_wake):
                self._named_wake, self._named_wake_id = word.text, word.id
        wake = self._named_wake or settings.wake
        return StreamOptions(
            interim=True,
            connected=self.options.connected,
            wake=wake and (find(wake) or wake),
            wake_window=self.options.wake_window,
            always_on=tuple(dict.fromkeys(filter(None, map(find, calls)))),
            sentence_timeout=settings.sentence_timeout,
        )

    async def _end_jobs(self) -> None:
        for job in self._jobs:
            job.cancel()
        await asyncio.gather(*self._jobs, return_exceptions=True)


async def _repeat(check: Callable[[], Awaitable[None]]) -> None:
    while True:
        await asyncio.sleep(CHECK_EVERY)
        try:
            await check()
        except LipdriftError as error:
            logger.warning("%s", error)
        except Exception:
            logger.exception("a periodic check failed")
