import asyncio
import unicodedata

import pytest

from lipdrift.bank.file import save_bank
from lipdrift.client import AsyncClient, ServerError
from lipdrift.errors import LipdriftError
from tests.server.harness import (
    DEADLINE,
    Code,
    capitals,
    config,
    digits,
    ending,
    local_finals,
    metric,
    open_stream,
    request,
    scrape,
    server,
    speech,
    stub,
    until,
)


async def served(running, name=""):
    """The fingerprint of a served bank, or the status of its refusal."""
    async with AsyncClient(running.address, bank=name) as client:
        try:
            return (await client.get_bank()).fingerprint
        except ServerError as error:
            return error.code


async def until_served(running, expected, name=""):
    async with asyncio.timeout(DEADLINE):
        while await served(running, name) != expected:
            await asyncio.sleep(0.02)


async def test_an_open_stream_keeps_its_bank_through_a_reload(bank_file):
    frames = speech("seven nine")
    async with server(bank=bank_file) as running, stub(running.address) as service:
        call = await open_stream(service)
        save_bank(capitals(), bank_file)
        await running.reload()
        assert await served(running) == capitals().fingerprint
        await call.write(request(*frames))
        await call.done_writing()
        assert (await ending(call))[2] == local_finals(frames)


async def test_a_bad_file_leaves_the_old_bank_serving_until_a_good_one_comes(bank_file, caplog):
    async with server(bank=bank_file, watch_interval=0.02, metrics_port=0) as running:
        bank_file.write_bytes(b"half a bank")
        loads = running.metrics_address, "lipdrift_bank_loads_total"
        await until(lambda: metric(*loads, outcome="failed"))
        assert await served(running) == digits().fingerprint
        bank_file.unlink()
        await running.reload()
        assert await served(running) == digits().fingerprint
        save_bank(capitals(), bank_file)
        await until_served(running, capitals().fingerprint)
    assert "bank not loaded" in caplog.messages


async def test_a_swap_of_links_as_kubernetes_makes_is_noticed(tmp_path):
    for version, bank in {"..old": digits(), "..new": capitals()}.items():
        (tmp_path / version).mkdir()
        save_bank(bank, tmp_path / version / "words.bank")
    (tmp_path / "..data").symlink_to("..old")
    (tmp_path / "words.bank").symlink_to("..data/words.bank")
    async with server(bank=tmp_path / "words.bank", watch_interval=0.02) as running:
        assert await served(running) == digits().fingerprint
        (tmp_path / "..data_tmp").symlink_to("..new")
        (tmp_path / "..data_tmp").replace(tmp_path / "..data")
        await until_served(running, capitals().fingerprint)


async def test_a_server_does_not_start_without_its_bank(tmp_path):
    with pytest.raises(LipdriftError, match=r"absent\.bank"):
        await server(bank=tmp_path / "absent.bank").__aenter__()


async def test_a_folder_serves_each_bank_by_name_and_on_demand(folder):
    async with server(bank=folder, metrics_port=0) as running:
        assert metric(running.metrics_address, "lipdrift_banks_loaded") == 0
        assert await served(running, "ana") == digits().fingerprint
        for form in ("NFC", "NFD"):
            name = unicodedata.normalize(form, "günay")
            assert await served(running, name) == capitals().fingerprint
        assert metric(running.metrics_address, "lipdrift_banks_loaded") == 2
        assert await served(running) == Code.NOT_FOUND
        save_bank(digits(), folder / "default.bank")
        assert await served(running) == digits().fingerprint


async def test_a_name_is_never_a_path(folder, bank_file):
    async with server(bank=folder) as running:
        for name in ("../words", str(bank_file.with_suffix("")), "./ana", "a\0", "x" * 5000):
            assert await served(running, name) == Code.NOT_FOUND


async def test_a_server_of_one_bank_refuses_other_names():
    async with server() as running:
        assert await served(running, "ana") == Code.NOT_FOUND


async def test_a_folder_follows_changed_removed_and_damaged_files(folder):
    (folder / "damaged.bank").write_bytes(b"half a bank")
    async with server(bank=folder, watch_interval=0.02) as running:
        assert await served(running, "damaged") == Code.DATA_LOSS
        assert await served(running, "ana") == digits().fingerprint
        save_bank(capitals(), folder / "ana.bank")
        await until_served(running, capitals().fingerprint, "ana")
        (folder / "ana.bank").unlink()
        await until_served(running, Code.NOT_FOUND, "ana")


async def test_unused_banks_make_room_and_banks_in_use_do_not(folder):
    bound = digits().nbytes * 3 // 2
    async with (
        server(bank=folder, max_bank_bytes=bound, metrics_port=0) as running,
        stub(running.address) as service,
    ):
        call = await open_stream(service, config(bank="ana"))
        assert await served(running, "bo") == Code.RESOURCE_EXHAUSTED
        await call.done_writing()
        await ending(call)
        assert await served(running, "bo") == digits().fingerprint
        assert metric(running.metrics_address, "lipdrift_bank_bytes") == digits().nbytes


async def test_the_bank_that_was_used_longest_ago_is_the_one_dropped(folder):
    save_bank(digits(), folder / "cy.bank")
    async with server(bank=folder, max_bank_bytes=2 * digits().nbytes, metrics_port=0) as running:
        for name in ("ana", "bo", "ana", "cy", "ana"):
            await served(running, name)
        assert metric(running.metrics_address, "lipdrift_bank_loads_total") == 3
        assert metric(running.metrics_address, "lipdrift_banks_loaded") == 2


async def test_a_reload_that_found_no_room_is_made_when_there_is_some(folder):
    settings = {"max_bank_bytes": digits().nbytes * 3 // 2, "watch_interval": 0.02}
    async with (
        server(bank=folder, metrics_port=0, **settings) as running,
        stub(running.address) as service,
    ):
        loads = running.metrics_address, "lipdrift_bank_loads_total"
        call = await open_stream(service, config(bank="ana"))
        save_bank(capitals(), folder / "ana.bank")
        await until(lambda: metric(*loads, outcome="failed"))
        await asyncio.sleep(0.2)
        assert await served(running, "ana") == digits().fingerprint
        assert metric(*loads, outcome="failed") == 1
        call.cancel()
        await until_served(running, capitals().fingerprint, "ana")


async def test_the_default_bank_is_described_while_it_has_made_room_for_another(folder):
    save_bank(digits(), folder / "default.bank")
    settings = {"max_bank_bytes": digits().nbytes * 3 // 2, "watch_interval": 0.02}
    async with server(bank=folder, metrics_port=0, **settings) as running:
        info = running.metrics_address, "lipdrift_bank_info"
        assert await served(running, "günay") == capitals().fingerprint
        assert metric(running.metrics_address, "lipdrift_banks_loaded") == 1
        assert metric(*info, fingerprint=digits().fingerprint) == metric(*info) == 1
        save_bank(capitals(), folder / "default.bank")
        await until(lambda: metric(*info, fingerprint=capitals().fingerprint) == metric(*info) == 1)
        (folder / "default.bank").unlink()
        await until(lambda: "lipdrift_bank_info{" not in scrape(running.metrics_address))
