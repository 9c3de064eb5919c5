"""Raw calls of the Teacher."""

import grpc
import pytest

from lipdrift.client import Security, ServerError
from lipdrift.client.security import metadata
from lipdrift.v1 import teacher_pb2 as pb
from lipdrift.v1.teacher_pb2_grpc import TeacherStub
from tests.server.harness import DEADLINE


def ask(address, method, **fields):
    with grpc.insecure_channel(address) as channel:
        request = getattr(pb, f"{method}Request")(**fields)
        return getattr(TeacherStub(channel), method)(
            request, timeout=DEADLINE, metadata=metadata(Security(), address)
        )


def upload(address, *requests):
    """Send the fields of each request to AddTakes."""
    with grpc.insecure_channel(address) as channel:
        messages = (pb.AddTakesRequest(**fields) for fields in requests)
        return TeacherStub(channel).AddTakes(
            messages, timeout=DEADLINE, metadata=metadata(Security(), address)
        )


def video(path):
    content = path.read_bytes()
    return [{"video": content[start : start + 2**15]} for start in range(0, len(content), 2**15)]


def status(call, *given, **named):
    """The code and message with which a call is refused."""
    with pytest.raises((grpc.RpcError, ServerError)) as caught:
        call(*given, **named)
    error = caught.value
    if isinstance(error, ServerError):
        return error.code.name, str(error)
    return error.code().name, error.details()
