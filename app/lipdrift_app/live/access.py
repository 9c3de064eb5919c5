"""Who may use the page: a browser that holds the secret, on this machine or on another device.

Over HTTPS a cookie holds the secret. On loopback it must not, because a browser sends its cookies
to every port of a host, and so to other accounts' servers. There the cookie opens only the page's
own files. The page keeps the secret in `localStorage`, which no other port can read, and puts it
in each request for anything else.
"""

import hashlib
import hmac
import ssl
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web
from yarl import URL

LOOPBACK = "127.0.0.1"
_COOKIE_SECONDS = 400 * 86_400  # the longest that browsers keep one
_PAGE_FILES = ("", "static", "client")  # the first parts of the paths that hold nothing personal
_UNPAIRED_PAGE = Path(__file__).with_name("static") / "unpaired.html"
# That page may fetch nothing, so its style is inside it.
_UNPAIRED_HEADERS = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'"}


@dataclass(frozen=True)
class Access:
    """Where the page is served, and to whom.

    Attributes:
        secret: What a browser must show, and is given in the link. Loopback needs it too, since
            every account on the machine can reach loopback.
        camera_file: Where to note the paired browser whose camera is read.
        host: The address to listen on.
        names: What a browser may call this machine. The first goes into the link.
        fingerprint: The SHA-256 of a generated certificate, by which a user can recognise it.
        authority: The certificate that signed a generated one, in DER, for a device to install.
    """

    secret: str
    camera_file: Path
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
        query, cookies = request.query, request.cookies.values()
        shown = query.get("pair", ""), query.get("secret", ""), *cookies
        has_secret = _is_among(self.secret, shown)
        wants_file = request.method == "GET" and request.path.split("/")[1] in _PAGE_FILES
        if not (has_secret or (wants_file and _is_among(self._cookie, cookies))):
            text = _UNPAIRED_PAGE.read_text("utf-8")
            raise web.HTTPForbidden(text=text, content_type="text/html", headers=_UNPAIRED_HEADERS)
        if "pair" in query:
            # The link may be an old one. So `secret.js` is handed only a secret that was checked.
            handed = {"secret": self.secret} if has_secret and not self.tls else {}
            paired = web.HTTPSeeOther(URL("/").with_query(handed))
            self.set_cookie(paired)
            raise paired

    def set_cookie(self, response: web.StreamResponse) -> None:
        """Have the browser keep its cookie, from now on for as long as it will."""
        # A host's ports share their cookies, so each person's page names its own by its secret.
        name = f"lipdrift-{self._digest[:8]}"
        response.set_cookie(
            f"__Host-{name}" if self.tls else name,
            self._cookie,
            max_age=_COOKIE_SECONDS,
            secure=bool(self.tls),
            httponly=True,
            samesite="Lax",
        )

    @property
    def _scheme(self) -> str:
        return "https" if self.tls else "http"

    @property
    def _digest(self) -> str:
        return hashlib.sha256(self.secret.encode()).hexdigest()

    @property
    def _cookie(self) -> str:
        return self.secret if self.tls else self._digest


def _is_among(wanted: str, shown: Iterable[str]) -> bool:
    return any(each.isascii() and hmac.compare_digest(each, wanted) for each in shown)
