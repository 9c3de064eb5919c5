"""The life of `lipdrift live`: get ready, open the port, and serve until interrupted."""

import asyncio
import html
import io
import tempfile
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import segno
import typer
from threadpoolctl import threadpool_limits

from lipdrift.numeric.arrays import Seconds
from lipdrift.vision.models import ensure_models
from lipdrift_app.live.access import Access
from lipdrift_app.live.options import LiveOptions
from lipdrift_app.live.shared import SharedState
from lipdrift_app.live.web import serve_page
from lipdrift_app.output.terminal import notify, show, warn

_BROWSER_START: Seconds = 60.0  # far longer than a browser takes to start on a slow machine


async def run(options: LiveOptions, access: Access, port: int, *, open_browser: bool) -> None:
    """Serve the page, and print its link on standard output once it is ready."""
    shared = SharedState(options, access)
    notify("Getting ready. The first start takes a little longer.")
    ensure_models()
    # The matrices are small, and idle BLAS threads spin on cores that the browser needs.
    threadpool_limits(1)
    async with shared, serve_page(shared, port) as port:
        if shared.bank.words:
            for word in filter(None, [shared.listening.wake, *(options.acting.always_on or ())]):
                if not shared.bank.find(word):
                    warn(f"the bank has no word {word!r}, so it cannot be heard until you teach it")
        show(access.link(port))
        if access.tls:
            _show_pairing(access, port)
        else:
            notify("The page is at that link, which holds its secret. Press Ctrl-C to stop.")
            if open_browser:
                await _open_privately(access.link(port))
        await asyncio.Event().wait()


async def _open_privately(link: str) -> None:
    """Open the link through a private file, since every account can read a browser's arguments.

    The file is in the home folder and is not hidden, so that a sandboxed browser can read it too.
    """
    with (
        suppress(OSError),  # the link has been printed
        tempfile.TemporaryDirectory(prefix="lipdrift-opening-", dir=Path.home()) as folder,
    ):
        page = Path(folder, "lipdrift.html")
        page.write_text(f'<meta http-equiv="refresh" content="0; url={html.escape(link)}">')
        # Some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()
        await asyncio.sleep(_BROWSER_START)


def _show_pairing(access: Access, port: int) -> None:
    drawing = io.StringIO()
    segno.make_qr(access.link(port)).terminal(drawing, compact=True)
    for line in drawing.getvalue().splitlines():
        # The blocks are the code's light squares, whatever the terminal's own colours are.
        typer.secho(line, fg="bright_white", bg="black", err=True)
    notify("Scan the code with the other device, or open that link on it. Whoever has it gets in.")
    if len(access.names) > 1:
        notify(f"In the link, {access.names[0]} may be replaced by: {', '.join(access.names[1:])}")
    if access.fingerprint:
        notify("The browser will warn of the certificate, which was made here. Its SHA-256 is")
        notify(access.fingerprint)
        notify("Browsers forget that you accepted it, so install it from the page's Teach view.")
    notify("Press Ctrl-C to stop.")
