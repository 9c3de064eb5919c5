"""Which of the open pages has its camera read."""

import asyncio

from lipdrift_app.live.pairing import paired_access
from tests.app.live.visitor import PATIENCE, serving, visiting


async def filming(*visitors):
    """Where each page now says that the camera is."""
    for visitor in visitors * 2:  # the second round brings what the others' requests changed
        await visitor.send("ping")
        await visitor.expect("pong")
    return [visitor.state["filming"] for visitor in visitors]


async def test_whoever_sits_at_a_second_device_is_not_read(taught, speaker, use_threshold):
    use_threshold(0.02)
    async with (
        serving(taught, always_on=("hello",)) as link,
        visiting(link, speaker) as bedside,
        visiting(link, speaker, "phone") as phone,
    ):
        await phone.listen()
        await phone.wait(1.2)
        await phone.mouth("hello", 1)
        assert await phone.wait(1.6) == {"type": "tracked"}  # with no lips in it
        await bedside.listen()
        said = await bedside.say("hello", 2)
        assert (await phone.expect("call"))["id"] == said["id"]
        assert {message["type"] for message in phone.unread} <= {"state"}


async def test_a_second_device_is_told_whether_the_camera_sees_a_face(home, speaker):
    async def film_until(wanted):
        while await filming(phone) != [wanted]:
            await bedside.wait(0.2)

    async with (
        serving(home) as link,
        visiting(link, speaker) as bedside,
        visiting(link, browser="phone") as phone,
        asyncio.timeout(PATIENCE),
    ):
        await film_until("elsewhere")
        speaker.filter = lambda image: image * 0 + 128
        await film_until("no_face")
        await phone.until(lambda state: state["filming"] == "nowhere")


async def test_the_camera_stays_with_its_browser_through_a_reload_and_a_restart(home):
    async with serving(home) as link:
        async with visiting(link), visiting(link, browser="phone") as phone:
            await phone.send("use_camera", onlyIfFree=True)
            assert await filming(phone) == ["nowhere"]  # the bedside sends no picture
        async with visiting(link, browser="phone") as phone:
            assert await filming(phone) == ["nowhere"]
    async with (
        serving(home) as link,
        visiting(link, browser="phone") as phone,
        visiting(link) as bedside,
    ):
        assert await filming(bedside, phone) == ["here", "nowhere"]
        await phone.send("use_camera", onlyIfFree=False)
        assert await filming(bedside, phone) == ["nowhere", "here"]


async def test_of_one_browsers_tabs_only_the_one_in_front_is_read(home):
    async with serving(home) as link, visiting(link) as first:
        await first.send("hidden", hidden=False)
        async with visiting(link) as second:
            assert await filming(first, second) == ["here", "nowhere"]
            await second.send("hidden", hidden=False)
            assert await filming(first, second) == ["nowhere", "here"]
            await second.send("hidden", hidden=True)
            assert await filming(first, second) == ["here", "nowhere"]
            await second.send("use_camera", onlyIfFree=False)
            await second.send("hidden", hidden=False)
            assert await filming(first, second) == ["nowhere", "here"]
        await first.until(lambda state: state["filming"] == "here")


async def test_a_new_pairing_forgets_which_browser_had_the_camera(home, tmp_path):
    for browser in ("lost tablet", "new tablet"):
        access = paired_access(None, tmp_path / "pairing", renew=True)
        async with serving(home, access=access) as link, visiting(link, browser=browser) as page:
            assert page.state["filming"] == "here"
