"""What `recognize` listens with, made from its options, its actions and a person's settings."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from lipdrift.errors import LipdriftError
from lipdrift.numeric.arrays import Seconds
from lipdrift.options import StreamOptions
from lipdrift.teaching import Contents
from lipdrift_app.output.terminal import notify, warn
from lipdrift_app.recognition.listener import Listener

if TYPE_CHECKING:
    from lipdrift_app.actions import Actions


@dataclass(frozen=True)
class StreamSetup:
    """A bank, the options of its streams, and the words' spoken texts."""

    listener: Listener
    options: StreamOptions
    spoken: Mapping[str, str]

    @property
    def expects_pauses(self) -> bool:
        """Whether each command needs a pause around it. A server does not say."""
        options, pauses = self.options, getattr(self.listener.bank, "pauses", None)
        return bool(pauses) and not (options.connected or options.grammar or options.single)


def make_setup(
    listener: Listener,
    contents: Contents,
    *,
    given: StreamOptions,
    own_wake: bool,
    sentence_timeout: Seconds | None,
    actions: "Actions | None",
) -> StreamSetup:
    """Add a person's settings to the options that were given, and check them against the bank.

    Args:
        contents: Those of the person's store. They are empty for a bank that has no store.
        own_wake: Whether the wake phrase in the settings applies.
        sentence_timeout: If it is given, it outranks the setting.
    """
    words, settings, wake = listener.bank.words, contents.settings, given.wake
    if own_wake and (wake := settings.wake):
        if wake not in words:
            raise LipdriftError(
                f"your wake phrase {wake!r} is not taught: teach it, or give --no-wake"
            )
        notify(f"Words count after your wake phrase {wake!r}, unless you give --no-wake.")
    if given.wake_window != StreamOptions.wake_window and not wake:
        raise LipdriftError("--wake-window follows a wake phrase, so give --wake WORD too")
    for word in settings.always_on:
        if word not in words:
            warn(f"{word!r} is always on, but is not taught and so cannot be heard")
    always_on = [*given.always_on, *(word for word in settings.always_on if word in words)]
    always_on += actions.always_on(words) if actions else ()
    options = replace(
        given,
        wake=wake,
        always_on=tuple(dict.fromkeys(always_on)),
        sentence_timeout=sentence_timeout or settings.sentence_timeout,
    )
    listener.check(options)
    return StreamSetup(listener, options, contents.spoken)
