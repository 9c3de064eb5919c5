"""The errors that end a call, and their gRPC statuses."""

import grpc

from lipdrift.errors import ForeignCheckpointError, LipdriftError
from lipdrift.teaching.errors import DuplicateError, MissingError, QuotaError, StateError

_STATUSES = {
    ForeignCheckpointError: grpc.StatusCode.FAILED_PRECONDITION,
    MissingError: grpc.StatusCode.NOT_FOUND,
    DuplicateError: grpc.StatusCode.ALREADY_EXISTS,
    StateError: grpc.StatusCode.FAILED_PRECONDITION,
    QuotaError: grpc.StatusCode.RESOURCE_EXHAUSTED,
}


class Refusal(LipdriftError):
    """Ends a call with `code`."""

    def __init__(self, code: grpc.StatusCode, message: str) -> None:
        super().__init__(message)
        self.code = code


def over_limit(what: str, limit: float, setting: str) -> Refusal:
    """The refusal of a call that asks for more than a setting allows."""
    message = f"{what}: this server's limit is {limit} (--{setting})"
    return Refusal(grpc.StatusCode.RESOURCE_EXHAUSTED, message)


def unavailable(reason: str) -> Refusal:
    """The end of a valid call, which may go on later or on another replica."""
    message = f"this replica {reason}: try again, or resume from the last checkpoint"
    return Refusal(grpc.StatusCode.UNAVAILABLE, message)


def shutting_down() -> Refusal:
    """The end of a call on a server that is stopping."""
    return unavailable("is shutting down")


def status_of(error: LipdriftError) -> grpc.StatusCode:
    """The status with which `error` ends a call."""
    if isinstance(error, Refusal):
        return error.code
    known = (code for kind, code in _STATUSES.items() if isinstance(error, kind))
    return next(known, grpc.StatusCode.INVALID_ARGUMENT)
