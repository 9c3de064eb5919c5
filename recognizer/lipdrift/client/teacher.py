"""The client of a server that teaches."""

import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import IO, Any

import grpc

from lipdrift.client.channel import BaseClient
from lipdrift.client.errors import ServerError, explaining
from lipdrift.client.security import Security
from lipdrift.language.words import spell
from lipdrift.measurements import Measurements
from lipdrift.teaching import limits, wire
from lipdrift.teaching.checks import check_entry, check_take
from lipdrift.teaching.operations import Teaching
from lipdrift.teaching.values import (
    NO_CHANGE,
    Change,
    Contents,
    DiaryEntry,
    NewTake,
    Report,
    TakeBatch,
    TakeReview,
    WordReview,
)
from lipdrift.v1 import recognizer_pb2
from lipdrift.v1 import teacher_pb2 as pb
from lipdrift.v1.teacher_pb2_grpc import TeacherStub

__all__ = ["TeacherClient"]

_DEADLINE = 30.0  # seconds, for a call that waits for nothing but the server's disk
_UPLOAD_RATE = 50_000  # bytes a second on a poor mobile link, for which a deadline allows
_PAUSES = (0.2, 0.5, 1.0)  # seconds before each retry: enough to reach another replica


class TeacherClient(BaseClient, Teaching):
    """One person's words and takes on a server. `lipdrift.teaching.Teaching` describes the methods.

    A person who does not exist reads as empty, and is created by the first change that succeeds.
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
        return tuple(self._call("ListPeople", pb.ListPeopleRequest()).people)

    def empty_bin(self, *, request_id: str = "") -> Change:
        with _unless_absent():
            return self._change("empty_bin", request_id)
        return NO_CHANGE

    def erase(self) -> tuple[str, ...]:
        return tuple(self._ask("ErasePerson").left)

    def read(self) -> Contents:
        with _unless_absent():
            return wire.read_value(Contents, self._ask("GetPerson"))
        return Contents()

    def read_take(self, take: str) -> Measurements:
        parts = self._ask("GetTake", take=take)
        config = pb.TakeConfig(kind=parts[0].kind, columns=parts[0].columns)
        return _read_take(config, parts).recording

    def train(self) -> Report | None:
        with _unless_absent():
            return wire.read_fields(self._ask("Train", deadline=None)).get("report")
        return None

    def read_bank(self) -> bytes:
        return b"".join(part.content for part in self._ask("DownloadBank", deadline=None))

    def review_word(self, word: str) -> WordReview:
        return wire.read_value(WordReview, self._ask("ReviewWord", deadline=None, word=spell(word)))

    def review_take(self, take: str) -> TakeReview:
        return wire.read_value(TakeReview, self._ask("ReviewTake", deadline=None, take=take))

    def write_diary(self, entry: DiaryEntry, attempt: NewTake | None = None) -> None:
        message = pb.DiaryEntry(**asdict(check_entry(entry)))
        requests = [pb.WriteDiaryRequest(person=self._person, entry=message)]
        if attempt:
            attempt = check_take(attempt)
            requests[0].take.CopyFrom(wire.take_message(attempt))
            parts = wire.frame_messages(attempt.recording)
            requests += (pb.WriteDiaryRequest(frames=frames) for frames in parts)
        with _unless_absent():
            self._call("WriteDiary", iter(requests))

    def read_diary(self) -> tuple[DiaryEntry, ...]:
        with _unless_absent():
            parts = self._ask("ReadDiary", deadline=None)
            return tuple(wire.read_value(DiaryEntry, e) for part in parts for e in part.entries)
        return ()

    def read_attempt(self, entry: str) -> NewTake:
        parts = self._ask("GetAttempt", entry=entry)
        return _read_take(parts[0].take, parts)

    def export_to(self, file: IO[bytes]) -> None:
        file.writelines(part.content for part in self._ask("ExportPerson", deadline=None))

    def import_from(self, file: IO[bytes], *, replace: bool = False) -> None:
        def requests() -> Iterator[pb.ImportPersonRequest]:
            yield pb.ImportPersonRequest(person=self._person, replace=replace)
            file.seek(0)
            while part := file.read(wire.PART_BYTES):
                yield pb.ImportPersonRequest(content=part)

        limits.check_archive(file.seek(0, 2))
        self._call("ImportPerson", requests(), deadline=None)

    def _change(self, operation: str, request_id: str, **arguments: Any) -> Change:
        arguments |= {"person": self._person, "request_id": request_id or uuid.uuid4().hex}
        response = self._call(*wire.change_message(operation, arguments))
        return wire.read_value(Change, response.change)

    def _add_takes(self, batch: TakeBatch, request_id: str) -> Change:
        config = pb.AddTakesConfig(
            person=self._person,
            request_id=request_id or uuid.uuid4().hex,
            origin=wire.ORIGINS[batch.origin],
            new_sitting=batch.new_sitting,
            spoken=batch.spoken,
            create_person=True,
        )
        size = sum(take.recording.values.nbytes for take in batch.takes)
        pauses = list(_PAUSES)  # gRPC cannot be trusted to replay an upload, so it is retried here
        while True:
            try:
                added = self._call(
                    "AddTakes", _upload(config, batch), _DEADLINE + size / _UPLOAD_RATE
                )
                return wire.read_value(Change, added.change)
            except ServerError as error:
                if error.code != grpc.StatusCode.UNAVAILABLE or not pauses:
                    raise
            time.sleep(pauses.pop(0))

    def _ask(self, method: str, deadline: float | None = _DEADLINE, **fields: str) -> Any:
        """Call a method whose one request holds the person and these fields."""
        request = getattr(pb, f"{method}Request")(person=self._person, **fields)
        return self._call(method, request, deadline)

    def _call(self, method: str, request: object, deadline: float | None = _DEADLINE) -> Any:
        """The method's response, or the list of them if it streams."""
        stub = self._uploads if isinstance(request, Iterator) else self._stub
        try:
            with explaining(self._address):
                response = getattr(stub, method)(request, deadline, self._headers())
                return list(response) if isinstance(response, Iterator) else response
        except ServerError as error:
            if error.code != grpc.StatusCode.UNIMPLEMENTED:
                raise
        message = f"the server at {self._address} does not teach: give it --teach DIR"
        raise ServerError(message, grpc.StatusCode.UNIMPLEMENTED)


@contextmanager
def _unless_absent() -> Iterator[None]:
    """Skip the rest of the block if the person does not exist."""
    try:
        yield
    except ServerError as error:
        if error.code != grpc.StatusCode.NOT_FOUND:
            raise


def _upload(config: pb.AddTakesConfig, batch: TakeBatch) -> Iterator[pb.AddTakesRequest]:
    yield pb.AddTakesRequest(config=config)
    for word, take in zip(batch.words, batch.takes, strict=True):
        yield pb.AddTakesRequest(take=wire.take_message(take, word))
        for frames in wire.frame_messages(take.recording):
            yield pb.AddTakesRequest(frames=recognizer_pb2.Frames(frames=frames))


def _read_take(
    config: pb.TakeConfig, parts: Sequence[pb.GetTakeResponse | pb.GetAttemptResponse]
) -> NewTake:
    return wire.read_take(config, (wire.read_frame(f) for part in parts for f in part.frames))
