"""The errors that a user can cause and mend."""


class LipdriftError(ValueError):
    """Bad input. The message is one line that names the cause and, where there is one, a remedy."""


class FrameError(LipdriftError):
    """A frame that a stream cannot accept. The stream's state is as it was before that frame."""


class ForeignCheckpointError(LipdriftError):
    """A checkpoint that was made with another bank."""
