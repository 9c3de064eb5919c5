"""A server that teaches and has no token file is open to its own account alone."""

import asyncio
import json
import os
import socket
import stat
import subprocess
import sys

import pytest

from lipdrift.client import Security
from lipdrift.client.own_token import own_token_file
from lipdrift.client.security import metadata
from lipdrift.client.teacher import TeacherClient
from tests.server.harness import Replica, server

NOBODY = 65534

# It imports first and becomes `nobody` afterwards, since that account may be unable to read Python.
VISITOR = f"""
import json, os, sys
from lipdrift.client import Client, ServerError
from lipdrift.client.own_token import own_token_file
from lipdrift.client.teacher import TeacherClient

os.setgroups([]), os.setgid({NOBODY}), os.setuid({NOBODY})
address = sys.argv[1]
teacher = TeacherClient(address, "ana")
attempts = dict(
    token=own_token_file().read_bytes, people=teacher.people, read=teacher.read,
    add=lambda: teacher.add_words(["tea"]), download=teacher.read_bank, erase=teacher.erase,
    words=Client(address, bank="ana").get_bank, absent=Client(address, bank="bo").get_bank,
    create=Client(address, bank="ana").create_token, digits=Client(address).get_bank,
)
for name, attempt in attempts.items():
    try:
        attempt()
        attempts[name] = "OK"
    except (ServerError, PermissionError) as error:
        attempts[name] = error.code.name if isinstance(error, ServerError) else "unreadable"
print(json.dumps(attempts))
"""


async def test_another_account_can_use_the_operators_bank_and_nothing_else(tmp_path):
    if not hasattr(os, "geteuid") or os.geteuid():
        pytest.skip("only root can become another account")
    async with server(teach=tmp_path / "people") as running:
        with TeacherClient(running.address, "ana") as owner:
            await asyncio.to_thread(owner.add_words, ["water"])
            command = [sys.executable, "-c", VISITOR, running.address]
            outcomes = json.loads(await asyncio.to_thread(subprocess.check_output, command))
            kept = await asyncio.to_thread(owner.read)
    assert (outcomes.pop("token"), outcomes.pop("digits")) == ("unreadable", "OK")
    assert outcomes == dict.fromkeys(outcomes, "UNAUTHENTICATED")
    assert [word.text for word in kept.words] == ["water"]


async def test_the_token_is_private_lasts_and_goes_only_to_the_accounts_own_server(
    tmp_path, caplog
):
    caplog.set_level("INFO")
    async with server(teach=tmp_path) as running:
        headers = metadata(Security(), running.address)
        port = running.address.rpartition(":")[2]
        assert metadata(Security(), f"localhost:{port}") == headers != ()
        assert metadata(Security(), f"lips.invalid:{port}") == ()
        with socket.create_server(("127.0.0.1", 0)) as other:
            assert metadata(Security(), f"127.0.0.1:{other.getsockname()[1]}") == ()
    assert metadata(Security(), running.address) == ()
    (serving,) = (record for record in caplog.records if record.message == "serving")
    assert serving.token_file == own_token_file()

    own_token_file().chmod(0o644)
    async with server(teach=tmp_path) as again:
        assert metadata(Security(), again.address) == headers
    assert stat.S_IMODE(own_token_file().stat().st_mode) == 0o600


def test_the_token_is_not_sent_to_the_port_of_a_server_that_was_killed(tmp_path):
    with Replica("--teach", tmp_path, fresh=True) as replica:
        assert metadata(Security(), replica.address)
        replica.process.kill()
        replica.process.wait()
        assert metadata(Security(), replica.address) == ()
