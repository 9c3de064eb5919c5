"""What one call may do."""

from dataclasses import dataclass

import grpc

from lipdrift_server.access.session_tokens import SessionToken
from lipdrift_server.refusal import Refusal


@dataclass(frozen=True)
class Scope:
    """The banks that a token may read, and the people whom it may teach. None stands for all."""

    read: frozenset[str] | None = None
    write: frozenset[str] | None = frozenset()


class Permit:
    """A call's rights. It remembers what it allowed, so that a narrower scope can end the call.

    Args:
        scope: What the call's token allows. None stands for a guest, who has no token and calls a
            teaching server without a token file. A guest may use only the banks of `--bank`.
        digest: Identifies that token in the server's file.
        token_length: The number of characters in that token, if the call showed it.
        session: Narrows the scope, if the call showed a short-lived token instead.
    """

    def __init__(
        self,
        scope: Scope | None,
        digest: bytes = b"",
        token_length: int = 0,
        session: SessionToken | None = None,
    ) -> None:
        self.digest, self.token_length, self.session = digest, token_length, session
        self.is_guest = scope is None
        self._scope = scope or Scope()
        self._read: set[str] = set()
        self._written: set[str] = set()

    def check(self, bank: str) -> None:
        """Refuse a bank that is not permitted, whether or not it exists."""
        listed = _covers(self._scope.read, bank) or _covers(self._scope.write, bank)
        if not listed or (self.session and self.session.person != bank):
            message = f"this token may not use the bank {bank!r}"
            raise Refusal(grpc.StatusCode.PERMISSION_DENIED, message)
        self._read.add(bank)

    def may_write(self, person: str) -> bool:
        """Whether the call may see and change a person's words and takes."""
        if self.session and not (self.session.teach and self.session.person == person):
            return False
        return _covers(self._scope.write, person)

    def check_write(self, person: str) -> None:
        """Refuse a person for whom the call may not teach, whether or not they exist."""
        if not self.may_write(person):
            remedy = (
                "create it for that person, with `teach`"
                if self.session
                else "its line in the server's token file needs `write:` and that name"
            )
            message = f"this token may not teach for {person!r}: {remedy}"
            raise Refusal(grpc.StatusCode.PERMISSION_DENIED, message)
        self._written.add(person)

    def renew(self, scope: Scope) -> None:
        """Take the token's present scope, and refuse if it does not cover what was allowed."""
        self._scope = scope
        for bank in self._read:
            self.check(bank)
        for person in self._written:
            self.check_write(person)


def needs_token() -> Refusal:
    """The refusal of a call that shows no token that the server knows."""
    message = "this server needs a valid bearer token (a command takes its file as --token-file)"
    return Refusal(grpc.StatusCode.UNAUTHENTICATED, message)


def _covers(names: frozenset[str] | None, name: str) -> bool:
    return names is None or name in names
