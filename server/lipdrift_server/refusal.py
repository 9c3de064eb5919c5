"""An error that knows its gRPC status."""

import grpc

from lipdrift.errors import ForeignCheckpointError, LipdriftError


class Refusal(LipdriftError):
    """Ends a call with `code`. Any other LipdriftError ends it with INVALID_ARGUMENT."""

    def __init__(self, code: grpc.StatusCode, message: str) -> None:
        super().__init__(message)
        self.code = code


def over_limit(what: str, limit: int, setting: str) -> Refusal:
    """The refusal of a call that asks for more than a setting allows."""
    message = f"{what}: this server's limit is {limit} (--{setting})"
    return Refusal(grpc.StatusCode.RESOURCE_EXHAUSTED, message)


def status_of(error: LipdriftError) -> grpc.StatusCode:
    """The status with which `error` ends a call."""
    if isinstance(error, Refusal):
        return error.code
    if isinstance(error, ForeignCheckpointError):
        return grpc.StatusCode.FAILED_PRECONDITION
    return grpc.StatusCode.INVALID_ARGUMENT
