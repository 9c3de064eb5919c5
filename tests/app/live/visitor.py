"""The page's side of the WebSocket, without a browser, and on a clock of its own."""

import asyncio
import struct
from contextlib import asynccontextmanager

import aiohttp
import cv2
from yarl import URL

from lipdrift_app.live.options import LiveOptions
from lipdrift_app.live.pairing import paired_access
from lipdrift_app.live.shared import SharedState
from lipdrift_app.live.web import serve_page
from lipdrift_app.options.listening import ActionFlags
from tests.app.live.speaker import AFTER_A_WORD, BEFORE_A_WORD, FPS

PATIENCE = 120  # seconds, only so that a failure ends


def threshold_that_asks(confidence):
    """A threshold that needs three times these odds: the middle of the band that asks."""
    return 3 * confidence / (1 + 2 * confidence)


def packet(time, image):
    quality = cv2.IMWRITE_JPEG_QUALITY, 85  # as in the page's `encoder.js`
    return struct.pack("<d", time) + cv2.imencode(".jpg", image, quality)[1].tobytes()


@asynccontextmanager
async def serving(home, *, port=0, access=None, **setup):
    """Serve the page in this process, and give its link. `setup` holds the command's options."""
    access = access or paired_access(None, home.with_name(f"{home.name}-pairing"))
    acting = {name: setup.pop(name) for name in vars(ActionFlags()) if name in setup}
    options = LiveOptions(home, acting=ActionFlags(**acting), **setup)
    async with SharedState(options, access) as shared, serve_page(shared, port) as port:
        yield access.link(port)


@asynccontextmanager
async def paired(link):
    """A session that has opened the link, and shows its secret as the page does."""

    async def show_secret(request, send):
        request.url = request.url.update_query(secret=URL(link).query["pair"])
        return await send(request)

    origin = URL(link).origin()
    jar = aiohttp.CookieJar(unsafe=True)  # the default one keeps no cookie of an IP address
    async with aiohttp.ClientSession(origin, cookie_jar=jar, middlewares=[show_secret]) as http:
        await (await http.get(URL(link).relative())).read()
        yield http


@asynccontextmanager
async def visiting(link, speaker=None, browser="bedside"):
    async with paired(link) as http, http.ws_connect(f"/socket?browser={browser}") as socket:
        visitor = Visitor(http, socket, speaker)
        await visitor.expect("state")
        yield visitor


class Visitor:
    def __init__(self, http, socket, speaker):
        self.http, self.socket, self.speaker = http, socket, speaker
        self.now = 0.0
        self.state = None
        self.unread = []

    async def send(self, kind, **fields):
        await self.socket.send_json({"type": kind, **fields})

    async def ask(self, kind, **fields):
        """Send a request, and return its answer."""
        await self.send(kind, request=kind, **fields)
        return await self.expect("done", request=kind)

    async def listen(self, threshold=0, hands_free=True):
        await self.send("listen", threshold=threshold, handsFree=hands_free, connected=False)

    async def expect(self, kind, /, **fields):
        """Take the first message of this kind that has these fields."""
        while not (found := self._find(kind, fields)):
            await self._receive(errors_expected=kind == "error")
        self.unread.remove(found[0])
        return found[0]

    async def until(self, holds):
        while not holds(self.state):
            await self._receive()

    async def retrain(self, kind, **fields):
        """Send a request that trains, and return the store's contents once it has."""
        await self.send(kind, **fields)
        await self.until(lambda state: state["teaching"]["training"])
        await self.until(lambda state: not state["teaching"]["training"])
        return self.state["contents"]

    async def wait(self, seconds):
        """Send that many seconds of frames, and return the last one's answer."""
        for _ in range(round(seconds * FPS)):
            self.now += 1 / FPS
            await self.socket.send_bytes(packet(self.now, self.speaker.picture(self.now)))
            tracked = await self.expect("tracked")
        return tracked

    async def mouth(self, word, take):
        await self.wait(self.speaker.mouth(word, take, self.now))

    async def record(self, word, take, new_sitting=False):
        await self.send("lesson", underWay=True)
        await self.send("record", word=word, newSitting=new_sitting)
        await self.wait(0.6)
        await self.mouth(word, take)
        await self.wait(AFTER_A_WORD)
        return await self.expect("take")

    async def say(self, word, take):
        """Mouth a word amid rest, and return the final result."""
        await self.wait(BEFORE_A_WORD)
        await self.mouth(word, take)
        await self.wait(AFTER_A_WORD)
        return await self.expect("result", final=True)

    def _find(self, kind, fields):
        wanted = {"type": kind, **fields}.items()
        return [message for message in self.unread if wanted <= message.items()]

    async def _receive(self, errors_expected=False):
        message = await asyncio.wait_for(self.socket.receive_json(), PATIENCE)
        assert errors_expected or message["type"] != "error", message
        self.unread.append(message)
        if message["type"] == "state":
            self.state = message
