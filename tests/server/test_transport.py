import errno
import socket

import pytest

from lipdrift.errors import LipdriftError
from lipdrift_server import transport
from tests.server.harness import server


@pytest.mark.parametrize("number", [errno.EACCES, 10013], ids=["posix", "windows"])
@pytest.mark.parametrize("setting", ["port", "metrics_port"])
async def test_a_reserved_port_is_not_called_taken(monkeypatch, setting, number):
    def refuse(*_, **__):
        raise OSError(number, "forbidden by its access permissions")

    with socket.create_server(("127.0.0.1", 0)) as holder:  # so that gRPC's own attempt fails
        monkeypatch.setattr(transport.socket, "create_server", refuse)
        monkeypatch.setattr(transport, "start_http_server", refuse)
        with pytest.raises(LipdriftError, match=r"reserves the port.*excludedportrange"):
            await server(**{setting: holder.getsockname()[1]}).__aenter__()
