"""The methods of `lipdrift.v1.Teacher`."""

import asyncio
import contextlib
import itertools
import shutil
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import Any, Self, TypeAlias, TypeVar

from google.protobuf.message import Message

from lipdrift.errors import LipdriftError
from lipdrift.language.words import BACKGROUND
from lipdrift.teaching import DiaryEntry, wire
from lipdrift.teaching.checks import check_request_id, check_word
from lipdrift.teaching.errors import QuotaError
from lipdrift.v1 import teacher_pb2 as pb
from lipdrift.wire import KINDS
from lipdrift_server.calls import Call
from lipdrift_server.metrics import Metrics
from lipdrift_server.settings import ServerSettings
from lipdrift_server.teaching.measuring import add_upload, within_limits
from lipdrift_server.teaching.metrics import TeachingMetrics
from lipdrift_server.teaching.people import OpenStore, People, TooManyPeopleError, person_name
from lipdrift_server.teaching.retraining import Trainer
from lipdrift_server.teaching.uploads import QUICK_BYTES, QUICK_FRAMES, Upload, UploadReceiver
from lipdrift_server.teaching.workers import Workers
from lipdrift_training.store import Store, open_existing

T = TypeVar("T")
_Handler: TypeAlias = Callable[[Call, str, Any], Awaitable[Message | None]]
"""Answers a call, given the person's name and the first request."""

_ENTRIES_IN_A_MESSAGE = 100  # of the diary: about 20 kB
_THREADS = 2  # each competes with the streams for the interpreter


class Teacher:
    """The service, as an async context manager that owns its workers.

    Args:
        changed: Told a person's name when their bank may have changed, or they have been erased.
        streams: Counts the server's open streams.
    """

    def __init__(
        self,
        settings: ServerSettings,
        open_store: OpenStore | None,
        metrics: Metrics,
        changed: Callable[[str], Awaitable[None]],
        streams: Callable[[], int],
    ) -> None:
        self.people = People(settings, open_store or open_existing)
        self._settings, self._changed = settings, changed
        self._metrics = TeachingMetrics(metrics.registry, settings)
        self._workers = Workers(settings, self._metrics, streams)
        self._receiver = UploadReceiver(settings, self._workers, self._metrics)
        self._trainer = Trainer(self.people, self._workers, self._metrics, changed)
        self._threads = ThreadPoolExecutor(_THREADS, thread_name_prefix="stores")
        self._tasks: set[asyncio.Task[Any]] = set()

    async def __aenter__(self) -> Self:
        await self._in_thread(self.people.open)
        self._start(self._trainer.sweep())
        for _ in range(self._settings.teach_workers):
            self._start(self._trainer.follow_changes())
        return self

    async def __aexit__(self, *_: object) -> None:
        for task in self._tasks:
            task.cancel()
        await self._workers.close()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await asyncio.to_thread(self._threads.shutdown)

    def methods(self) -> dict[str, Callable[[Call], Awaitable[Message | None]]]:
        """What answers each method, by its name. Any that is not listed here is a plain change."""
        names = pb.DESCRIPTOR.services_by_name["Teacher"].methods_by_name
        handlers: dict[str, _Handler] = {name: partial(self._change, name) for name in names}
        handlers |= {
            "CreatePerson": self._create_person,
            "GetPerson": self._get_person,
            "ErasePerson": self._erase_person,
            "AddTakes": self._add_takes,
            "GetTake": self._get_take,
            "Train": self._train,
            "DownloadBank": self._download_bank,
            "ReviewWord": self._review_word,
            "ReviewTake": self._review_take,
            "WriteDiary": self._write_diary,
            "ReadDiary": self._read_diary,
            "GetAttempt": self._get_attempt,
            "ExportPerson": self._export_person,
            "ImportPerson": self._import_person,
        }
        for_one_person = {name: partial(_if_permitted, name, handlers[name]) for name in names}
        return {**for_one_person, "ListPeople": self._list_people}

    async def _list_people(self, call: Call) -> Message:
        await call.request(pb.ListPeopleRequest)
        names = await self._in_thread(self.people.stamps)
        return pb.ListPeopleResponse(people=sorted(filter(call.permit.may_write, names)))

    async def _create_person(self, _: Call, name: str, __: Message) -> Message:
        created = await self._changing(name, self._in_thread(self.people.create, name))
        return pb.CreatePersonResponse(created=created)

    async def _get_person(self, _: Call, name: str, __: Message) -> Message:
        return await self._in_store(name, lambda store: wire.contents_message(store.read()))

    async def _erase_person(self, _: Call, name: str, __: Message) -> Message:
        erased, left = await self._changing(name, self._in_thread(self.people.erase, name))
        return pb.ErasePersonResponse(erased=erased, left=left)

    async def _change(self, method: str, _: Call, name: str, request: Message) -> Message:
        operation, arguments = wire.read_change(method, request)
        job, create = methodcaller(operation, **arguments), getattr(request, "create_person", False)
        change = await self._changing(name, self._in_thread(self.people.use, name, job, create))
        response: Message = getattr(pb, f"{method}Response")(change=asdict(change))
        return response

    async def _add_takes(self, call: Call, name: str, first: pb.AddTakesRequest) -> Message:
        config = first.config
        # The store checks these too, but only after the whole upload.
        if config.word not in ("", BACKGROUND):
            check_word(config.word)
        check_request_id(config.request_id)
        wire.read_origin(config.origin)
        async with self._upload(name, create=config.create_person) as upload:
            await self._receiver.receive_takes(call, upload)
            job = partial(add_upload, self.people, config, upload, self._settings)
            adding = self._in_thread(job) if upload.is_quick else self._workers.run(job)
            change, warnings = await self._changing(name, adding)
        self._metrics.takes.inc(len(change.takes))
        self._start(self._trainer.compile_ahead())
        return pb.AddTakesResponse(change=pb.Change(**asdict(change)), warnings=warnings)

    async def _get_take(self, call: Call, name: str, request: pb.GetTakeRequest) -> None:
        recording = await self._in_store(name, lambda store: store.read_take(request.take))
        kind, columns = KINDS[recording.kind], recording.columns
        for frames in wire.frame_messages(recording):
            await call.write(pb.GetTakeResponse(kind=kind, columns=columns, frames=frames))

    async def _train(self, _: Call, name: str, __: Message) -> Message:
        return pb.TrainResponse(report=wire.report_message(await self._trainer.now(name)))

    async def _download_bank(self, call: Call, name: str, _: Message) -> None:
        await self._trainer.now(name)
        content = await self._in_thread(self.people.read_bank, name)
        for start in range(0, len(content), wire.PART_BYTES):
            part = content[start : start + wire.PART_BYTES]
            await call.write(pb.DownloadBankResponse(content=part))

    async def _review_word(self, _: Call, name: str, request: pb.ReviewWordRequest) -> Message:
        review = await self._in_worker(name, methodcaller("review_word", request.word))
        return pb.ReviewWordResponse(**asdict(review))

    async def _review_take(self, _: Call, name: str, request: pb.ReviewTakeRequest) -> Message:
        await self._trainer.now(name)
        review = await self._in_worker(name, methodcaller("review_take", request.take))
        return pb.ReviewTakeResponse(**asdict(review))

    async def _write_diary(self, call: Call, name: str, first: pb.WriteDiaryRequest) -> Message:
        frames, size = list(first.frames), first.ByteSize()
        while (request := await call.read(pb.WriteDiaryRequest)) is not None:
            if (size := size + request.ByteSize()) > QUICK_BYTES or len(frames) > QUICK_FRAMES:
                raise LipdriftError(
                    f"an attempt is limited to {QUICK_FRAMES:,} frames and {QUICK_BYTES:,} bytes"
                )
            frames += request.frames

        def write(store: Store) -> None:
            read = within_limits(map(wire.read_frame, frames), self._settings.max_frame_rate)
            attempt = wire.read_take(first.take, read) if frames else None
            store.write_diary(wire.read_value(DiaryEntry, first.entry), attempt)

        await self._in_store(name, write)
        return pb.WriteDiaryResponse()

    async def _read_diary(self, call: Call, name: str, _: Message) -> None:
        entries = (pb.DiaryEntry(**asdict(e)) for e in await self._in_store(name, Store.read_diary))
        while part := list(itertools.islice(entries, _ENTRIES_IN_A_MESSAGE)):
            await call.write(pb.ReadDiaryResponse(entries=part))

    async def _get_attempt(self, call: Call, name: str, request: pb.GetAttemptRequest) -> None:
        attempt = await self._in_store(name, lambda store: store.read_attempt(request.entry))
        for frames in wire.frame_messages(attempt.recording):
            await call.write(pb.GetAttemptResponse(take=wire.take_message(attempt), frames=frames))

    async def _export_person(self, call: Call, name: str, _: Message) -> None:
        async with self._upload(name, create=False) as upload:
            size = await self._in_worker(name, partial(_export, upload.archive))
            self._receiver.count(upload, size)
            with await self._in_thread(lambda: upload.archive.open("rb")) as file:
                while part := await self._in_thread(file.read, wire.PART_BYTES):
                    await call.write(pb.ExportPersonResponse(content=part))

    async def _import_person(self, call: Call, name: str, first: pb.ImportPersonRequest) -> Message:
        async with self._upload(name, create=True) as upload:
            await self._receiver.receive_archive(call, upload, first)
            job = partial(_import, upload.archive, first.replace)
            await self._changing(name, self._in_worker(name, job, create=True))
        return pb.ImportPersonResponse()

    @contextlib.asynccontextmanager
    async def _upload(self, name: str, *, create: bool) -> AsyncIterator[Upload]:
        """A folder for one call's files. A job that still waits for a worker finds it gone."""
        upload = Upload(name, await self._in_thread(self.people.begin_upload, name, create))
        try:
            yield upload
        finally:
            self._receiver.release(upload)
            delete = partial(shutil.rmtree, upload.folder, ignore_errors=True)
            await asyncio.shield(self._start(self._in_thread(delete)))

    async def _changing(self, name: str, making: Awaitable[T]) -> T:
        """Change a person, and have their bank follow, even if the caller hangs up meanwhile."""

        async def change() -> T:
            identity = await self._in_thread(self.people.identity, name)
            try:
                made = await making
            except QuotaError as error:
                quota = "people" if isinstance(error, TooManyPeopleError) else "person"
                self._metrics.refusals.labels(quota).inc()
                raise
            self._trainer.soon(name)
            await self._changed(name)
            if await self._in_thread(self.people.identity, name) != identity:
                self._metrics.people.set(len(await self._in_thread(self.people.stamps)))
            return made

        return await asyncio.shield(self._start(change()))

    async def _in_store(self, name: str, job: Callable[[Store], T]) -> T:
        return await self._in_thread(lambda: self.people.use(name, job))

    async def _in_worker(self, name: str, job: Callable[[Store], T], create: bool = False) -> T:
        return await self._workers.run(partial(self.people.use, name, job, create))

    async def _in_thread(self, job: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, job, *arguments)

    def _start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        def forget(task: asyncio.Task[T]) -> None:
            self._tasks.discard(task)
            if not task.cancelled():
                task.exception()  # its caller may have gone

        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(forget)
        return task


async def _if_permitted(method: str, handler: _Handler, call: Call) -> Message | None:
    """Read a call's first request, and answer it if the caller may teach the person it names."""
    request = await call.request(getattr(pb, f"{method}Request"))
    if method == "AddTakes" and not request.HasField("config"):
        raise LipdriftError("the first request must hold config")
    name = person_name(getattr(request, "config", request).person)
    call.permit.check_write(name)
    return await handler(call, name, request)


def _export(archive: Path, store: Store) -> int:
    with archive.open("wb") as file:
        store.export_to(file)
        return file.tell()


def _import(archive: Path, replace: bool, store: Store) -> None:
    with archive.open("rb") as file:
        store.import_from(file, replace=replace)
