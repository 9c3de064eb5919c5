"""The page's way in to the actions, until it calls `Dispatcher.hear`."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from lipdrift.events import Activity, Result


@dataclass
class Follower:
    """Hands on events as they come."""

    hear: Callable[[Result | Activity, float], None]
    finish: Callable[[], None]

    def __call__(self, event: Result | Activity) -> None:
        self.hear(event, time.monotonic())
