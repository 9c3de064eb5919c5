"""The open pages, and the one whose camera is read.

lipdrift cannot tell whose lips it sees. So it reads the camera of one browser, which it remembers
across restarts. A carer's phone must not take over while the bedside tablet reloads.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from lipdrift.errors import LipdriftError
from lipdrift.files.atomic import write_atomically
from lipdrift_app.output.terminal import warn

Message: TypeAlias = dict[str, Any]
"""What goes over a page's socket as JSON. It may hold dataclasses."""
Send: TypeAlias = Callable[[Message], None]


@dataclass(eq=False)
class Page:
    """One open page.

    Attributes:
        browser: A random name, which all the tabs of a browser share.
        hidden: Whether its tab is out of sight. That is assumed until the page says otherwise.
        shown_at: When it was last brought to the front, by `time.monotonic`.
        state: The last `state` message that it was sent.
    """

    browser: str
    send: Send
    hidden: bool = True
    in_lesson: bool = False
    shown_at: float = field(default_factory=time.monotonic)
    state: Message | None = None


class OpenPages:
    """The pages that are connected. `file` keeps the name of the browser whose camera is read."""

    def __init__(self, file: Path) -> None:
        self._pages: list[Page] = []
        self._file, self._chosen_browser = file, ""
        with suppress(FileNotFoundError):
            self._chosen_browser = file.read_text("utf-8", "replace")

    def __iter__(self) -> Iterator[Page]:
        return iter(self._pages)

    @property
    def reader(self) -> Page | None:
        """The page whose camera is read: the tab that is in front in the chosen browser."""
        tabs = [page for page in self._pages if page.browser == self._chosen_browser]
        return max(tabs, key=lambda page: (not page.hidden, page.shown_at), default=None)

    @property
    def in_lesson(self) -> bool:
        """Whether a lesson is being recorded."""
        return bool(self.reader and self.reader.in_lesson)

    def add(self, page: Page) -> None:
        """Add a page. The first browser that ever connects is chosen."""
        self._pages.append(page)
        if not self._chosen_browser:
            self.choose(page)

    def remove(self, page: Page) -> None:
        """Remove a page. Its browser stays the chosen one."""
        self._pages.remove(page)

    def choose(self, page: Page) -> None:
        """Read this page's camera from now on."""
        self._chosen_browser, page.shown_at = page.browser, time.monotonic()
        try:
            write_atomically(self._file, page.browser.encode(), private=True)
        except LipdriftError as error:
            warn(f"the choice of camera will not outlast a restart: {error}")

    def send(self, message: Message) -> None:
        """Send a message to every page."""
        for page in self._pages:
            page.send(message)
