"""Nothing is served without the secret, and another device gets HTTPS alone."""

import asyncio
import json
import os
import shutil
import ssl
import subprocess
import sys
from datetime import timedelta
from types import SimpleNamespace

import aiohttp
import cv2
import numpy as np
import psutil
import pytest
from yarl import URL

from lipdrift.errors import LipdriftError
from lipdrift_app.commands.live import DeviceFlags
from lipdrift_app.live import pairing
from lipdrift_app.live.pairing import paired_access
from lipdrift_training.store import Store
from tests.app.live.visitor import paired, serving
from tests.server.harness import free_port

HOST = "127.0.0.1"
PATHS = (
    "/",
    "/static/main.js",
    "/personal.bank",
    "/export",
    "/socket",
    "/nowhere",
)

# It imports first and becomes `nobody` afterwards, since that account may be unable to read Python.
OTHER_ACCOUNT = """
import encodings.idna, http.client, json, os, sys

os.setgroups([]), os.setgid(65534), os.setuid(65534)
port, home, *paths = sys.argv[1:]
outcomes = {"secret": "readable" if os.access(f"{home}/.pairing/secret", os.R_OK) else "unreadable"}
for method, path in [*(("GET", path) for path in paths), ("POST", "/import")]:
    connection = http.client.HTTPConnection("127.0.0.1", int(port))
    connection.request(method, path)
    outcomes[path] = connection.getresponse().status
print(json.dumps(outcomes))
"""


def trusting(certificate):
    connector = aiohttp.TCPConnector(ssl=ssl.create_default_context(cafile=certificate))
    return aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.CookieJar(unsafe=True))


def access_in(folder, host=HOST, **options):
    return paired_access(host, folder, **options)


def read_qr_code(text):
    """Photograph a terminal, in which each character is two squares of the code."""
    rows = [line for line in text.splitlines() if line.startswith(("█", "▀"))]
    light = [[cell in halves for cell in row] for row in rows for halves in ("█▀", "█▄")]
    picture = np.kron(np.array(light[:-1]), np.full((8, 8), 255)).astype(np.uint8)
    return cv2.QRCodeDetectorAruco().detectAndDecode(picture)[0]


async def test_nothing_is_served_without_the_secret_and_foreign_sites_stay_out(home, tmp_path):
    access = access_in(tmp_path / "pairing")
    certificate = tmp_path / "pairing" / "certificate.pem"
    async with serving(home, access=access) as link, trusting(certificate) as http:
        page = URL(link).with_query(None)
        for path in PATHS:
            for query in ({}, {"pair": ""}, {"pair": access.secret[:-1]}, {"pair": "é"}):
                assert (await http.get(page.with_path(path), params=query)).status == 403
        assert (await http.post(page / "video", data=b"video")).status == 403
        with pytest.raises(aiohttp.ClientError):
            await http.get(URL(link).with_scheme("http"))

        response = await http.get(link)
        assert (response.status, response.url) == (200, page)
        (cookie,) = response.history[0].cookies.values()
        assert (cookie["secure"], cookie["httponly"]) == (True, True)
        async with http.ws_connect(
            page / "socket" % {"browser": "a"}, origin=str(page.origin())
        ) as socket:
            assert (await socket.receive_json())["type"] == "state"
        for headers in (
            {"Host": "elsewhere.example"},
            {"Origin": "https://elsewhere.example"},
            {"Origin": str(page.origin().with_scheme("http"))},
        ):
            assert (await http.get(link, headers=headers)).status == 403


async def test_another_account_gets_nothing_from_the_page_on_loopback(generated, start_live):
    if not hasattr(os, "geteuid") or os.geteuid():
        pytest.skip("only root can become another account")
    process = start_live(fresh=True)
    page = URL(process.address).with_query(None)
    command = [sys.executable, "-c", OTHER_ACCOUNT, str(page.port), generated.root, *PATHS]
    outcomes = json.loads(await asyncio.to_thread(subprocess.check_output, command))
    assert outcomes.pop("secret") == "unreadable"
    assert outcomes == dict.fromkeys([*PATHS, "/import"], 403)
    sockets = psutil.Process(process.pid).net_connections("all")
    assert [each.laddr.port for each in sockets if each.status == "LISTEN"] == [page.port]
    async with paired(process.address) as http:
        assert (await http.get("/personal.bank")).status == 200


async def test_a_bookmark_or_an_old_link_works_with_the_cookie_after_a_restart(home, tmp_path):
    folder = tmp_path / "pairing"
    async with serving(home, access=paired_access(None, folder)) as link, paired(link) as http:
        cookies = {cookie.key: cookie.value for cookie in http.cookie_jar}
    async with serving(home, access=paired_access(None, folder)) as link:
        for address in (URL(link).with_query(None), URL(link).with_query(pair="an old one")):
            async with aiohttp.ClientSession(cookies=cookies) as http:
                assert "<video" in await (await http.get(address)).text()


async def test_the_cookie_that_other_ports_of_loopback_see_opens_nothing_personal(generated):
    async with serving(generated.root) as link:
        async with paired(link) as http:
            cookies = {cookie.key: cookie.value for cookie in http.cookie_jar}
        async with aiohttp.ClientSession(URL(link).origin(), cookies=cookies) as http:
            opened = [path for path in PATHS if (await http.get(path)).status != 403]
            assert opened == ["/", "/static/main.js"]
            assert (await http.post("/import", data=b"")).status == 403
            assert (await http.get("/", params={"pair": ""})).url.query_string == ""
    assert URL(link).query["pair"] not in repr(cookies)


def test_the_browser_is_not_given_the_secret_as_an_argument(start_live, tmp_path):
    (browser := tmp_path / "browser").write_text(
        '#!/bin/sh\necho "$1" $(stat -c %a "$(dirname "${1#file://}")") $(cat "${1#file://}")\n'
    )
    browser.chmod(0o700)
    environment = os.environ | {"BROWSER": str(browser), "HOME": str(tmp_path)}
    process = start_live("--browser", env=environment)
    argument, mode, content = process.stdout.readline().split(maxsplit=2)
    assert URL(process.address).query["pair"] not in argument
    assert (mode, process.address in content) == ("700", True)
    process.terminate()
    assert process.wait(60) == 0
    assert list(tmp_path.glob("lipdrift-opening-*")) == []


async def test_a_device_that_installs_the_certificate_trusts_the_page(home, tmp_path):
    async with serving(home, access=access_in(tmp_path)) as link:
        async with trusting(tmp_path / "certificate.pem") as http:
            await http.get(link)
            downloaded = await (await http.get(URL(link).with_path("lipdrift.crt"))).read()
        tls = ssl.create_default_context(cadata=downloaded)
        tls.verify_flags |= ssl.VERIFY_X509_STRICT
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(ssl=tls)) as http:
            assert (await http.get(link, allow_redirects=False)).status == 303
    assert (tmp_path / "certificate.pem").read_text().count("BEGIN PRIVATE KEY") == 1


def test_the_command_shows_its_link_as_a_qr_code_even_while_its_server_is_away(start_live):
    server = f"{HOST}:{free_port()}"
    process = start_live("--host", HOST, "--server", server, stderr=subprocess.PIPE)
    shown = ""
    while "Ctrl-C" not in shown:
        shown += process.stderr.readline() or pytest.fail(shown)
    assert process.address.startswith("https://")
    assert read_qr_code(shown) == process.address
    assert f"the server at {server} does not answer; waiting for it" in shown


def test_a_pairing_outlasts_a_restart_until_it_is_renewed(tmp_path):
    first, again = access_in(tmp_path / "pairing"), access_in(tmp_path / "pairing")
    assert (again.secret, again.fingerprint) == (first.secret, first.fingerprint)
    assert access_in(tmp_path / "pairing", renew=True).secret != first.secret
    assert {path.stat().st_mode & 0o077 for path in tmp_path.rglob("*")} == {0}


def test_a_pairing_shares_the_folder_of_takes_and_outlasts_its_erasing(home):
    secret, store = DeviceFlags(HOST).access(home).secret, Store(home)
    store.add_words(["once"])
    store.erase()
    assert DeviceFlags(HOST).access(home).secret == secret


def test_a_certificate_is_made_again_for_a_new_address_near_its_end_or_when_damaged(
    tmp_path, monkeypatch
):
    made = [access_in(tmp_path), access_in(tmp_path, "localhost")]
    (tmp_path / "certificate.pem").write_text("damaged")
    made.append(access_in(tmp_path, "localhost"))
    monkeypatch.setattr(pairing, "_RENEWAL", timedelta(days=1000))
    made.append(access_in(tmp_path, "localhost"))
    assert len({access.fingerprint for access in made}) == 4
    assert len({access.secret for access in made}) == 1


def test_the_link_for_every_address_names_the_home_network(tmp_path, monkeypatch):
    addresses = ["127.0.0.1", "172.17.0.1", "169.254.0.7", "192.168.1.20", ("fd00::20", 0, 0)]
    adapter = SimpleNamespace(ips=[SimpleNamespace(ip=address) for address in addresses])
    monkeypatch.setattr(pairing.ifaddr, "get_adapters", lambda: [adapter])
    access = access_in(tmp_path, "0.0.0.0")
    assert access.link(8741).startswith("https://192.168.1.20:8741/?pair=")
    assert {"172.17.0.1", "127.0.0.1"} < set(access.names)
    assert access_in(tmp_path, "::").link(8741).startswith("https://[fd00::20]:8741/")


async def test_the_users_certificate_is_served_under_its_own_name(home, tmp_path):
    own = tmp_path / "own.pem"
    access_in(tmp_path / "elsewhere", "localhost")
    shutil.copy(tmp_path / "elsewhere" / "certificate.pem", own)
    access = paired_access(HOST, tmp_path / "pairing", own, own)
    async with serving(home, access=access) as link, trusting(own) as http:
        assert URL(link).host == "localhost"
        assert (await http.get(link)).status == 200


def test_mistakes_are_named(tmp_path):
    one, other = (tmp_path / name / "certificate.pem" for name in ("one", "other"))
    access_in(one.parent), access_in(other.parent)
    for host, certificate, key, cause in [
        (HOST, one, other, "must be its private key"),
        (HOST, one.with_name("secret"), one, "holds no PEM certificate"),
        (HOST, tmp_path / "absent.pem", one, "cannot read"),
        ("127.0.0.1:8741", None, None, "without a port"),
        ("", None, None, "address or name"),
        (None, one, one, "give --host too"),
        (HOST, one, None, "give both"),
    ]:
        with pytest.raises(LipdriftError, match=cause):
            DeviceFlags(host, certificate, key).access(tmp_path / "home")
