"""Which of the pages' results act, and how often."""

import asyncio

import pytest

from lipdrift.errors import LipdriftError
from tests.app.live.generated import save_generated
from tests.app.live.visitor import PATIENCE, serving, visiting


@pytest.fixture
async def address(generated, tmp_path):
    (actions := tmp_path / "actions.toml").write_text("""
        [defaults]
        max_age = 600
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
    return [(each["status"], each["said"]) for each in visitor.state["actions"]["reports"]]


async def test_a_result_acts_once_and_every_page_shows_it(address, read):
    async with visiting(address) as one, visiting(address) as other:
        result = await read(one, "twice")
        assert result["id"] != (await read(other, "twice"))["id"]
        await one.send("played", id=result["id"])
        await one.send("played", id=result["id"])
        await one.send("tapped", id=result["id"], word="once")
        assert await reports(one) == await reports(other) == [("dry_run", "twice")]


async def test_an_unsure_result_acts_only_when_a_word_that_it_offers_is_tapped(address, read):
    async with visiting(address) as visitor:
        unsure = await read(visitor, "twice", threshold=1)
        assert unsure["word"] is None
        await visitor.send("played", id=unsure["id"])
        await visitor.send("tapped", id=unsure["id"], word="unlock the door")
        await visitor.send("tapped", id=1, word="once")
        assert await reports(visitor) == []
        await visitor.send("tapped", id=unsure["id"], word="once")
        assert await reports(visitor) == [("dry_run", "once")]


async def test_a_cool_down_and_the_outcomes_outlast_a_reload(address, read):
    for statuses in (["dry_run"], ["cooling", "dry_run"]):
        async with visiting(address) as visitor:
            await visitor.send("played", id=(await read(visitor, "thrice"))["id"])
            assert await reports(visitor) == [(status, "thrice") for status in statuses]


async def test_actions_follow_the_loss_of_the_camera_and_the_face(home, tmp_path, speaker):
    events = ("camera_lost", "camera_back", "face_lost", "face_back")
    (actions := tmp_path / "actions.toml").write_text(
        "".join(f'[[action]]\nwhen = "{event}"\nafter = 1\nrun = ["true"]\n' for event in events)
    )

    async def film_until(said):
        while said not in [each for _, each in await reports(visitor)]:
            await visitor.wait(0.2)

    async with (
        serving(home, actions=actions, dry_run=True) as address,
        visiting(address, speaker) as visitor,
        asyncio.timeout(PATIENCE),
    ):
        await visitor.until(lambda state: state["actions"]["reports"])
        assert await reports(visitor) == [("dry_run", "camera lost")]
        speaker.filter = lambda image: image * 0 + 128
        await film_until("camera back")
        await film_until("face lost")
        speaker.filter = None
        await film_until("face back")


async def test_a_call_is_heard_in_a_lesson_unless_it_is_the_prompt(taught, speaker, use_threshold):
    use_threshold(0.02)
    async with serving(taught, always_on=("hello",)) as link, visiting(link, speaker) as visitor:
        await visitor.record("hello", 1)
        await visitor.wait(1)
        assert "call" not in [message["type"] for message in visitor.unread]
        await visitor.send("record", word="previous", newSitting=False)
        await visitor.say("hello", 2)
        assert (await visitor.expect("call"))["word"] == "hello"


async def test_a_mistake_in_the_file_stops_the_start(home, tmp_path):
    (actions := tmp_path / "actions.toml").write_text('[[action]]\nsay = "once"\nrnu = ["true"]')
    with pytest.raises(LipdriftError, match="rnu"):
        async with serving(home, actions=actions):
            pass
