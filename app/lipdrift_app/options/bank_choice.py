"""Which bank a command uses: a server's, a named file, the person's own, or the bundled digits."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from lipdrift.errors import LipdriftError
from lipdrift_app.options.server_access import ServerFlags
from lipdrift_app.output.terminal import notify, warn
from lipdrift_app.recognition.listener import Listener, LocalListener, ServerListener

if TYPE_CHECKING:
    from lipdrift.bank import Bank
    from lipdrift_training.store import Store

BUNDLED = Path("digits")
"""As `--bank`, names the bundled bank, unless there is such a file."""


def chosen_bank(bank: Path | None) -> "Bank":
    """The bank that `--bank` names. Without it, the default bank, which is announced."""
    return LocalListener.load(_bank_file(bank, None)).bank


@contextmanager
def open_listener(
    bank: Path | None, remote: ServerFlags, home: Path | None = None
) -> Iterator[Listener]:
    """Load the chosen bank, or connect to the server."""
    if bank and remote.server:
        raise LipdriftError("give --bank or --server, not both; LIPDRIFT_SERVER also sets --server")
    if remote.server:
        with ServerListener(remote.server, remote.bank_name, remote.security()) as listener:
            _ = listener.bank  # an absent server is reported before any input is measured
            yield listener
    elif remote.bank_name:
        raise LipdriftError("--bank-name picks one of a server's banks; for a file, give --bank")
    else:
        yield LocalListener.load(_bank_file(bank, home))


def store_of(bank: Path) -> "Store | None":
    """The store that trains this file, or the file that it links to, if there is one."""
    from lipdrift.teaching.operations import BANK_FILE, FOLDER_FILE

    for file in bank, bank.resolve():
        marks = (file.parent / name for name in ("history.jsonl", FOLDER_FILE))
        if file.name == BANK_FILE and any(mark.exists() for mark in marks):
            from lipdrift_training.store import Store  # only now, as the trainer is slow to load

            return Store(file.parent)
    return None


def _bank_file(bank: Path | None, home: Path | None) -> Path | None:
    """The file to load, or None for the bundled bank."""
    from lipdrift.teaching.operations import BANK_FILE, default_home

    if bank:
        return None if bank == BUNDLED and not bank.is_file() else bank
    own = (home or default_home()) / BANK_FILE
    if (store := store_of(own)) and store.read().stale:
        notify("Training your bank, as its takes have changed.")
        try:
            store.train()
        except LipdriftError as error:
            if not own.is_file():
                raise
            warn(f"your bank is behind its takes: {error}")
    if store and own.is_file():
        notify(f"Using your own bank, {own}.")
        return own
    notify(f"Using the bundled bank of digits, as there is none of yours in {own.parent}.")
    return None
