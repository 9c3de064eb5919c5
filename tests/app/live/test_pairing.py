"""Serving another device: HTTPS alone, and nothing without the secret."""

import shutil
import ssl
import subprocess
from datetime import timedelta
from types import SimpleNamespace

import aiohttp
import cv2
import numpy as np
import pytest
from yarl import URL

from lipdrift.errors import LipdriftError
from lipdrift_app.commands.live import DeviceFlags
from lipdrift_app.live import pairing
from lipdrift_app.live.pairing import paired_access
from lipdrift_training.store import Store
from tests.app.live.visitor import serving

HOST = "127.0.0.1"
PATHS = ("/", "/static/main.js", "/personal.bank", "/take", "/socket", "/nowhere")


def trusting(certificate):
    connector = aiohttp.TCPConnector(ssl=ssl.create_default_context(cafile=certificate))
    return aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.CookieJar(unsafe=True))


def access_in(folder, host=HOST, **options):
    return paired_access(host, folder, None, None, **options)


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
        async with http.ws_connect(page / "socket", origin=str(page.origin())) as socket:
            assert (await socket.receive_json())["type"] == "state"
        for headers in (
            {"Host": "elsewhere.example"},
            {"Origin": "https://elsewhere.example"},
            {"Origin": str(page.origin().with_scheme("http"))},
        ):
            assert (await http.get(link, headers=headers)).status == 403


def test_the_command_shows_its_link_as_a_qr_code(start_live):
    process = start_live("--host", HOST, stderr=subprocess.PIPE)
    shown = ""
    while "Ctrl-C" not in shown:
        shown += process.stderr.readline() or pytest.fail(shown)
    assert process.address.startswith("https://")
    assert read_qr_code(shown) == process.address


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
