"""Why a store refuses, where a server has a status for the reason."""

from lipdrift.errors import LipdriftError


class MissingError(LipdriftError):
    """No such person, word, take or bank."""


class DuplicateError(LipdriftError):
    """The person or word exists already."""


class StateError(LipdriftError):
    """A request that is sound, but not for the store as it stands."""


class QuotaError(LipdriftError):
    """The store would hold more than it may."""


class StorageError(LipdriftError):
    """The store's files cannot be read or written. The message names their paths."""
