"""What an action can do: an HTTP request, an MQTT message or a program.

Each has the same three methods:

- `describe` gives a line without secrets.
- `destination` names the device that it reaches. Commands to one device must keep their order.
- `perform` blocks for about `timeout` at most, and returns the answer. It raises `LipdriftError`
  or `OSError`. It calls `sending` at the last moment, once connected, which may raise to stop it.
"""

import asyncio
import json
import os
import re
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, Self, TypeAlias
from urllib.parse import quote, urlsplit

import aiohttp
import psutil
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode
from pydantic import BaseModel, ConfigDict, Field, RootModel, field_validator, model_validator

from lipdrift.errors import LipdriftError
from lipdrift.numeric.arrays import Seconds
from lipdrift_app.actions.placeholders import (
    JsonTemplate,
    Substitution,
    Template,
    holds_words,
    without_secrets,
)

_percent_encode = partial(quote, safe="")
_SHELLS = {"sh", "ash", "bash", "dash", "fish", "ksh", "zsh"}
_WINDOWS_SHELLS = re.compile(r"(cmd|powershell|pwsh)(\.exe)?|.*\.(bat|cmd)", re.IGNORECASE)
_OUTPUT_READ = 4096  # bytes from the end of a program's output
_OUTPUT_SHOWN = 200  # characters: about a line

Sending: TypeAlias = Callable[[], None]


class FileSection(BaseModel):
    """A table of the actions file. An unknown key or a value of another type is a mistake."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)


class _WithBody(FileSection):
    """What a request and an MQTT message share: a body of text or of JSON."""

    body: Template | None = None
    as_json: JsonTemplate = Field(None, alias="json")

    @model_validator(mode="after")
    def _one_body(self) -> Self:
        if self.body is not None and self.as_json is not None:
            raise LipdriftError("give body or json, not both")
        return self

    def _content(self, fill: Substitution) -> str:
        if self.as_json is None:
            return fill.text(self.body or "")
        return json.dumps(fill.json(self.as_json), ensure_ascii=False)


class HttpRequest(_WithBody):
    """An HTTP request. It goes through no proxy and follows no redirect."""

    url: Template
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"] = "POST"
    headers: dict[str, Template] = {}

    @field_validator("url")
    @classmethod
    def _fixed_host(cls, url: str) -> str:
        address = urlsplit(Substitution(secrets=True).text(url))
        if holds_words(address.netloc):
            raise LipdriftError("a word may not choose the host")
        if address.scheme not in ("http", "https") or not address.hostname or address.port == 0:
            raise LipdriftError("it must begin with http:// or https:// and a host")
        return url

    def describe(self, fill: Substitution) -> str:
        url = re.sub("//[^/]*@", "//", fill.text(self.url, _percent_encode), count=1)
        return f"{self.method} {url} {self._content(fill)}".rstrip()

    def destination(self, fill: Substitution) -> str:
        return urlsplit(fill.text(self.url, _percent_encode)).netloc

    def perform(self, fill: Substitution, timeout: Seconds, sending: Sending) -> str:
        try:
            status, reason = asyncio.run(self._send(fill, timeout, sending))
        except aiohttp.ClientConnectorError as error:
            if type(error) is aiohttp.ClientConnectorError and error.errno:
                raise OSError(os.strerror(error.errno)) from None  # asyncio rewords it
            raise error.os_error from None
        except (aiohttp.ClientError, ValueError) as error:  # their messages quote the URL
            raise LipdriftError(f"the request broke down ({type(error).__name__})") from None
        answer = f"{status} {hide_secrets(reason or '', self)}"
        if status >= 300:
            raise LipdriftError(f"the answer was {answer}")
        return answer

    async def _send(
        self, fill: Substitution, timeout: Seconds, sending: Sending
    ) -> tuple[int, str | None]:
        async def before_headers(*_: object) -> None:
            sending()

        trace = aiohttp.TraceConfig()
        trace.on_request_headers_sent.append(before_headers)  # despite its name, it comes first
        kind = "text/plain; charset=utf-8" if self.as_json is None else "application/json"
        async with (
            asyncio.timeout(timeout),
            aiohttp.ClientSession(headers={"Content-Type": kind}, trace_configs=[trace]) as session,
            session.request(
                self.method,
                fill.text(self.url, _percent_encode),
                data=self._content(fill).encode() or None,
                headers={key: fill.text(v, _percent_encode) for key, v in self.headers.items()},
                allow_redirects=False,
            ) as response,
        ):
            return response.status, response.reason


class MqttMessage(_WithBody):
    """An MQTT message. Each has its own connection, so a broker may restart between commands."""

    topic: Annotated[Template, Field(min_length=1)]
    host: Annotated[Template, Field(min_length=1)] = "localhost"
    port: Annotated[int, Field(ge=1, le=65535)] | None = None
    username: Template | None = None
    password: Template = ""
    tls: bool = False
    ca: str | None = None
    qos: Literal[0, 1, 2] = 1
    retain: bool = False

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if holds_words(self.host):
            raise LipdriftError("a word may not choose the host")
        if {"+", "#"} & set(self.topic):
            raise LipdriftError("the topic of a message may hold neither + nor #")
        if self.ca and not Path(self.ca).is_file():
            raise LipdriftError(f"ca: there is no file {self.ca}")
        return self

    def describe(self, fill: Substitution) -> str:
        return f"publish {self._content(fill)} to {self._topic(fill)} on {self.host}"

    def destination(self, fill: Substitution) -> str:
        return f"{fill.text(self.host)}:{self.port}"

    def perform(self, fill: Substitution, timeout: Seconds, sending: Sending) -> str:
        deadline = time.monotonic() + timeout
        try:  # only MQTT 5 says that a message was denied
            client = self._connect(fill, MQTTProtocolVersion.MQTTv5, deadline)
        except LipdriftError:
            client = self._connect(fill, MQTTProtocolVersion.MQTTv311, deadline)
        codes: list[ReasonCode] = []
        client.on_publish = lambda _, __, ___, code, ____: codes.append(code)
        try:
            sending()
            client.publish(self._topic(fill), self._content(fill), self.qos, self.retain)
            _await_code(client, codes, deadline, "message")
        finally:
            client.disconnect()
        # At QoS 0 a broker does not answer, and at QoS 2 paho discards the answer's reason.
        acknowledged = self.qos == 1 and client.protocol == MQTTProtocolVersion.MQTTv5
        return "" if acknowledged else "sent; only qos 1 over MQTT 5 shows that it was allowed"

    def _connect(
        self, fill: Substitution, protocol: MQTTProtocolVersion, deadline: Seconds
    ) -> Client:
        client = Client(CallbackAPIVersion.VERSION2, protocol=protocol)
        if (timeout := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        client.connect_timeout = timeout
        if self.username is not None:
            client.username_pw_set(fill.text(self.username), fill.text(self.password))
        if secure := bool(self.tls or self.ca):
            client.tls_set(self.ca)
        codes: list[ReasonCode] = []
        client.on_connect = lambda _, __, ___, code, ____: codes.append(code)
        # The keep-alive also bounds the TLS handshake.
        port, keepalive = self.port or (8883 if secure else 1883), int(timeout) + 1
        client.connect(fill.text(self.host), port, keepalive)
        try:
            _await_code(client, codes, deadline, "connection")
        except BaseException:
            client.disconnect()
            raise
        return client

    def _content(self, fill: Substitution) -> str:
        unset = self.body is None and self.as_json is None
        return fill.text("{sentence}") if unset else super()._content(fill)

    def _topic(self, fill: Substitution) -> str:
        level = partial(re.sub, "[/+#%$]", lambda mark: _percent_encode(mark[0]))
        return fill.text(self.topic, level)


def _await_code(client: Client, codes: list[ReasonCode], deadline: Seconds, what: str) -> None:
    """Run the client until a callback has put the broker's answer in `codes`."""
    while not codes:
        if time.monotonic() > deadline:
            raise TimeoutError
        if client.loop(0.1) and not codes:
            raise LipdriftError("the broker closed the connection")
    if codes[0].is_failure:
        raise LipdriftError(f"the broker refused the {what}: {codes[0]}")


class Program(RootModel[Annotated[list[Template], Field(min_length=1, strict=True)]]):
    """A program and its arguments. No shell reads them."""

    @model_validator(mode="after")
    def _words_are_data(self) -> Self:
        if holds_words(self.root[0]):
            raise LipdriftError("a word may not choose the program")
        names = [Path(part).name for part in self.root]
        scripts = self.root if _WINDOWS_SHELLS.fullmatch(names[0]) else []
        for place, flag in enumerate(self.root):
            if re.fullmatch("-[a-z]*c[a-z]*", flag) and _SHELLS.intersection(names[:place]):
                scripts = [part for part in self.root[place:] if not part.startswith("-")][:1]
                break
        if any(map(holds_words, scripts)):
            raise LipdriftError(
                "a shell would run the words as code; pass them after the script, as in "
                """["sh", "-c", 'echo "$1"', "sh", "{sentence}"]"""
            )
        return self

    def describe(self, fill: Substitution) -> str:
        return f"run {shlex.join(map(fill.text, self.root))}"

    def destination(self, fill: Substitution) -> str:
        return ""  # any two programs may work the same device

    def perform(self, fill: Substitution, timeout: Seconds, sending: Sending) -> str:
        command = [fill.text(part) for part in self.root]
        sending()
        # A pipe would make this wait for whatever the program leaves running.
        with tempfile.TemporaryFile() as output:
            with subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            ) as process:
                try:
                    status = process.wait(timeout)
                except subprocess.TimeoutExpired:
                    _kill_with_descendants(process.pid)
                    raise TimeoutError from None
            output.seek(max(output.seek(0, os.SEEK_END) - _OUTPUT_READ, 0))
            last = output.read().decode(errors="replace").strip().rpartition("\n")[2]
        last = hide_secrets(last, self)[-_OUTPUT_SHOWN:]
        if status:
            raise LipdriftError(f"it exited with status {status}{last and ': '}{last}")
        return last


Effect: TypeAlias = HttpRequest | MqttMessage | Program


def hide_secrets(text: str, effect: BaseModel) -> str:
    """What a program, a server or the system said of an effect, without the effect's secrets."""
    return without_secrets(text, repr(effect))


def _kill_with_descendants(pid: int) -> None:
    """A script's commands would otherwise go on, and act after it was reported as stopped."""
    program = psutil.Process(pid)
    for process in (program, *program.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            process.kill()
