import asyncio
import functools
import time
from types import SimpleNamespace

import pytest

from lipdrift.client import AsyncClient, Security, ServerError
from lipdrift.errors import LipdriftError
from lipdrift_server import ServerSettings
from lipdrift_server.access import session_tokens
from lipdrift_server.access.tokens import Tokens
from lipdrift_server.metrics import Metrics
from lipdrift_server.refusal import Refusal
from tests.server.harness import Code, config, ending, metric, open_stream, server, stub


@pytest.fixture
def file(tmp_path):
    return tmp_path / "tokens"


def bearer(token):
    return [("authorization", f"Bearer {token}")]


def tokens_in(file):
    settings = ServerSettings(token_file=file)
    return Tokens(settings, Metrics(settings))


def allowed(check):
    def passes(name):
        try:
            check(name)
        except Refusal:
            return False
        return True

    return " ".join(filter(passes, ("ana", "bo", "cy")))


async def status(service, token, bank="ana"):
    call = service.StreamingRecognize(iter([config(bank=bank)]), metadata=bearer(token))
    return (await ending(call))[0]


@pytest.mark.parametrize(
    ("line", "reads", "writes"),
    [
        ("t", "ana bo cy", ""),
        ("t ana, bo", "ana bo", ""),
        ("t *", "", ""),
        ("t ,", "", ""),
        ("t write: ana", "ana", "ana"),
        ("t\tbo,  write:ana ,cy\r", "ana bo cy", "ana cy"),
        ("t * write: ana", "ana bo cy", "ana"),
        ("t write: *", "ana bo cy", "ana bo cy"),
    ],
)
def test_a_line_says_what_its_token_reads_and_writes(file, line, reads, writes):
    file.write_text(f"\ufeff{line}\n", encoding="utf-8")
    permit = tokens_in(file).permit("Bearer t")
    assert (allowed(permit.check), allowed(permit.check_write)) == (reads, writes)


def test_a_write_scope_needs_a_name(file):
    file.write_text("t ana write:")
    with pytest.raises(LipdriftError, match="line 1: `write:` needs names"):
        server(token_file=file)


@pytest.mark.parametrize("content", [None, "", "# nobody\n"], ids=["deleted", "empty", "comment"])
async def test_the_last_token_can_be_revoked_and_its_stream_ends(folder, file, content):
    file.write_text("last")
    async with (
        server(bank=folder, token_file=file, watch_interval=0.02) as running,
        stub(running.address) as service,
    ):
        call = await open_stream(service, config(bank="ana"), bearer("last"))
        file.unlink() if content is None else file.write_text(content)
        assert (await ending(call))[:2] == (
            Code.UNAUTHENTICATED,
            "this call's token has been revoked",
        )
        assert await status(service, "last") == await status(service, "") == Code.UNAUTHENTICATED
        file.write_text("next")
        await running.reload()
        assert await status(service, "next") == Code.OK


async def test_a_failed_reading_of_the_file_does_not_stop_later_revocations(
    folder, file, monkeypatch, caplog
):
    async def fail_once(_):
        monkeypatch.undo()
        raise RuntimeError("can't start new thread")

    file.write_text("first")
    monkeypatch.setattr(Tokens, "refresh", fail_once)
    async with (
        server(bank=folder, token_file=file, watch_interval=0.02) as running,
        stub(running.address) as service,
    ):
        call = await open_stream(service, config(bank="ana"), bearer("first"))
        file.write_text("second")
        assert (await ending(call))[0] == Code.UNAUTHENTICATED
    assert "check failed" in caplog.messages


async def test_a_narrower_scope_ends_only_the_streams_that_it_leaves_out(folder, file):
    file.write_text("family ana, bo")
    async with server(bank=folder, token_file=file) as running, stub(running.address) as service:
        ana, bo = [
            await open_stream(service, config(bank=name), bearer("family"))
            for name in ("ana", "bo")
        ]
        file.write_text("family ana")
        await running.reload()
        await ana.done_writing()
        assert [(await ending(call))[0] for call in (ana, bo)] == [Code.OK, Code.PERMISSION_DENIED]


async def test_a_faulty_file_revokes_but_grants_nothing_and_shows_until_mended(folder, file):
    file.write_text("kept\nleaked")
    async with (
        server(bank=folder, token_file=file, metrics_port=0) as running,
        stub(running.address) as service,
    ):
        value = functools.partial(metric, running.metrics_address)
        file.write_text("kept\nnew\nnew")
        await running.reload()
        statuses = [await status(service, token) for token in ("kept", "leaked", "new")]
        assert statuses == [Code.OK, Code.UNAUTHENTICATED, Code.UNAUTHENTICATED]
        assert value("lipdrift_token_loads_total", outcome="failed") == 1
        assert value("lipdrift_token_file_faulty") == 1
        file.write_text("kept\nnew")
        await running.reload()
        assert await status(service, "new") == Code.OK
        assert value("lipdrift_token_file_faulty") == 0


async def test_a_file_that_is_empty_only_while_it_is_saved_revokes_nothing(file, monkeypatch):
    file.write_text("kept")
    tokens = tokens_in(file)

    async def finish_saving(_):
        file.write_text("kept")

    file.write_text("")
    monkeypatch.setattr(asyncio, "sleep", finish_saving)
    await tokens.refresh()
    assert allowed(tokens.permit("Bearer kept").check) == "ana bo cy"


BACKEND = "0123456789abcdef" * 2


async def create(running, tmp_path, token, person="ana", **asked):
    (tmp_path / "token").write_text(token)
    security = Security(token_file=tmp_path / "token")
    async with AsyncClient(running.address, bank=person, security=security) as client:
        return await client.create_token(**asked)


@pytest.mark.parametrize(("teach", "writes"), [(False, ""), (True, "ana")])
async def test_a_short_lived_token_opens_one_person_on_any_replica(file, tmp_path, teach, writes):
    file.write_text(f"{BACKEND} write: *")
    async with server(token_file=file) as running:
        token = await create(running, tmp_path, BACKEND, teach=teach)
    elsewhere = tokens_in(file)
    permit = elsewhere.permit(f"Bearer {token}")
    assert (allowed(permit.check), allowed(permit.check_write)) == ("ana", writes)
    for damaged in (token[:-8], token.replace(".g", ".h"), f"{token[:17]}é"):
        with pytest.raises(Refusal, match="needs a valid bearer token"):
            elsewhere.permit(f"Bearer {damaged}")


async def test_a_short_lived_token_never_allows_more_than_its_maker(file, tmp_path):
    file.write_text(f"{BACKEND} bo write: ana\nshort write: *")
    async with server(token_file=file) as running:
        for token, asked, cause in [
            (BACKEND, {"person": "cy"}, "may not use the bank"),
            (BACKEND, {"person": "bo", "teach": True}, "may not teach"),
            (BACKEND, {"seconds": 1e6}, "at most 86400"),
            (BACKEND, {"seconds": float("nan")}, "at most 86400"),
            ("short", {}, "32 characters"),
            (await create(running, tmp_path, BACKEND), {}, "only a token from the server's file"),
        ]:
            with pytest.raises(ServerError, match=cause):
                await create(running, tmp_path, token, **asked)


@pytest.mark.parametrize("end", ["expired", "revoked"])
async def test_a_short_lived_token_takes_its_stream_with_it(
    folder, file, tmp_path, monkeypatch, end
):
    file.write_text(BACKEND)
    async with server(bank=folder, token_file=file) as running, stub(running.address) as service:
        token = await create(running, tmp_path, BACKEND, seconds=600)
        call = await open_stream(service, config(bank="ana"), bearer(token))
        if end == "expired":
            later = time.time() + 601
            monkeypatch.setattr(session_tokens, "time", SimpleNamespace(time=lambda: later))
        else:
            file.write_text("another")
        await running.reload()
        code, details, _ = await ending(call)
        assert (code, end in details) == (Code.UNAUTHENTICATED, True)
        assert await status(service, token) == Code.UNAUTHENTICATED
