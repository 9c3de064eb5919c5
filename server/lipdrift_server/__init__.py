"""The gRPC service."""

from lipdrift_server.server import Server
from lipdrift_server.settings import ServerSettings

__all__ = ["Server", "ServerSettings"]
