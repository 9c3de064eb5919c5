"""Events: the face, the camera or the server has been lost for a while, or is back."""

import math
import secrets
import time
from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias

from lipdrift.numeric.arrays import Seconds
from lipdrift_app.actions.commands import Command
from lipdrift_app.actions.file import Action

Subject: TypeAlias = Literal["face", "camera", "server"]

_ID_BITS = 53  # the most that the page's numbers keep exactly
_LONG_AGO: Seconds = -math.inf  # a loss that began then has outlasted every `after`


class Presence:
    """Follows what is lost, and calls `submit` with each action's number and command when due.

    Both kinds of event count only a loss that has lasted for the action's `after`.
    """

    def __init__(self, actions: Sequence[Action], submit: Callable[[int, Command], None]) -> None:
        self._actions, self._submit = actions, submit
        # For each loss: when it began, and the numbers of the actions that it has set off.
        self._losses: dict[Subject, tuple[Seconds, set[int]]] = {}

    def notice(self, subject: Subject, present: bool) -> None:
        """Note whether something is there."""
        if not present:
            self._losses.setdefault(subject, (time.monotonic(), set()))
        elif subject in self._losses:
            now = time.monotonic()
            self._act(subject, "lost", now)  # so that "back" never comes alone
            self._act(subject, "back", now)
            del self._losses[subject]

    def stop_watching(self, lost: Sequence[Subject]) -> None:
        """Act at once on what is `lost`, which a later input may bring back. Forget the rest."""
        for subject in lost:
            _, done = self._losses.get(subject, (0.0, set()))
            self._losses[subject] = _LONG_AGO, done
        self._losses = {name: loss for name, loss in self._losses.items() if loss[0] == _LONG_AGO}
        self.advance()

    def advance(self) -> None:
        """Act on the losses that have lasted long enough by now."""
        for subject in self._losses:
            self._act(subject, "lost", time.monotonic())

    def _act(self, subject: Subject, change: str, now: Seconds) -> None:
        since, done = self._losses[subject]
        words = subject, change
        command = Command(secrets.randbits(_ID_BITS), words, " ".join(words), 1.0, now)
        for number, action in enumerate(self._actions, 1):
            is_due = action.when == "_".join(words) and now - since >= self._after(action, subject)
            if is_due and number not in done:
                done.add(number)
                self._submit(number, command)

    def _after(self, action: Action, subject: Subject) -> Seconds:
        """A return that has no `after` of its own is told whenever the loss was."""
        if action.when != f"{subject}_back" or "after" in action.model_fields_set:
            return action.after
        losses = (each.after for each in self._actions if each.when == f"{subject}_lost")
        return min(losses, default=action.after)
