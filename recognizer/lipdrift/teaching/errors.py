"""The refusals of a store. A server gives each its own gRPC status."""

from lipdrift.errors import LipdriftError


class MissingError(LipdriftError):
    """No such person, word, take or bank."""


class DuplicateError(LipdriftError):
    """The person or word exists already."""


class StateError(LipdriftError):
    """A valid request that the store's present state does not allow."""


class QuotaError(LipdriftError):
    """The store would hold more than it may."""


class StorageError(LipdriftError):
    """The store's files cannot be read or written. The message names their paths."""
