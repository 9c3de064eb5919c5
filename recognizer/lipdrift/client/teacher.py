"""The client of a server that teaches."""

import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from typing import IO, Any, TypeVar

import grpc

from lipdrift.client.channel import BaseClient
from lipdrift.client.errors import ServerError, explain
from lipdrift.client.security import Security
from lipdrift.errors import LipdriftError
from lipdrift.language.words import spell
from lipdrift.measurements import Measurements
from lipdrift.teaching import (
    Change,
    Contents,
    DiaryEntry,
    NewTake,
    Origin,
    Report,
    TakeReview,
    WordReview,
    limits,
    wire,
)
from lipdrift.teaching.checks import check_entry, check_settings, check_take, labels_of
from lipdrift.v1 import recognizer_pb2
from lipdrift.v1 import teacher_pb2 as pb
from lipdrift.v1.teacher_pb2_grpc import TeacherStub

__all__ = ["TeacherClient"]

T = TypeVar("T")

_DEADLINE = 30.0  # seconds, for a call that waits for nothing but the server's disk
_UPLOAD_RATE = 50_000  # bytes a second on a poor mobile link, for which a deadline allows
_PAUSES = (0.2, 0.5, 1.0)  # seconds before each retry: enough to reach another replica


class TeacherClient(BaseClient):
    """One person's words and takes on a server. `lipdrift.teaching.Teaching` describes the methods.

    A person who does not exist reads as empty, and is created by the first thing that is added.
    A change whose connection breaks is sent again under the same request id. Whatever the server
    refuses raises `ServerError`.

    Args:
        address: `host:port`.
        person: Their name, which is that of their bank too.
        security: TLS and token files. None for a plain connection.
    """

    def __init__(self, address: str, person: str, *, security: Security | None = None) -> None:
        self._person = spell(person)
        super().__init__(address, security)
        self._stub, self._uploads = TeacherStub(self._retrying_channel), TeacherStub(self._channel)

    def people(self) -> tuple[str, ...]:
        """Everybody on the server whom this client may teach."""
        return tuple(self._call(self._stub.ListPeople, pb.ListPeopleRequest()).people)

    def read(self) -> Contents:
        request = pb.GetPersonRequest(person=self._person)
        person = _if_found(lambda: self._call(self._stub.GetPerson, request))
        return Contents() if person is None else wire.read_contents(person)

    def read_take(self, take: str) -> Measurements:
        request = pb.GetTakeRequest(person=self._person, take=take)
        parts = self._collect(self._stub.GetTake, request, _DEADLINE)
        return _read_take(
            pb.TakeConfig(kind=parts[0].kind, columns=parts[0].columns), parts
        ).recording

    def add_words(
        self, words: Sequence[str], *, spoken: Mapping[str, str] | None = None, request_id: str = ""
    ) -> Change:
        if isinstance(words, str):
            raise LipdriftError("give a list of one or more words")
        return self._creating(
            lambda: self._change("AddWords", request_id, words=words, spoken=spoken)
        )

    def rename_word(
        self, word: str, text: str, *, drop_takes: bool = False, request_id: str = ""
    ) -> Change:
        return self._change("RenameWord", request_id, word=word, text=text, drop_takes=drop_takes)

    def configure(self, changes: Mapping[str, object], *, request_id: str = "") -> Change:
        fields = {"settings": check_settings(changes), "names": list(changes)}
        return self._creating(lambda: self._change("Configure", request_id, **fields))

    def remove_word(self, word: str, *, request_id: str = "") -> Change:
        return self._change("RemoveWord", request_id, word=word)

    def set_spoken(self, word: str, text: str, *, request_id: str = "") -> Change:
        return self._creating(lambda: self._change("SetSpoken", request_id, word=word, text=text))

    def add_takes(
        self,
        word: str | Sequence[str],
        takes: Sequence[NewTake],
        origin: Origin = "prompt",
        *,
        new_sitting: bool = False,
        request_id: str = "",
    ) -> Change:
        words, checked = labels_of(word, takes, origin), [check_take(take) for take in takes]
        config = pb.AddTakesConfig(
            person=self._person,
            request_id=request_id or uuid.uuid4().hex,
            word=words[0] if isinstance(word, str) else "",
            origin=wire.ORIGINS[origin],
            new_sitting=new_sitting,
        )
        size = sum(take.recording.values.nbytes for take in checked)

        def requests() -> Iterator[pb.AddTakesRequest]:
            yield pb.AddTakesRequest(config=config)
            for label, take in zip(words, checked, strict=True):
                yield pb.AddTakesRequest(take=wire.take_message(take, "" if config.word else label))
                for frames in wire.frame_messages(take.recording):
                    yield pb.AddTakesRequest(frames=recognizer_pb2.Frames(frames=frames))

        deadline = _DEADLINE + size / _UPLOAD_RATE
        added = self._creating(lambda: self._upload(self._uploads.AddTakes, requests, deadline))
        return wire.read_value(Change, added.change)

    def correct_take(self, take: str, word: str, *, request_id: str = "") -> Change:
        return self._change("CorrectTake", request_id, take=take, word=word)

    def remove_take(self, take: str, *, request_id: str = "") -> Change:
        return self._change("RemoveTake", request_id, take=take)

    def restore_take(self, take: str, *, request_id: str = "") -> Change:
        return self._change("RestoreTake", request_id, take=take)

    def undo(self, number: int | None = None, *, request_id: str = "") -> Change:
        return self._change("Undo", request_id, number=number)

    def redo(self, number: int | None = None, *, request_id: str = "") -> Change:
        return self._change("Redo", request_id, number=number)

    def empty_bin(self, *, request_id: str = "") -> Change:
        change = _if_found(lambda: self._change("EmptyBin", request_id))
        return change or Change(0, "change nothing")

    def erase(self) -> tuple[str, ...]:
        request = pb.ErasePersonRequest(person=self._person)
        return tuple(self._call(self._stub.ErasePerson, request).left)

    def train(self) -> Report | None:
        request = pb.TrainRequest(person=self._person)
        response = _if_found(lambda: self._call(self._stub.Train, request, None))
        if response is None or not response.HasField("report"):
            return None
        return wire.read_report(response.report)

    def read_bank(self) -> bytes:
        request = pb.DownloadBankRequest(person=self._person)
        return b"".join(part.content for part in self._collect(self._stub.DownloadBank, request))

    def review_word(self, word: str) -> WordReview:
        request = pb.ReviewWordRequest(person=self._person, word=spell(word))
        return wire.read_value(WordReview, self._call(self._stub.ReviewWord, request, None))

    def review_take(self, take: str) -> TakeReview:
        request = pb.ReviewTakeRequest(person=self._person, take=take)
        return wire.read_value(TakeReview, self._call(self._stub.ReviewTake, request, None))

    def write_diary(self, entry: DiaryEntry, attempt: NewTake | None = None) -> None:
        message, attempt = (
            pb.DiaryEntry(**asdict(check_entry(entry))),
            attempt and check_take(attempt),
        )
        take = attempt and wire.take_message(attempt)
        requests = [pb.WriteDiaryRequest(person=self._person, entry=message, take=take)]
        if attempt:
            requests += (
                pb.WriteDiaryRequest(frames=f) for f in wire.frame_messages(attempt.recording)
            )
        _if_found(lambda: self._call(self._uploads.WriteDiary, iter(requests)))

    def read_diary(self) -> tuple[DiaryEntry, ...]:
        request = pb.ReadDiaryRequest(person=self._person)
        parts = _if_found(lambda: self._collect(self._stub.ReadDiary, request)) or ()
        return tuple(wire.read_value(DiaryEntry, entry) for part in parts for entry in part.entries)

    def read_attempt(self, entry: str) -> NewTake:
        request = pb.GetAttemptRequest(person=self._person, entry=entry)
        parts = self._collect(self._stub.GetAttempt, request, _DEADLINE)
        return _read_take(parts[0].take, parts)

    def export_to(self, file: IO[bytes]) -> None:
        parts = self._collect(self._stub.ExportPerson, pb.ExportPersonRequest(person=self._person))
        file.writelines(part.content for part in parts)

    def import_from(self, file: IO[bytes], *, replace: bool = False) -> None:
        limits.check_archive(file.seek(0, 2))

        def requests() -> Iterator[pb.ImportPersonRequest]:
            yield pb.ImportPersonRequest(person=self._person, replace=replace)
            file.seek(0)
            for part in iter(partial(file.read, wire.PART_BYTES), b""):
                yield pb.ImportPersonRequest(content=part)

        self._call(self._uploads.ImportPerson, requests(), None)

    def _change(self, method: str, request_id: str, **fields: Any) -> Change:
        try:
            request = getattr(pb, f"{method}Request")(
                person=self._person, request_id=request_id or uuid.uuid4().hex, **fields
            )
        except (ValueError, TypeError) as error:
            raise LipdriftError(f"the request cannot be sent: {error}") from error
        return wire.read_value(Change, self._call(getattr(self._stub, method), request).change)

    def _creating(self, change: Callable[[], T]) -> T:
        if (made := _if_found(change)) is not None:
            return made
        self._call(self._stub.CreatePerson, pb.CreatePersonRequest(person=self._person))
        return change()

    def _call(
        self, method: Callable[..., T], request: object, deadline: float | None = _DEADLINE
    ) -> T:
        try:
            return method(request, timeout=deadline, metadata=self._headers())
        except grpc.RpcError as error:
            if error.code() == grpc.StatusCode.UNIMPLEMENTED:
                message = f"the server at {self._address} does not teach: give it --teach DIR"
                raise ServerError(message, error.code()) from None
            raise explain(error, self._address) from None

    def _collect(
        self, method: Callable[..., Iterator[T]], request: object, deadline: float | None = None
    ) -> list[T]:
        return self._call(lambda *given, **named: list(method(*given, **named)), request, deadline)

    def _upload(
        self, method: Callable[..., T], requests: Callable[[], object], deadline: float
    ) -> T:
        """gRPC cannot be trusted to replay an upload, so it is sent again from here."""
        for pause in _PAUSES:
            try:
                return self._call(method, requests(), deadline)
            except ServerError as error:
                if error.code != grpc.StatusCode.UNAVAILABLE:
                    raise
            time.sleep(pause)
        return self._call(method, requests(), deadline)


def _if_found(call: Callable[[], T]) -> T | None:
    """What a call gives, or None if the person does not exist."""
    try:
        return call()
    except ServerError as error:
        if error.code != grpc.StatusCode.NOT_FOUND:
            raise
        return None


def _read_take(
    config: pb.TakeConfig, parts: Sequence[pb.GetTakeResponse | pb.GetAttemptResponse]
) -> NewTake:
    return wire.read_take(config, (wire.read_frame(f) for part in parts for f in part.frames))
