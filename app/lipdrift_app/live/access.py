"""Who may use the page: a browser that holds the secret, on this machine or on another device."""

import hashlib
import hmac
import ssl
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web
from yarl import URL

LOOPBACK = "127.0.0.1"
_COOKIE_SECONDS = 400 * 86_400  # the longest that browsers keep one
_UNPAIRED_PAGE = Path(__file__).with_name("static") / "unpaired.html"
# That page may fetch nothing, so its style is inside it.
_UNPAIRED_HEADERS = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'"}


@dataclass(frozen=True)
class Access:
    """Where the page is served, and to whom.

    Attributes:
        secret: What a browser must show, once in the link and from then on in a cookie. Loopback
            needs it too, since every account on the machine can reach loopback.
        host: The address to listen on.
        names: What a browser may call this machine. The first goes into the link.
        fingerprint: The SHA-256 of a generated certificate, by which a user can recognise it.
        authority: The certificate that signed a generated one, in DER, for a device to install.
    """

    secret: str
    host: str = LOOPBACK
    names: tuple[str, ...] = (LOOPBACK, "localhost")
    tls: ssl.SSLContext | None = None
    fingerprint: str = ""
    authority: bytes = b""

    def link(self, port: int) -> str:
        """The address that opens the page, and pairs the browser."""
        host, query = self.names[0], {"pair": self.secret}
        return str(URL.build(scheme=self._scheme, host=host, port=port, path="/", query=query))

    def check(self, request: web.Request) -> None:
        """Raise the response to a request that is refused, or that pairs a browser."""
        # Any site can send a browser here, under its own name if it controls a DNS record.
        origin = f"{self._scheme}://{request.headers.get('Host', '')}"
        try:
            address = URL(origin)
        except ValueError:
            address = URL()
        if address.raw_host not in self.names:
            raise web.HTTPForbidden(text="this page does not answer to that name")
        if request.headers.get("Origin", origin) != origin:
            raise web.HTTPForbidden(text="requests from other sites are refused")
        shown = [request.query.get("pair", ""), *request.cookies.values()]
        if not any(each.isascii() and hmac.compare_digest(each, self.secret) for each in shown):
            text = _UNPAIRED_PAGE.read_text("utf-8")
            raise web.HTTPForbidden(text=text, content_type="text/html", headers=_UNPAIRED_HEADERS)
        if "pair" in request.query:
            paired = web.HTTPSeeOther("/")  # takes the secret out of the address bar
            self.set_cookie(paired)
            raise paired

    def set_cookie(self, response: web.StreamResponse) -> None:
        """Have the browser keep the secret, from now on for as long as it will."""
        # A host's ports share their cookies, so each person's page names its own by its secret.
        name = f"lipdrift-{hashlib.sha256(self.secret.encode()).hexdigest()[:8]}"
        response.set_cookie(
            f"__Host-{name}" if self.tls else name,
            self.secret,
            max_age=_COOKIE_SECONDS,
            secure=bool(self.tls),
            httponly=True,
            samesite="Lax",
        )

    @property
    def _scheme(self) -> str:
        return "https" if self.tls else "http"
