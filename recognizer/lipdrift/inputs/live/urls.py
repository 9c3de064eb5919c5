"""Escapes and hides the password in a camera's URL, which may hold a raw `/`, `?`, `#` or `@`."""

import re
from urllib.parse import quote

_LOGIN = re.compile(r"([a-z][a-z0-9+.-]+:/+)([^:/?#\[]*):(.*@.*)", re.IGNORECASE | re.DOTALL)
_PORT = re.compile(r"\d*[/?]")
_FIELD = re.compile(r"[/?&;][\w.-]+=")
_DOTTED = r"(localhost|\[[0-9a-f:.]+\]|[\w-]+(\.[\w-]+)+)"
_HOST = re.compile(rf"({_DOTTED}(:\d+)?|[\w-]+:\d+)(?=[/?]|$)", re.IGNORECASE)
_VALUE = re.compile(r"(?<==)[^&]+|(?<=[?&])[^&=]+(?=&|$)")


def escaped(url: str) -> str:
    """The URL in the form that FFmpeg reads. Escapes such as `%40` stay as they are."""
    start, password, rest = _split(url)
    path, mark, query = rest.partition("?")
    # A fragment is never sent, so a # in a camera's query is part of a password.
    return start + quote(password, safe="%") + path + mark + query.replace("#", "%23")


def without_secrets(url: str) -> str:
    """The URL with its password hidden, and all query values, since any may be a password."""
    start, password, rest = _split(url)
    shown = start + ("***" if password else "") + _VALUE.sub("***", rest)
    # Any @ that is left might end the password too.
    if login := _LOGIN.fullmatch(shown):
        return f"{login[1]}{login[2]}:***@{login[3].rpartition('@')[2]}"
    return shown


def _split(url: str) -> tuple[str, str, str]:
    """What comes before the password, the password, and all from the @ that ends it."""
    if not (login := _LOGIN.fullmatch(url)):
        return "", "", url
    scheme, name, rest = login.groups()
    ends = [at.start() for at in re.finditer("@", rest)]
    if field := _FIELD.search(rest, ends[0]):
        ends = [end for end in ends if end < field.start()]
    hosted = [end for end in ends if _HOST.match(rest, end + 1)]
    # In host:554/a@b, the name and password are really a host, a port and a path.
    if _PORT.match(rest) and (_HOST.match(name) or _FIELD.search(rest, 0, ends[0]) or not hosted):
        return "", "", url
    end = hosted[0] if hosted else ends[-1]
    return f"{scheme}{name}:", rest[:end], rest[end:]
