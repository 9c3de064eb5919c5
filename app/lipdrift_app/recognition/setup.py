"""What `recognize` listens with, and following a person's changes to it during a long run."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from lipdrift.errors import LipdriftError
from lipdrift.numeric.arrays import Seconds
from lipdrift.options import StreamOptions
from lipdrift.teaching import Contents
from lipdrift_app.output.terminal import warn
from lipdrift_app.recognition.listener import Listener, LocalListener

if TYPE_CHECKING:
    from lipdrift_app.options.bank_choice import Person

CHECK_EVERY: Seconds = 2.0  # as often as the page and a server look for changes


@dataclass(frozen=True)
class Setup:
    """A bank, the options of its streams, and what words are spoken as."""

    listener: Listener
    options: StreamOptions
    spoken: Mapping[str, str] = field(default_factory=dict)


class PersonWatch:
    """Notices when the page, `words` or a server changes a person's bank or settings.

    Args:
        personalise: Makes the setup for a bank and its store's contents, or raises.

    Attributes:
        latest: The newest setup that can be used. None once the person's words are gone.
    """

    def __init__(
        self, person: "Person", first: Setup, personalise: Callable[[Listener, Contents], Setup]
    ) -> None:
        self.latest: Setup | None = first
        self._person, self._listener, self._personalise = person, first.listener, personalise
        self._bank_version: object = None
        self._seen = _essentials(first.listener, person.contents)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Keep `latest` up to date on a thread, since a stream must not wait for a store."""
        ended = threading.Event()

        def watch() -> None:
            while not ended.wait(CHECK_EVERY):
                # A server may be away, or a bank being replaced. The next look will tell.
                with suppress(LipdriftError, OSError):
                    self._look()

        thread = threading.Thread(target=watch, name="person", daemon=True)
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join(CHECK_EVERY)

    def _look(self) -> None:
        contents = self._person.teaching.read()
        if self._person.contents.takes and not contents.takes:
            self.latest = None
            return
        self._refresh_bank()
        if (seen := _essentials(self._listener, contents)) != self._seen:
            self._seen = seen
            try:
                self.latest = self._personalise(self._listener, contents)
            except LipdriftError as error:
                warn(f"{error}; going on with the bank and settings as they were")

    def _refresh_bank(self) -> None:
        if not (file := self._person.bank_file):
            self._listener.refresh()
            return
        from lipdrift.bank.file import load_bank

        status = file.stat()
        if (version := (status.st_ino, status.st_mtime_ns)) != self._bank_version:
            self._listener, self._bank_version = LocalListener(load_bank(file)), version


def _essentials(listener: Listener, contents: Contents) -> object:
    """All that a setup depends on."""
    return listener.bank.fingerprint, contents.settings, contents.spoken
