"""Replicas that share banks, tokens and people, and can be killed, frozen and drained."""

import asyncio
import json
import signal
import sys
from pathlib import Path

import psutil

from benchmarks.serving.servers import Running, free_port
from lipdrift.bank.file import load_bank, save_bank
from lipdrift.client import Security

TOKEN = "for-the-soak"
FREEZE = 25.0  # seconds: longer than a client's ping and its timeout


class Replica:
    """`lipdrift serve` on a port that it keeps through its restarts.

    Attributes:
        peak_memory: The most resident bytes of any of its runs.
        faults: What it has logged or done that nothing asked for.
    """

    def __init__(self, flags: list[str]) -> None:
        self.port, self.peak_memory = free_port(), 0
        self.faults: list[str] = []
        self._flags = [*flags, "--port", str(self.port), "--metrics-port", "0"]
        self._serving = asyncio.Event()

    async def start(self) -> None:
        """Start it, and wait until it serves."""
        command = sys.executable, "-m", "lipdrift_app", "serve", *self._flags
        self._process = await asyncio.create_subprocess_exec(
            *command, stderr=asyncio.subprocess.PIPE
        )
        self._reader = asyncio.create_task(self._read_log())
        serving = asyncio.create_task(self._serving.wait())
        await asyncio.wait([serving, self._reader], return_when=asyncio.FIRST_COMPLETED)
        if serving.cancel():
            raise RuntimeError(f"a replica did not start: {self.faults}")

    async def stop(self, number: signal.Signals) -> None:
        """End it with a signal, if it runs."""
        if self._process.returncode is None:
            if self._serving.is_set():
                running = Running(self.port, psutil.Process(self._process.pid))
                self.peak_memory = max(self.peak_memory, running.peak_memory())
            self._serving.clear()
            self._process.send_signal(number)
        code = await self._process.wait()
        if code != (-number if number == signal.SIGKILL else 0):
            self.faults.append(f"a replica ended with {code} after {number.name}")

    async def freeze(self) -> None:
        """Let it answer nothing for a while, with its connections open."""
        self._process.send_signal(signal.SIGSTOP)
        try:
            await asyncio.sleep(FREEZE)
        finally:
            self._process.send_signal(signal.SIGCONT)

    def reload(self) -> None:
        """Send SIGHUP, if it serves."""
        if self._serving.is_set():
            self._process.send_signal(signal.SIGHUP)

    async def _read_log(self) -> None:
        async for line in self._process.stderr:
            event = json.loads(line)["event"] if line.startswith(b"{") else ""
            if event == "serving":
                self._serving.set()
            elif not event or b'"exception"' in line:
                self.faults.append(line.decode().strip())


class Fleet:
    """Three replicas and their files.

    Attributes:
        address: Reaches all of them in turn.
    """

    def __init__(self, folder: Path) -> None:
        self.banks, self.tokens = folder / "banks", folder / "tokens"
        self.banks.mkdir()
        for name in ("default", "spare"):
            save_bank(load_bank(None), self.banks / f"{name}.bank")
        self.tokens.write_text(f"{TOKEN} write: *\n")
        (folder / "token").write_text(TOKEN)
        self.security = Security(token_file=folder / "token")
        flags = ["--bank", self.banks, "--token-file", self.tokens, "--teach", folder / "people"]
        self.replicas = [Replica(list(map(str, flags))) for _ in range(3)]
        self.address = "ipv4:" + ",".join(f"127.0.0.1:{each.port}" for each in self.replicas)
