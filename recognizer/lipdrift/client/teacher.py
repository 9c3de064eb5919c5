"""The client of a server that teaches."""

import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import grpc

from lipdrift.client.channel import Connection
from lipdrift.client.errors import ServerError, explain
from lipdrift.client.security import Security
from lipdrift.errors import LipdriftError
from lipdrift.measurements import Measurements
from lipdrift.teaching import Change, Contents, NewTake, Origin, Report, wire
from lipdrift.teaching.checks import check_take
from lipdrift.v1 import recognizer_pb2
from lipdrift.v1 import teacher_pb2 as pb
from lipdrift.v1.teacher_pb2_grpc import TeacherStub
from lipdrift.words import spell

__all__ = ["TeacherClient"]

T = TypeVar("T")

_DEADLINE = 30.0  # seconds, for a call that waits for nothing but the server's disk
_UPLOAD_RATE = 50_000  # bytes a second on a poor mobile link, for which a deadline allows
_PAUSES = (0.2, 0.5, 1.0)  # seconds before each retry: enough to reach another replica


class TeacherClient(Connection):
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
        self._stub = TeacherStub(self._channel)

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
        frames = (wire.read_frame(frame) for part in parts for frame in part.frames)
        recording = Measurements.from_frames(wire.read_kind(parts[0].kind) or "vector", frames)
        return replace(recording, columns=tuple(parts[0].columns))

    def add_words(self, words: Sequence[str], *, request_id: str = "") -> Change:
        if isinstance(words, str):
            raise LipdriftError("give a list of one or more words")
        return self._creating(lambda: self._change("AddWords", request_id, words=words))

    def rename_word(self, word: str, text: str, *, request_id: str = "") -> Change:
        return self._change("RenameWord", request_id, word=word, text=text)

    def remove_word(self, word: str, *, request_id: str = "") -> Change:
        return self._change("RemoveWord", request_id, word=word)

    def set_spoken(self, word: str, text: str, *, request_id: str = "") -> Change:
        return self._creating(lambda: self._change("SetSpoken", request_id, word=word, text=text))

    def add_takes(
        self,
        word: str,
        takes: Sequence[NewTake],
        origin: Origin = "prompt",
        *,
        new_sitting: bool = False,
        request_id: str = "",
    ) -> Change:
        if not takes or origin not in wire.ORIGINS:
            raise LipdriftError(f"give one or more takes, and an origin among {(*wire.ORIGINS,)}")
        checked = [check_take(take) for take in takes]
        config = pb.AddTakesConfig(
            person=self._person,
            request_id=request_id or uuid.uuid4().hex,
            word=spell(word),
            origin=wire.ORIGINS[origin],
            new_sitting=new_sitting,
        )
        deadline = _DEADLINE + sum(take.recording.values.nbytes for take in checked) / _UPLOAD_RATE

        def send(**options: Any) -> pb.AddTakesResponse:
            return self._stub.AddTakes(_requests(config, checked), **options)

        return self._creating(lambda: wire.read_change(self._retrying(send, deadline).change))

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

    def erase(self) -> None:
        self._call(self._stub.ErasePerson, pb.ErasePersonRequest(person=self._person))

    def train(self) -> Report | None:
        request = pb.TrainRequest(person=self._person)
        response = _if_found(lambda: self._call(self._stub.Train, request, None))
        if response is None or not response.HasField("report"):
            return None
        return wire.read_report(response.report)

    def read_bank(self) -> bytes:
        request = pb.DownloadBankRequest(person=self._person)
        return b"".join(part.content for part in self._collect(self._stub.DownloadBank, request))

    def _change(self, method: str, request_id: str, **fields: Any) -> Change:
        try:
            request = getattr(pb, f"{method}Request")(
                person=self._person, request_id=request_id or uuid.uuid4().hex, **fields
            )
        except (ValueError, TypeError) as error:
            raise LipdriftError(f"the request cannot be sent: {error}") from error
        return wire.read_change(self._call(getattr(self._stub, method), request).change)

    def _creating(self, change: Callable[[], Change]) -> Change:
        if made := _if_found(change):
            return made
        self._call(self._stub.CreatePerson, pb.CreatePersonRequest(person=self._person))
        return change()

    def _call(
        self, method: Callable[..., T], request: object, deadline: float | None = _DEADLINE
    ) -> T:
        return self._retrying(lambda **options: method(request, **options), deadline)

    def _collect(
        self, method: Callable[..., Iterator[T]], request: object, deadline: float | None = None
    ) -> list[T]:
        return self._retrying(lambda **options: list(method(request, **options)), deadline)

    def _retrying(self, send: Callable[..., T], deadline: float | None) -> T:
        pauses = list(_PAUSES)
        while True:
            try:
                return send(timeout=deadline, metadata=self._headers())
            except grpc.RpcError as error:
                if error.code() == grpc.StatusCode.UNIMPLEMENTED:
                    message = f"the server at {self._address} does not teach: give it --teach DIR"
                    raise ServerError(message, error.code()) from None
                if error.code() != grpc.StatusCode.UNAVAILABLE or not pauses:
                    raise explain(error, self._address) from None
            time.sleep(pauses.pop(0))


def _if_found(call: Callable[[], T]) -> T | None:
    """What a call gives, or None if the person does not exist."""
    try:
        return call()
    except ServerError as error:
        if error.code != grpc.StatusCode.NOT_FOUND:
            raise
        return None


def _requests(config: pb.AddTakesConfig, takes: Sequence[NewTake]) -> Iterator[pb.AddTakesRequest]:
    yield pb.AddTakesRequest(config=config)
    for recording, start, end in takes:
        kind, columns = wire.KINDS[recording.kind], recording.columns
        yield pb.AddTakesRequest(
            take=pb.TakeConfig(kind=kind, start=start, end=end, columns=columns)
        )
        for frames in wire.frame_messages(recording):
            yield pb.AddTakesRequest(frames=recognizer_pb2.Frames(frames=frames))
