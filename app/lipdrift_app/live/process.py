"""The life of `lipdrift live`: get ready, open the port, and serve until interrupted."""

import asyncio
import io
import logging
import threading
import webbrowser

import segno
import typer
from threadpoolctl import threadpool_limits

from lipdrift.vision.models import ensure_models
from lipdrift.words import spell
from lipdrift_app.live.access import Access
from lipdrift_app.live.studio import Setup, Studio
from lipdrift_app.live.web import serve_page
from lipdrift_app.terminal import notify, show, warn


async def run(setup: Setup, access: Access, port: int, *, open_browser: bool) -> None:
    """Serve the page, and print its address on standard output once it is ready."""
    studio = Studio(setup)
    notify("Getting ready. The first start takes a little longer.")
    ensure_models()
    logging.getLogger("lipdrift_server.banks").addFilter(_with_cause)
    # The matrices are small, and idle BLAS threads spin on cores that the browser needs.
    threadpool_limits(1)
    async with studio, serve_page(studio, access, port) as port:
        bank, link = studio.service.bank, access.link(port)
        if setup.wake and bank and spell(setup.wake) not in bank.words:
            warn(f"the bank has no word {setup.wake!r}, so nothing wakes it until you teach that")
        show(link)
        if access.secret:
            _show_pairing(access, port)
        else:
            notify("The page is at that address. Press Ctrl-C to stop.")
            if open_browser:
                # Some browsers do not return until they are closed.
                threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        await asyncio.Event().wait()


def _with_cause(record: logging.LogRecord) -> bool:
    """The server in this process logs a cause as a field, which only its JSON log would show."""
    if cause := getattr(record, "cause", None):
        record.msg, record.args = "%s: %s", (record.getMessage(), cause)
    return True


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
    notify("Press Ctrl-C to stop.")
