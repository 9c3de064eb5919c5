"""The token that a teaching server makes when it is given none, for the account that runs it.

While such a server runs, it holds the lock of a file named after its port, beside the token. The
account's clients send the token to those ports alone, so another account's server does not see it.
The system releases the lock however the server ends.
"""

import contextlib
import secrets
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from lipdrift.client.addresses import endpoints, is_local
from lipdrift.errors import LipdriftError
from lipdrift.files.atomic import make_private, private_folder, write_atomically

_LOCK_WAIT = 1.0  # seconds: a client that tests the lock holds it for far less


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
    import filelock

    ((_, port),) = endpoints(address)
    lock = filelock.FileLock(_marker(port), mode=0o600, thread_local=False)
    with contextlib.suppress(filelock.Timeout):  # a server on another address has the same port
        lock.acquire(_LOCK_WAIT)
    try:
        yield
    finally:
        lock.release()


def own_token_for(address: str) -> Path | None:
    """The token's file, if `address` is that of the account's own server."""
    try:
        announced = all(_is_held(_marker(port)) for _, port in endpoints(address))
    except OSError:  # the folder is another account's, as it can be after `su`
        return None
    return own_token_file() if announced and is_local(address) else None


def _is_held(marker: Path) -> bool:
    if not marker.exists():
        return False
    import filelock

    try:
        with filelock.FileLock(marker, timeout=0, mode=0o600):
            return False
    except filelock.Timeout:
        return True


def _marker(port: str) -> Path:
    return own_token_file().with_name(f"port-{port}")
