"""The errors that a user can cause and mend."""

from lipdrift.events import Event


class LipdriftError(ValueError):
    """Bad input. The message is one line that names the cause and, where there is one, a remedy."""


class FrameError(LipdriftError):
    """A frame that a stream cannot accept. The stream's state is as it was before that frame.

    Attributes:
        index: Its place among the frames that were pushed at once.
        events: What the frames before it, among those, decided.
    """

    index: int = 0
    events: tuple[Event, ...] = ()


class ForeignCheckpointError(LipdriftError):
    """A checkpoint that was made with another bank."""
