"""Clients of a lipdrift server, blocking and asyncio. They need neither numba nor OpenCV."""

from lipdrift.client.asynchronous import AsyncClient
from lipdrift.client.blocking import Client
from lipdrift.client.errors import ServerError
from lipdrift.client.security import Security
from lipdrift.wire import BankInfo

__all__ = ["AsyncClient", "BankInfo", "Client", "Security", "ServerError"]
