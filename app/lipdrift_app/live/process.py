"""The life of `lipdrift live`: get ready, open the port, and serve until interrupted."""

import asyncio
import sys
import threading
import webbrowser

from threadpoolctl import threadpool_limits

from lipdrift.vision.models import ensure_models
from lipdrift_app.live.folder import TakeFolder
from lipdrift_app.live.service import Source
from lipdrift_app.live.studio import Studio
from lipdrift_app.live.web import serve_page


async def run(folder: TakeFolder, named: Source | None, port: int, *, open_browser: bool) -> None:
    """Serve the page, and print its address on standard output once it is ready."""
    print("Getting ready. The first start takes a little longer.", file=sys.stderr)
    ensure_models()
    # The matrices are small, and idle BLAS threads spin on cores that the browser needs.
    threadpool_limits(1)
    async with Studio(folder, named) as studio, serve_page(studio, port) as address:
        print(address, flush=True)
        print("The page is at that address. Press Ctrl-C to stop.", file=sys.stderr)
        if open_browser:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        await asyncio.Event().wait()
