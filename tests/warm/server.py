"""Loads lipdrift once, and forks a command for each client."""

import atexit
import gc
import importlib
import json
import os
import select
import signal
import socket
import sys
import tempfile
import threading
from contextlib import suppress

# gRPC is left out, because it reads its settings from the environment as it is imported.
LIBRARIES = "aiohttp", "av", "cv2", "matplotlib.figure", "rich.progress", "rich.table"


def load():
    """Import the slow libraries, and load the kernels of training and recognition."""
    from tests import speech

    for name in (*LIBRARIES, "lipdrift_app.cli", "lipdrift_app.actions", "lipdrift_training.store"):
        importlib.import_module(name)
    speech.hear(speech.taught("lips"), speech.speak(0.6, speech.WORDS[0], 0.6, kind="lips")[0])
    gc.freeze()


def accept_and_fork(listener):
    """Return only in a child, with its client. Exit when standard input closes."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # children need no waiting for
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        client, _ = listener.accept()
        if not os.fork():
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            listener.close()
            return client
        client.close()
    sys.exit()


def supervise(child, client):
    """Pass the client's signals to the child, and the child's exit status to the client."""
    handle = os.pidfd_open(child)  # unlike a process id, it can never mean another process

    def pass_signals():
        with suppress(OSError):
            while number := client.recv(1):
                signal.pidfd_send_signal(handle, number[0])
            signal.pidfd_send_signal(handle, signal.SIGKILL)  # the client has been killed

    threading.Thread(target=pass_signals, daemon=True).start()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    with suppress(OSError):
        client.sendall(str(status).encode())
    os._exit(0)


def become(streams, arguments, environment, folder, umask):
    """Take on what a fresh process would have inherited from the client."""
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    sys.stdin = os.fdopen(0, closefd=False)
    sys.stdout = os.fdopen(1, "w", closefd=False)
    sys.stderr = os.fdopen(2, "w", buffering=1, errors="backslashreplace", closefd=False)
    sys.argv = ["lipdrift", *arguments]
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    os.umask(umask)
    tempfile.tempdir = None
    signal.signal(signal.SIGINT, signal.default_int_handler)


def main():
    # Freeing every module would copy the parent's pages, and take longer than most commands do. So
    # a command leaves after its threads and its exit handlers, of which this one is the last.
    statuses = []
    atexit.register(lambda: statuses and os._exit(*statuses))
    load()
    client = accept_and_fork(socket.socket(fileno=int(sys.argv[1])))
    size, streams, _, _ = socket.recv_fds(client, 4, 3)
    request = json.loads(client.recv(int.from_bytes(size), socket.MSG_WAITALL))
    if child := os.fork():
        for stream in streams:
            os.close(stream)
        supervise(child, client)
    client.close()
    become(streams, *request)
    try:
        importlib.import_module("lipdrift_app.cli").main()
    except SystemExit as ended:
        statuses.append(1 if isinstance(ended.code, str) else ended.code or 0)
        raise


if __name__ == "__main__":
    main()
