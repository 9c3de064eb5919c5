"""How a failed call reaches the caller."""

import re

import grpc

from lipdrift.errors import LipdriftError


class ServerError(LipdriftError):
    """The server refused a call, or could not be reached.

    Attributes:
        code: The call's gRPC status.
    """

    def __init__(self, message: str, code: grpc.StatusCode = grpc.StatusCode.UNKNOWN) -> None:
        super().__init__(message)
        self.code = code


def explain(error: grpc.RpcError, address: str) -> ServerError:
    """One line for a failed call to `address`."""
    details = " ".join((error.details() or error.code().name).split())
    if error.code() == grpc.StatusCode.UNAVAILABLE:
        # gRPC's own words mislead here: on Windows, it calls a refusal "Invalid argument".
        if re.search(r"failed to connect.*(Connection refused|10061|Invalid argument)", details):
            details = "the connection was refused"
        details = (
            f"the server at {address} is unavailable: check that `lipdrift serve` runs there, "
            f"and that both sides agree on TLS ({details})"
        )
    return ServerError(details, error.code())
