"""How a failed call reaches the caller."""

import contextlib
import re
import sys
from collections.abc import Iterator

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


@contextlib.contextmanager
def explaining(address: str) -> Iterator[None]:
    """Raise `ServerError` if a call to `address` fails, or cannot be made."""
    try:
        yield
    except grpc.RpcError as error:
        raise explain(error, address) from None
    except (ValueError, grpc.aio.UsageError) as error:  # how gRPC reports a closed channel
        if isinstance(error, LipdriftError) or "closed" not in str(error):
            raise
        raise ServerError("the client has been closed", grpc.StatusCode.CANCELLED) from None
