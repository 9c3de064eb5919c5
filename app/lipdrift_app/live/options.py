"""What `lipdrift live` was asked to do."""

from dataclasses import dataclass, field
from pathlib import Path

from lipdrift.client import Security
from lipdrift_app.options.listening import ActionFlags
from lipdrift_app.recognition.listener import OutageError


@dataclass(frozen=True)
class LiveOptions:
    """The command's options.

    Attributes:
        home: The folder of takes.
        bank: The bank to listen with until the user next trains.
        server: Listen through this server. Unless it teaches, that also ends at the next training.
        bank_name: The server's bank, and the person whom it teaches.
        connected: Whether a page begins by letting commands run together.
        acting: Its wake phrase outranks the store's until one is chosen in the page. Its calls are
            added to those of the store and of the actions file.
    """

    home: Path
    bank: Path | None = None
    server: str = ""
    bank_name: str = ""
    security: Security = field(default_factory=Security)
    connected: bool = False
    acting: ActionFlags = field(default_factory=ActionFlags)

    def outage(self) -> OutageError:
        """The error that says that the server is down or hung."""
        return OutageError(f"the server at {self.server} does not answer")
