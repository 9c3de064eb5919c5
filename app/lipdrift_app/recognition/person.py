"""Finds the store that a bank was taught in, and follows its changes during a long run."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from lipdrift.errors import LipdriftError
from lipdrift.numeric.arrays import Seconds
from lipdrift.teaching import Contents, Teaching
from lipdrift_app.options.bank_choice import store_of
from lipdrift_app.options.server_access import ServerFlags
from lipdrift_app.output.terminal import notify, warn
from lipdrift_app.recognition.listener import Listener, LocalListener, naming_outages
from lipdrift_app.recognition.setup import StreamSetup

CHECK_EVERY: Seconds = 2.0  # as often as the page and a server look for changes


@contextmanager
def open_store(
    listener: Listener, remote: ServerFlags, *, needs_wake: bool
) -> Iterator[Teaching | None]:
    """The store of the listener's bank, if it has one that may be read.

    With `needs_wake`, it is an error if the token may not read the person's wake phrase.
    """
    if not (remote.server and remote.bank_name):
        yield store_of(listener.file) if listener.file else None
        return
    from lipdrift.client import ServerError
    from lipdrift.client.teacher import TeacherClient

    with TeacherClient(remote.server, remote.bank_name, security=remote.security()) as client:
        store = None
        try:
            with naming_outages():  # an outage is raised, or commands would lack their wake phrase
                client.read()
            store = client
        except ServerError as error:
            if needs_wake and error.code.name == "PERMISSION_DENIED":
                raise LipdriftError(
                    "this token may not read the person's wake phrase, so any word would act: "
                    "use a token that may teach them, or give --wake WORD or --no-wake"
                ) from error
            if error.code.name != "UNIMPLEMENTED":  # as from a server without --teach
                notify(f"No wake phrase or diary of this person's applies: {error}")
        yield store


class PersonWatch:
    """Notices when the page, `words` or a server changes a person's bank or settings.

    Args:
        set_up: Makes the setup for a bank and its store's contents, or raises.

    Attributes:
        latest: The newest setup that can be used.
        erased: Whether the person's words are gone.
    """

    def __init__(
        self,
        store: Teaching,
        listener: Listener,
        set_up: Callable[[Listener, Contents], StreamSetup],
    ) -> None:
        self._store, self._listener, self._set_up = store, listener, set_up
        contents = store.read()
        self.latest, self.erased = set_up(listener, contents), False
        self._had_takes, self._seen = bool(contents.takes), self._essentials(contents)
        self._file_version: object = None

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Keep `latest` up to date on a thread, since a stream must not wait for a store."""
        ended = threading.Event()

        def watch() -> None:
            while not ended.wait(CHECK_EVERY):
                # A server may be away, or a bank half replaced. The next check will succeed.
                with suppress(LipdriftError, OSError):
                    self._check()

        thread = threading.Thread(target=watch, name="person", daemon=True)
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join(CHECK_EVERY)

    def _check(self) -> None:
        contents = self._store.read()
        self.erased = self._had_takes and not contents.takes
        if self.erased:
            return
        self._listener.refresh()
        if file := self._listener.file:
            status = file.stat()
            if (version := (status.st_ino, status.st_mtime_ns)) != self._file_version:
                self._listener, self._file_version = LocalListener.load(file), version
        if (seen := self._essentials(contents)) != self._seen:
            self._seen = seen
            try:
                self.latest = self._set_up(self._listener, contents)
            except LipdriftError as error:
                warn(f"{error}; going on with the bank and settings as they were")

    def _essentials(self, contents: Contents) -> object:
        """All that a setup depends on."""
        return self._listener.bank.fingerprint, contents.settings, contents.spoken
