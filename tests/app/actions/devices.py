"""Real things for actions to reach on this machine: an HTTP endpoint and an MQTT broker."""

import contextlib
import queue
import socket
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from paho.mqtt.client import CallbackAPIVersion, Client

from tests.deploy.programs import daemon

PATIENCE = 120
USER, PASSWORD = "kitchen", "pass word"


class Received(NamedTuple):
    method: str
    path: str
    headers: dict
    body: str


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.server.requests.append(Received(self.command, self.path, self.headers, body))
        if self.path == "/slow":
            self.server.release.wait(PATIENCE)
        status = int(self.path[1:]) if self.path[1:].isdigit() else 200
        with contextlib.suppress(ConnectionError):
            self.send_response(self.server.statuses.pop(0) if self.server.statuses else status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    do_GET = do_POST

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def endpoint():
    """Keeps its `requests`. `/404` answers so, and `/slow` waits until `release` is set.

    Any `statuses` are given first.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.requests, server.statuses, server.release = [], [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.release.set()
            server.shutdown()


@contextlib.contextmanager
def broker(program, folder):
    """Mosquitto, which denies `denied/#`. Gives its port, and a function for the next message."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    accounts, settings = folder / "accounts", folder / "mosquitto.conf"
    subprocess.run([program("mosquitto_passwd"), "-c", "-b", accounts, USER, PASSWORD], check=True)
    (folder / "rights").write_text(f"user {USER}\ntopic deny denied/#\ntopic readwrite #\n")
    # Started by root, it would change to an account that cannot read the folder.
    settings.write_text(
        f"user root\nlistener {port} 127.0.0.1\n"
        f"password_file {accounts}\nacl_file {folder / 'rights'}\n"
    )
    messages, subscribed = queue.Queue(), threading.Event()
    client = Client(CallbackAPIVersion.VERSION2)
    client.username_pw_set(USER, PASSWORD)
    client.on_connect = lambda *_: client.subscribe("#", 1)
    client.on_subscribe = lambda *_: subscribed.set()
    client.on_message = lambda _, __, got: messages.put((got.topic, got.payload.decode()))
    with daemon(program("mosquitto"), "-c", settings) as process:
        while process.poll() is None:
            with contextlib.suppress(ConnectionRefusedError):
                client.connect("127.0.0.1", port)
                break
            time.sleep(0.05)
        client.loop_start()
        try:
            assert subscribed.wait(PATIENCE)
            yield port, lambda: messages.get(timeout=PATIENCE)
        finally:
            client.disconnect()
            client.loop_stop()
