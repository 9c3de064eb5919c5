"""Serves the example page, and gives it short-lived tokens as your own backend would.

    npm install
    lipdrift serve --teach people --web-port 8443 --web-origins http://127.0.0.1:8000
    python backend.py

Open the link that it prints. A real backend would know the person from its own login.
"""

import argparse
import secrets
from pathlib import Path

from aiohttp import web

from lipdrift.client import AsyncClient, Security
from lipdrift.errors import LipdriftError

FOLDER = Path(__file__).resolve().parent

parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("--port", type=int, default=8000)
parser.add_argument("--person", default="ana")
parser.add_argument("--server", default="127.0.0.1:50051", help="the gRPC address")
parser.add_argument("--web", nargs="+", default=["ws://127.0.0.1:8443"], help="the web addresses")
parser.add_argument("--token-file", type=Path, help="needed if the server has a token file")
given = parser.parse_args()
login = secrets.token_urlsafe()


async def page(_: web.Request) -> web.FileResponse:
    return web.FileResponse(FOLDER / "index.html")


async def session(request: web.Request) -> web.Response:
    if not secrets.compare_digest(request.headers.get("Login", "").encode(), login.encode()):
        raise web.HTTPForbidden(text="open the link that backend.py printed")
    security = Security(token_file=given.token_file)
    try:
        async with AsyncClient(given.server, bank=given.person, security=security) as client:
            token = await client.create_token(teach=True, seconds=900)
    except LipdriftError as error:
        raise web.HTTPBadGateway(text=str(error)) from None
    return web.json_response({"url": given.web, "person": given.person, "token": token})


app = web.Application()
app.add_routes(
    [
        web.get("/", page),
        web.post("/session", session),
        web.static("/client", FOLDER / "node_modules/lipdrift-client"),
        web.static("/face_mesh", FOLDER / "node_modules/@mediapipe/face_mesh"),
    ]
)
link = f"http://127.0.0.1:{given.port}/#{login}"
web.run_app(app, host="127.0.0.1", port=given.port, print=lambda _: print(link, flush=True))
