import asyncio
import ssl
import subprocess

import aiohttp
import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from lipdrift.client import AsyncClient, Client, Security, ServerError
from lipdrift.client.security import credentials
from lipdrift.errors import LipdriftError
from tests.server.harness import SINGLE, Code, best, local_finals, server, speech


@pytest.fixture(scope="module")
def pem(tmp_path_factory, program):
    """Self-signed certificates and keys: `pem("server")` is such a pair."""
    folder = tmp_path_factory.mktemp("tls")

    def pair(name):
        return folder / f"{name}.crt", folder / f"{name}.key"

    curve = "ec -pkeyopt ec_paramgen_curve:"
    keys = dict.fromkeys(("server", "client", "stranger"), f"{curve}P-256")
    keys |= {"P-384": f"{curve}P-384", "P-521": f"{curve}P-521"}
    for name, kind in (keys | {"Ed25519": "ed25519", "RSA": "rsa:2048"}).items():
        certificate, key = pair(name)
        recipe = (
            f"req -x509 -newkey {kind} -nodes -days 2 "
            f"-subj /CN={name} -addext subjectAltName=IP:127.0.0.1"
        )
        command = [program("openssl"), *recipe.split(), "-out", certificate, "-keyout", key]
        subprocess.run(command, check=True, capture_output=True)
    return pair


def heard():
    return best(*local_finals(speech("two"), SINGLE))


async def outcome(running, bank="", **security):
    """The best word of both clients, or the status that both are refused with."""
    arguments = {"address": running.address, "bank": bank, "security": Security(**security)}

    def blocking():
        with Client(**arguments) as client:
            return client.recognize(speech("two"))

    async with AsyncClient(**arguments) as client:
        calls = asyncio.to_thread(blocking), client.recognize(speech("two")), client.get_bank()
        *results, described = await asyncio.gather(*calls, return_exceptions=True)
    (result,) = {each.code if isinstance(each, ServerError) else best(each) for each in results}
    assert getattr(described, "code", result) == result
    assert isinstance(described, ServerError) == isinstance(result, Code)
    return result


def tls(pem):
    return dict(zip(("tls_certificate", "tls_key"), pem("server"), strict=True))


async def test_tls_serves_only_clients_that_trust_the_server(pem):
    async with server(**tls(pem)) as running:
        assert await outcome(running, ca=pem("server")[0]) == heard()
        refused = outcome(running), outcome(running, ca=pem("stranger")[0])
        assert set(await asyncio.gather(*refused, outcome(running, tls=True))) == {Code.UNAVAILABLE}


async def test_mutual_tls_serves_only_known_clients_yet_probes_need_no_tls(pem):
    def showing(name):
        certificate, key = pem(name)
        return outcome(running, ca=pem("server")[0], certificate=certificate, key=key)

    async with server(**tls(pem), tls_client_ca=pem("client")[0], health_port=0) as running:
        assert await showing("client") == heard()
        refused = showing("stranger"), outcome(running, ca=pem("server")[0])
        assert set(await asyncio.gather(*refused)) == {Code.UNAVAILABLE}
        async with grpc.aio.insecure_channel(running.health_address) as channel:
            reply = await health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
        assert reply.status == reply.SERVING
        async with AsyncClient(running.health_address) as client:
            with pytest.raises(ServerError) as refusal:
                await client.get_bank()
        assert refusal.value.code == Code.UNIMPLEMENTED


async def test_the_browsers_port_has_the_same_tls(pem):
    async def status(*client):
        tls = ssl.create_default_context(cafile=pem("server")[0])
        if client:
            tls.load_cert_chain(*client)
        url = f"https://{running.web_address}"
        async with aiohttp.ClientSession() as session, session.get(url, ssl=tls) as reply:
            return reply.status

    web = {"web_port": 0, "web_origins": "https://lips.example"}
    async with server(**tls(pem), tls_client_ca=pem("client")[0], **web) as running:
        assert await status(*pem("client")) == 400  # it is let in, and is no WebSocket
        with pytest.raises(aiohttp.ClientError):
            await status()


def test_a_key_of_another_certificate_stops_the_start(pem):
    with pytest.raises(LipdriftError, match=r"server\.crt and .*client\.key"):
        server(tls_certificate=pem("server")[0], tls_key=pem("client")[1])


@pytest.fixture
def token(tmp_path):
    def write(text):
        (tmp_path / text).write_text(f"{text}\n")
        return tmp_path / text

    return write


async def test_a_token_opens_all_banks_or_those_that_it_names(folder, tmp_path, token):
    (tmp_path / "tokens").write_text("# staff\nmaster\n\nfamily ana, günay\n", encoding="utf-8")
    async with server(bank=folder, token_file=tmp_path / "tokens") as running:
        assert await outcome(running, "ana") == Code.UNAUTHENTICATED
        assert await outcome(running, "ana", token_file=token("guess")) == Code.UNAUTHENTICATED
        assert await outcome(running, "bo", token_file=token("master")) == heard()
        assert await outcome(running, "ana", token_file=token("family")) == heard()
        assert await outcome(running, "günay", token_file=token("family")) == heard().upper()
        for name in ("bo", "absent", ""):
            code = await outcome(running, name, token_file=token("family"))
            assert code == Code.PERMISSION_DENIED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\n# none yet\n", "holds no token"),
        (b"a ana\na bo", "line 2: this token is listed twice"),
        ("şifre".encode(), "line 1: a token must be printable ASCII"),
        (b"\xff\xfe", "not UTF-8"),
    ],
)
def test_a_bad_token_file_stops_the_start(tmp_path, content, cause):
    (tmp_path / "tokens").write_bytes(content)
    with pytest.raises(LipdriftError, match=cause):
        server(token_file=tmp_path / "tokens")


@pytest.mark.parametrize("kind", ["Ed25519", "P-521"])
def test_a_certificate_that_would_fail_every_handshake_is_refused_on_both_sides(pem, kind):
    certificate, key = pem(kind)
    with pytest.raises(LipdriftError, match=f"{kind}, which gRPC cannot use: .* P-256"):
        server(tls_certificate=certificate, tls_key=key)
    with pytest.raises(LipdriftError, match=f"{kind}, which gRPC cannot use"):
        Client("127.0.0.1:1", security=Security(certificate=certificate, key=key))


@pytest.mark.parametrize("kind", ["P-384", "RSA"])
async def test_the_other_kinds_of_key_that_are_accepted_work(pem, kind):
    certificate, key = pem(kind)
    async with server(
        tls_certificate=certificate, tls_key=key, tls_client_ca=certificate
    ) as running:
        assert await outcome(running, ca=certificate, certificate=certificate, key=key) == heard()


@pytest.mark.parametrize("setting", ["token_file", "teach"])
def test_a_server_accepts_no_token_in_the_clear_from_other_machines(pem, token, tmp_path, setting):
    """These servers are made and never started."""
    given = {"host": "0.0.0.0", setting: token("secret") if setting == "token_file" else tmp_path}
    with pytest.raises(LipdriftError, match=r"unencrypted: use TLS .*--proxy-encrypts"):
        server(**given)
    server(**given, proxy_encrypts=True)
    server(**given, **tls(pem))


def test_a_client_sends_no_token_in_the_clear_to_another_machine(token):
    """No channel is opened."""
    address, file = "lips.invalid:50051", token("secret")
    with pytest.raises(LipdriftError, match=r"unencrypted: use TLS .*--proxy-encrypts"):
        credentials(Security(token_file=file), address)
    assert credentials(Security(token_file=file, proxy_encrypts=True), address) is None
    assert credentials(Security(token_file=file, tls=True), address)
