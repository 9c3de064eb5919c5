"""The page's side of the WebSocket, without a browser, and on a clock of its own."""

import asyncio
import struct
from contextlib import asynccontextmanager

import aiohttp
import cv2

from lipdrift_app.live.access import Access
from lipdrift_app.live.studio import Setup, Studio
from lipdrift_app.live.web import serve_page
from tests.app.live.speaker import FPS

PATIENCE = 90  # seconds, only so that a failure ends


def packet(time, image):
    return struct.pack("<d", time) + cv2.imencode(".jpg", image)[1].tobytes()


@asynccontextmanager
async def serving(home, named=None, *, port=0, access=None, **setup):
    access, studio = access or Access(), Studio(Setup(home, named, **setup))
    async with studio, serve_page(studio, access, port) as port:
        yield access.link(port)


@asynccontextmanager
async def visiting(address, speaker=None):
    async with aiohttp.ClientSession(address) as http, http.ws_connect("/socket") as socket:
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
        """Send a request that trains, and return the folder's state once it has."""
        await self.send(kind, **fields)
        await self.until(lambda state: state["teaching"]["training"])
        await self.until(lambda state: not state["teaching"]["training"])
        return self.state["teaching"]

    async def wait(self, seconds):
        """Send that many seconds of frames, and return the last one's answer."""
        for _ in range(round(seconds * FPS)):
            self.now += 1 / FPS
            await self.socket.send_bytes(packet(self.now, self.speaker.picture(self.now)))
            sight = await self.expect("sight")
        return sight

    async def mouth(self, word, take):
        await self.wait(self.speaker.mouth(word, take, self.now))

    async def record(self, word, take, label=None):
        await self.send("record", word=label or word)
        await self.wait(0.6)
        await self.mouth(word, take)
        return await self.rest_until("take")

    async def rest_until(self, kind, /, **fields):
        """Send frames of rest until such a message comes."""
        for _ in range(50):
            if self._find(kind, fields):
                return await self.expect(kind, **fields)
            await self.wait(0.2)
        raise AssertionError(f"no {kind} came")

    def _find(self, kind, fields):
        wanted = {"type": kind, **fields}.items()
        return [message for message in self.unread if wanted <= message.items()]

    async def _receive(self, errors_expected=False):
        message = await asyncio.wait_for(self.socket.receive_json(), PATIENCE)
        assert errors_expected or message["type"] != "error", message
        self.unread.append(message)
        if message["type"] == "state":
            self.state = message
