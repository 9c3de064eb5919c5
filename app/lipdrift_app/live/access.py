"""Who may use the page: this machine's own browser, or a device that has been paired."""

import hmac
import ssl
from dataclasses import dataclass

from aiohttp import web
from yarl import URL

LOOPBACK = "127.0.0.1"
_COOKIE_SECONDS = 400 * 86_400  # the longest that browsers keep one


@dataclass(frozen=True)
class Access:
    """Where the page is served, and to whom. The default is loopback, with no secret.

    Attributes:
        host: The address to listen on.
        names: What a browser may call this machine. The first goes into the link.
        secret: What a device must show, once in the link and from then on in a cookie.
        fingerprint: The SHA-256 of a generated certificate, by which a user can recognise it.
    """

    host: str = LOOPBACK
    names: tuple[str, ...] = (LOOPBACK, "localhost")
    tls: ssl.SSLContext | None = None
    secret: str = ""
    fingerprint: str = ""

    def link(self, port: int) -> str:
        """The address that opens the page."""
        query = {"pair": self.secret} if self.secret else {}
        host = self.names[0]
        return str(URL.build(scheme=self._scheme, host=host, port=port, path="/", query=query))

    def check(self, request: web.Request) -> None:
        """Raise the response to a request that is refused, or that pairs a device.

        Any site can send a browser here, under its own name if it controls a DNS record.
        """
        origin = f"{self._scheme}://{request.headers.get('Host', '')}"
        try:
            address = URL(origin)
        except ValueError:
            address = URL()
        if address.raw_host not in self.names:
            raise web.HTTPForbidden(text="this page does not answer to that name")
        if request.headers.get("Origin", origin) != origin:
            raise web.HTTPForbidden(text="requests from other sites are refused")
        if not self.secret:
            return
        # Cookies are shared by a host's ports, on each of which may be another person's page.
        cookie = f"__Host-lipdrift-{address.port}"
        shown = request.query.get("pair", request.cookies.get(cookie, ""))
        if not (shown.isascii() and hmac.compare_digest(shown, self.secret)):
            raise web.HTTPForbidden(
                text="This device is not paired. Open the link that lipdrift live shows."
            )
        if "pair" in request.query:
            paired = web.HTTPSeeOther("/")  # takes the secret out of the address bar
            paired.set_cookie(
                cookie, shown, max_age=_COOKIE_SECONDS, secure=True, httponly=True, samesite="Lax"
            )
            raise paired

    @property
    def _scheme(self) -> str:
        return "https" if self.tls else "http"
