"""The token that a teaching server makes when it is given none, for the account that runs it.

While such a server runs, it leaves a file named after its port beside the token. The account's
clients send the token to those ports alone, so another account's server never sees it.
"""

import contextlib
import secrets
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from lipdrift.client.addresses import endpoints, is_local
from lipdrift.errors import LipdriftError
from lipdrift.files.atomic import make_private, private_folder, write_atomically


def own_token_file() -> Path:
    """Where the account's token is, or will be."""
    return platformdirs.user_config_path("lipdrift-server", appauthor=False) / "token"


def make_own_token() -> Path:
    """The token's file, which is made if it is missing. Only the account can read it."""
    import filelock  # a client need not spend the 50 ms that this takes

    file = own_token_file()
    try:
        private_folder(file.parent)
        with filelock.FileLock(file.with_name("lock")):  # replicas may start together
            if not file.exists():
                write_atomically(file, f"{secrets.token_hex(24)}\n".encode(), private=True)
    except OSError as error:
        raise LipdriftError(
            f"teaching needs a token, and {file} cannot be made ({error.strerror}): "
            "name a file of tokens with --token-file"
        ) from error
    make_private(file)
    return file


@contextlib.contextmanager
def announcing(address: str) -> Iterator[None]:
    """Tell the account's clients that its own server listens at `address`."""
    ((_, port),) = endpoints(address)
    write_atomically(_marker(port), b"", private=True)
    try:
        yield
    finally:
        _marker(port).unlink(missing_ok=True)


def own_token_for(address: str) -> Path | None:
    """The token's file, if `address` is that of the account's own server."""
    try:
        announced = all(_marker(port).exists() for _, port in endpoints(address))
    except OSError:  # the folder is another account's, as it can be after `su`
        return None
    return own_token_file() if announced and is_local(address) else None


def _marker(port: str) -> Path:
    return own_token_file().with_name(f"port-{port}")
