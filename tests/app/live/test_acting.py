"""Which of the pages' results act, and how often."""

import pytest

from lipdrift.errors import LipdriftError
from tests.app.live.generated import save_generated
from tests.app.live.visitor import PATIENCE, serving, visiting


@pytest.fixture
async def address(generated, tmp_path):
    (actions := tmp_path / "actions.toml").write_text("""
        [[action]]
        say = "once|twice"
        run = ["true", "{sentence}"]
        [[action]]
        say = "thrice"
        run = ["true"]
        cooldown = 600
    """)
    async with serving(generated.root, actions=actions, dry_run=True) as address:
        yield address


@pytest.fixture
def read(tmp_path):
    async def final_of(visitor, word, threshold=0):
        clip = save_generated(tmp_path / "clip.take", word)
        query = {"name": clip.name, "threshold": threshold}
        answer = await (
            await visitor.http.post("/video", params=query, data=clip.read_bytes())
        ).json()
        return answer["results"][-1]

    return final_of


async def reports(visitor):
    """All that the actions have reported by now."""
    for _ in range(2):  # a report goes once more round the event loop than an answer does
        await visitor.send("ping")
        await visitor.expect("pong")
    return [(m["status"], m["said"]) for m in visitor.unread if m["type"] == "action"]


async def test_a_word_that_two_tabs_hear_acts_once_and_both_show_it(address, read, monkeypatch):
    monkeypatch.setattr("lipdrift_app.live.acting._TURN", PATIENCE)
    async with visiting(address) as one, visiting(address) as other:
        mine, theirs = await read(one, "twice"), await read(other, "twice")
        assert mine["id"] != theirs["id"]
        for visitor, result in ((one, mine), (one, mine), (other, theirs)):
            await visitor.send("act", id=result["id"])
            await reports(visitor)
        assert await reports(one) == await reports(other) == [("dry_run", "twice")]


async def test_only_a_word_that_was_offered_can_be_tapped(address, read):
    async with visiting(address) as visitor:
        unsure = await read(visitor, "twice", threshold=1)
        assert unsure["word"] is None
        await visitor.send("act", id=unsure["id"], word="unlock the door")
        await visitor.send("act", id=1, word="once")
        assert await reports(visitor) == []
        await visitor.send("act", id=unsure["id"], word="once")
        assert await reports(visitor) == [("dry_run", "once")]


async def test_a_cool_down_outlasts_a_reload(address, read, monkeypatch):
    monkeypatch.setattr("lipdrift_app.live.acting._TURN", 0)
    for status in ("dry_run", "cooling"):
        async with visiting(address) as visitor:
            await visitor.send("act", id=(await read(visitor, "thrice"))["id"])
            assert await reports(visitor) == [(status, "thrice")]


async def test_a_mistake_in_the_file_stops_the_start(home, tmp_path):
    (actions := tmp_path / "actions.toml").write_text('[[action]]\nsay = "once"\nrnu = ["true"]')
    with pytest.raises(LipdriftError, match="rnu"):
        async with serving(home, actions=actions):
            pass
