"""Events: the face, the camera or the server has been lost for a while, or is back."""

import math
import secrets
from collections.abc import Iterator, Sequence
from typing import Literal, TypeAlias

from lipdrift.numeric.arrays import Seconds
from lipdrift_app.actions.commands import Command
from lipdrift_app.actions.file import Action

Subject: TypeAlias = Literal["face", "camera", "server"]

_ID_BITS = 53  # the most that the page's numbers keep exactly


class Presence:
    """Follows what is lost, and yields the number of each action that is due, with its command.

    Both kinds of event count only a loss that has lasted for the action's `after`.
    """

    def __init__(self, actions: Sequence[Action]) -> None:
        self._actions = dict(enumerate(actions, 1))
        self._lost_since: dict[Subject, Seconds] = {}
        self._told: dict[Subject, set[int]] = {}

    def notice(
        self, subject: Subject, present: bool, now: Seconds
    ) -> Iterator[tuple[int, Command]]:
        """Note whether something is there."""
        if not present:
            self._lost_since.setdefault(subject, now)
        elif subject in self._lost_since:
            yield from self._due(subject, "lost", now)  # so that "back" never comes alone
            yield from self._due(subject, "back", now)
            del self._lost_since[subject], self._told[subject]

    def lose_for_good(self, subject: Subject, now: Seconds) -> Iterator[tuple[int, Command]]:
        """Note a loss that will outlast every `after`."""
        self._lost_since[subject] = -math.inf
        yield from self._due(subject, "lost", now)

    def forget(self) -> None:
        """Stop following every loss, as nothing is being watched any more."""
        self._lost_since.clear()
        self._told.clear()

    def advance(self, now: Seconds) -> Iterator[tuple[int, Command]]:
        """Note the time."""
        for subject in self._lost_since:
            yield from self._due(subject, "lost", now)

    def _due(self, subject: Subject, change: str, now: Seconds) -> Iterator[tuple[int, Command]]:
        lasted, told = now - self._lost_since[subject], self._told.setdefault(subject, set())
        command = Command(
            secrets.randbits(_ID_BITS), (subject, change), f"{subject} {change}", 1.0, now
        )
        for number, action in self._actions.items():
            if action.when == f"{subject}_{change}" and lasted >= action.after:
                if number not in told:
                    yield number, command
                told.add(number)
