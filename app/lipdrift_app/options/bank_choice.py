"""Which bank a command uses: a server's, a named file, the person's own, or the bundled digits."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from lipdrift.errors import LipdriftError
from lipdrift_app.options.server_access import ServerFlags
from lipdrift_app.output.terminal import notify, warn
from lipdrift_app.recognition.listener import Listener, LocalListener, ServerListener

if TYPE_CHECKING:
    from lipdrift.bank import Bank
    from lipdrift.teaching import Contents, Teaching
    from lipdrift_training.store import Store

BUNDLED = Path("digits")
"""As `--bank`, names the bundled bank, unless there is such a file."""


@dataclass(frozen=True)
class Person:
    """The store that a bank was taught in, and what it held when the bank was opened.

    Attributes:
        bank_file: None if a server holds the bank.
    """

    teaching: "Teaching"
    contents: "Contents"
    bank_file: Path | None = None


def chosen_bank(bank: Path | None, home: Path | None = None) -> "Bank":
    """The bank that `--bank` names. Without it, say which one serves."""
    return _load(bank, home)[0]


@contextmanager
def open_listener(bank: Path | None, remote: ServerFlags) -> Iterator[Listener]:
    """Load the chosen bank, or connect to the server."""
    _check(bank, remote)
    if remote.server:
        with ServerListener(remote.server, remote.bank_name, remote.security()) as listener:
            _ = listener.bank  # an absent server is reported before any input is measured
            yield listener
    else:
        yield LocalListener(chosen_bank(bank))


@contextmanager
def open_with_person(
    bank: Path | None, remote: ServerFlags, home: Path | None, *, needs_wake: bool
) -> Iterator[tuple[Listener, Person | None]]:
    """Like `open_listener`, and also give the store of the bank, if it has one that may be read.

    With `needs_wake`, it is an error if a person's wake phrase may not be read.
    """
    if remote.server:
        with open_listener(bank, remote) as listener, _remote_person(remote, needs_wake) as person:
            yield listener, person
    else:
        _check(bank, remote)
        loaded, store = _load(bank, home)
        yield LocalListener(loaded), Person(store, store.read(), store.bank_file) if store else None


def _check(bank: Path | None, remote: ServerFlags) -> None:
    if bank and remote.server:
        raise LipdriftError("give --bank or --server, not both; LIPDRIFT_SERVER also sets --server")
    if remote.bank_name and not remote.server:
        raise LipdriftError("--bank-name picks one of a server's banks; for a file, give --bank")


def _load(bank: Path | None, home: Path | None) -> tuple["Bank", "Store | None"]:
    from lipdrift.bank.file import load_bank
    from lipdrift.teaching.operations import BANK_FILE, default_home

    if bank == BUNDLED and not bank.is_file():
        return load_bank(None), None
    if bank:
        return load_bank(bank), _store_in(bank.parent) if bank.name == BANK_FILE else None
    store = _store_in(home := home or default_home())
    if store and _is_trained(store):
        notify(f"Using your own bank, {store.bank_file}.")
        return load_bank(store.bank_file), store
    notify(f"Using the bundled bank of digits, as there is none of yours in {home}.")
    return load_bank(None), None


def _store_in(folder: Path) -> "Store | None":
    if not any((folder / name).exists() for name in ("history.jsonl", "folder.json")):
        return None  # known without importing the trainer, which is slow to load
    from lipdrift_training.store import Store

    return Store(folder)


def _is_trained(store: "Store") -> bool:
    """Bring the store's bank up to date, and say whether it has one."""
    if store.read().stale:
        notify("Training your bank, as its takes have changed.")
        try:
            store.train()
        except LipdriftError as error:
            if not store.bank_file.is_file():
                raise
            warn(f"your bank is behind its takes: {error}")
    return store.bank_file.is_file()


@contextmanager
def _remote_person(remote: ServerFlags, needs_wake: bool) -> Iterator[Person | None]:
    import grpc

    from lipdrift.client import ServerError
    from lipdrift.client.teacher import TeacherClient

    if not (remote.server and remote.bank_name):
        yield None
        return
    with TeacherClient(remote.server, remote.bank_name, security=remote.security()) as client:
        person = None
        try:
            person = Person(client, client.read())
        except ServerError as error:
            if error.code in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED):
                raise  # to go on would leave the commands without their wake phrase
            if needs_wake and error.code == grpc.StatusCode.PERMISSION_DENIED:
                raise LipdriftError(
                    "this token may not read the person's wake phrase, so any word would act: "
                    "use a token that may teach them, or give --wake WORD or --no-wake"
                ) from error
            if error.code != grpc.StatusCode.UNIMPLEMENTED:  # as from a server without --teach
                notify(f"No wake phrase or diary of this person's applies: {error}")
        yield person
