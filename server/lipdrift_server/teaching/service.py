"""The methods of `lipdrift.v1.Teacher`."""

import asyncio
import contextlib
import itertools
import shutil
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import Any, Self, TypeAlias, TypeVar

from google.protobuf.message import Message

from lipdrift.errors import LipdriftError
from lipdrift.language.words import BACKGROUND
from lipdrift.teaching import Change, DiaryEntry, Settings, wire
from lipdrift.teaching.checks import check_request_id, check_word
from lipdrift.teaching.errors import MissingError, QuotaError
from lipdrift.teaching.limits import Quota
from lipdrift.v1 import teacher_pb2 as pb
from lipdrift_server.calls import Call
from lipdrift_server.metrics import Metrics
from lipdrift_server.settings import ServerSettings
from lipdrift_server.teaching.measuring import add_upload, within_limits
from lipdrift_server.teaching.metrics import TeachingMetrics
from lipdrift_server.teaching.people import OpenStore, People, person_name
from lipdrift_server.teaching.retraining import Trainer
from lipdrift_server.teaching.uploads import Upload, UploadReceiver
from lipdrift_server.teaching.workers import Workers
from lipdrift_training.store import Store, open_existing
from lipdrift_training.store.archive import check_importable

TEACHER = "lipdrift.v1.Teacher"

T = TypeVar("T")
Method: TypeAlias = Callable[[Call], Coroutine[Any, Any, Message | None]]

# For each method that makes one change: the store's operation. The request's fields are its
# arguments, by the same names.
_CHANGES = {
    "AddWords": "add_words",
    "RenameWord": "rename_word",
    "RemoveWord": "remove_word",
    "SetSpoken": "set_spoken",
    "Configure": "configure",
    "CorrectTake": "correct_take",
    "RemoveTake": "remove_take",
    "RestoreTake": "restore_take",
    "Undo": "undo",
    "Redo": "redo",
    "EmptyBin": "empty_bin",
}
_ENTRIES_IN_A_MESSAGE = 100
# Measurements of up to a camera's longest take are added without waiting behind a training.
_QUICK_FRAMES, _QUICK_BYTES = 4000, 8 * 2**20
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
        if settings.teach is None:
            raise LipdriftError("teaching needs a folder (--teach)")
        self.people = People(settings.teach, settings, open_store or open_existing)
        self._settings, self._changed = settings, changed
        self._metrics = TeachingMetrics(metrics.registry, settings)
        self._workers = Workers(
            settings.teach_workers, settings.teach_queue, self._metrics, streams
        )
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

    def methods(self) -> dict[str, Method]:
        """What answers each method, by its name."""
        return {name: partial(self._change, name) for name in _CHANGES} | {
            "CreatePerson": self._create_person,
            "ListPeople": self._list_people,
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

    async def _create_person(self, call: Call) -> Message:
        name = _permitted(call, (await call.request(pb.CreatePersonRequest)).person)
        return pb.CreatePersonResponse(created=await self._create(name))

    async def _list_people(self, call: Call) -> Message:
        await call.request(pb.ListPeopleRequest)
        names = await self._in_thread(self.people.stamps)
        return pb.ListPeopleResponse(people=sorted(filter(call.permit.may_write, names)))

    async def _get_person(self, call: Call) -> Message:
        name = _permitted(call, (await call.request(pb.GetPersonRequest)).person)
        return await self._in_store(name, lambda store: wire.contents_message(store.read()))

    async def _erase_person(self, call: Call) -> Message:
        name = _permitted(call, (await call.request(pb.ErasePersonRequest)).person)

        async def erase() -> Message:
            erased, left = await self._in_thread(partial(self.people.erase, name))
            await self._changed(name)
            self._metrics.people.set(len(await self._in_thread(self.people.stamps)))
            return pb.ErasePersonResponse(erased=erased, left=left)

        return await self._to_the_end(erase())

    async def _change(self, method: str, call: Call) -> Message:
        request = await call.request(getattr(pb, f"{method}Request"))
        name = _permitted(call, request.person)
        make = methodcaller(_CHANGES[method], **_arguments(request))
        change = await self._to_the_end(self._following(name, self._in_store(name, make)))
        response: Message = getattr(pb, f"{method}Response")(change=asdict(change))
        return response

    async def _add_takes(self, call: Call) -> Message:
        first = await call.request(pb.AddTakesRequest)
        if not first.HasField("config"):
            raise LipdriftError("the first request must hold config")
        config, name = first.config, _permitted(call, first.config.person)
        if config.word not in ("", BACKGROUND):
            check_word(config.word)
        check_request_id(config.request_id)
        wire.read_origin(config.origin)
        async with self._spool(name) as upload:
            await self._receiver.receive(call, upload)
            change, warnings = await self._to_the_end(
                self._following(name, self._keep(config, upload))
            )
        self._metrics.takes.inc(len(change.takes))
        self._start(self._trainer.compile_ahead())
        return pb.AddTakesResponse(change=pb.Change(**asdict(change)), warnings=warnings)

    async def _get_take(self, call: Call) -> None:
        request = await call.request(pb.GetTakeRequest)
        name = _permitted(call, request.person)
        recording = await self._in_store(name, lambda store: store.read_take(request.take))
        kind, columns = wire.KINDS[recording.kind], recording.columns
        for frames in wire.frame_messages(recording):
            await call.write(pb.GetTakeResponse(kind=kind, columns=columns, frames=frames))

    async def _train(self, call: Call) -> Message:
        name = _permitted(call, (await call.request(pb.TrainRequest)).person)
        report = await self._trainer.now(name)
        return pb.TrainResponse(report=wire.report_message(report) if report else None)

    async def _download_bank(self, call: Call) -> None:
        name = _permitted(call, (await call.request(pb.DownloadBankRequest)).person)
        await self._trainer.now(name)
        content = await self._in_thread(partial(self.people.read_bank, name))
        if content is None:
            raise MissingError(f"{name!r} has no bank, as no word has a take")
        for start in range(0, len(content), wire.PART_BYTES):
            await call.write(
                pb.DownloadBankResponse(content=content[start : start + wire.PART_BYTES])
            )

    async def _review_word(self, call: Call) -> Message:
        request = await call.request(pb.ReviewWordRequest)
        name = _permitted(call, request.person)
        review = await self._trainer.in_worker(name, methodcaller("review_word", request.word))
        return pb.ReviewWordResponse(**asdict(review))

    async def _review_take(self, call: Call) -> Message:
        request = await call.request(pb.ReviewTakeRequest)
        name = _permitted(call, request.person)
        await self._trainer.now(name)
        review = await self._trainer.in_worker(name, methodcaller("review_take", request.take))
        return pb.ReviewTakeResponse(**asdict(review))

    async def _write_diary(self, call: Call) -> Message:
        first = await call.request(pb.WriteDiaryRequest)
        name, frames, size = _permitted(call, first.person), list(first.frames), first.ByteSize()
        while (request := await call.read(pb.WriteDiaryRequest)) is not None:
            if (size := size + request.ByteSize()) > _QUICK_BYTES or len(frames) > _QUICK_FRAMES:
                raise LipdriftError(
                    f"an attempt is limited to {_QUICK_FRAMES:,} frames and {_QUICK_BYTES:,} bytes"
                )
            frames += request.frames

        def write(store: Store) -> None:
            read = within_limits(map(wire.read_frame, frames), self._settings.max_frame_rate)
            attempt = wire.read_take(first.take, read) if frames else None
            store.write_diary(wire.read_value(DiaryEntry, first.entry), attempt)

        await self._in_store(name, write)
        return pb.WriteDiaryResponse()

    async def _read_diary(self, call: Call) -> None:
        name = _permitted(call, (await call.request(pb.ReadDiaryRequest)).person)
        entries = (pb.DiaryEntry(**asdict(e)) for e in await self._in_store(name, Store.read_diary))
        while part := list(itertools.islice(entries, _ENTRIES_IN_A_MESSAGE)):
            await call.write(pb.ReadDiaryResponse(entries=part))

    async def _get_attempt(self, call: Call) -> None:
        request = await call.request(pb.GetAttemptRequest)
        name = _permitted(call, request.person)
        attempt = await self._in_store(name, lambda store: store.read_attempt(request.entry))
        for frames in wire.frame_messages(attempt.recording):
            await call.write(pb.GetAttemptResponse(take=wire.take_message(attempt), frames=frames))

    async def _export_person(self, call: Call) -> None:
        name = _permitted(call, (await call.request(pb.ExportPersonRequest)).person)
        async with self._spool(name) as upload:
            archive = upload.folder / "archive"
            self._receiver.count(
                upload, await self._trainer.in_worker(name, partial(_export, archive))
            )
            with await self._in_thread(lambda: archive.open("rb")) as file:
                while part := await self._in_thread(partial(file.read, wire.PART_BYTES)):
                    await call.write(pb.ExportPersonResponse(content=part))

    async def _import_person(self, call: Call) -> Message:
        first = await call.request(pb.ImportPersonRequest)
        name = _permitted(call, first.person)
        async with self._spool(name, must_exist=False) as upload:
            archive = await self._receiver.receive_archive(call, upload, first.content)
            if not self.people.identity(name):  # a file that is refused must leave nobody behind
                with self._counting_refusal("person"):
                    await self._workers.run(partial(_check_import, archive, self.people.quota))
                await self._create(name)
            importing = self._trainer.in_worker(name, partial(_import, archive, first.replace))
            await self._to_the_end(self._following(name, importing))
        return pb.ImportPersonResponse()

    async def _create(self, name: str) -> bool:
        with self._counting_refusal("people"):
            created = await self._in_thread(partial(self.people.create, name))
        self._metrics.people.inc(created)
        return created

    async def _keep(self, config: pb.AddTakesConfig, upload: Upload) -> tuple[Change, list[str]]:
        given = config.SerializeToString(), upload, self._settings
        quick = (
            upload.size <= _QUICK_BYTES
            and sum(part.frames for part in upload.parts) <= _QUICK_FRAMES
            and not any(part.pictures for part in upload.parts)
        )
        if quick:
            store = partial(self.people.store, upload.person)
            return await self._in_thread(partial(add_upload, store, *given))
        return await self._workers.run(
            partial(add_upload, self.people.opener(upload.person), *given)
        )

    @contextlib.asynccontextmanager
    async def _spool(self, name: str, *, must_exist: bool = True) -> AsyncIterator[Upload]:
        """A folder for one call's files. A job that still waits for a worker finds it gone."""
        if must_exist:
            await self._in_thread(partial(self.people.store, name))
        upload = Upload(name, await self._in_thread(partial(self.people.begin_upload, name)))
        try:
            yield upload
        finally:
            self._receiver.release(upload)
            await self._to_the_end(
                self._in_thread(partial(shutil.rmtree, upload.folder, ignore_errors=True))
            )

    async def _following(self, name: str, making: Awaitable[T]) -> T:
        """Make a change, and have the bank follow it."""
        with self._counting_refusal("person"):
            made = await making
        self._trainer.soon(name)
        await self._changed(name)
        return made

    @contextlib.contextmanager
    def _counting_refusal(self, quota: str) -> Iterator[None]:
        try:
            yield
        except QuotaError:
            self._metrics.refusals.labels(quota).inc()
            raise

    async def _in_store(self, name: str, use: Callable[[Store], T]) -> T:
        return await self._in_thread(lambda: use(self.people.store(name)))

    async def _in_thread(self, job: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, job)

    async def _to_the_end(self, work: Coroutine[Any, Any, T]) -> T:
        """Do work that must not stop halfway because its caller has hung up."""
        return await asyncio.shield(self._start(work))

    def _start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        def forget(task: asyncio.Task[T]) -> None:
            self._tasks.discard(task)
            if not task.cancelled():
                task.exception()  # its caller may have gone

        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(forget)
        return task


def _permitted(call: Call, asked: str) -> str:
    """The name of a person whom the caller may teach, whether or not they exist."""
    name = person_name(asked)
    call.permit.check_write(name)
    return name


def _arguments(request: Any) -> dict[str, Any]:
    """The arguments of the operation that a request of `_CHANGES` asks for."""
    if isinstance(request, pb.ConfigureRequest):
        given = asdict(wire.read_value(Settings, request.settings))
        changes = {name: given.get(name) for name in request.names}
        return {"changes": changes, "request_id": request.request_id}
    fields = (field for field in request.DESCRIPTOR.fields if field.name != "person")
    present = (f.name for f in fields if not f.has_presence or request.HasField(f.name))
    return {name: getattr(request, name) for name in present}


def _export(archive: Path, store: Store) -> int:
    with archive.open("wb") as file:
        store.export_to(file)
        return file.tell()


def _check_import(archive: Path, quota: Quota) -> None:
    with archive.open("rb") as file:
        check_importable(file, quota)


def _import(archive: Path, replace: bool, store: Store) -> None:
    with archive.open("rb") as file:
        store.import_from(file, replace=replace)
