"""How a failed call reaches the caller."""

import re
import sys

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
        refusal = "refused|10061|Invalid argument" if sys.platform == "win32" else "refused"
        if re.search(f"(?i)failed to connect.*({refusal})", details):
            details = "the connection was refused"
        details = (
            f"the server at {address} is unavailable: check that `lipdrift serve` runs there, "
            f"and that both sides agree on TLS ({details})"
        )
    return ServerError(details, error.code())
