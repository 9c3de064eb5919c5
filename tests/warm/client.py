"""Stands in for one command: has the server fork it, passes signals on, and ends as it ends."""

import json
import os
import signal
import socket
import sys

address, *arguments = sys.argv[1:]
umask = os.umask(0)
request = json.dumps([arguments, dict(os.environ), os.path.realpath("."), umask]).encode()

server = socket.socket(socket.AF_UNIX)
server.connect(address)
socket.send_fds(server, [len(request).to_bytes(4)], [0, 1, 2])
server.sendall(request)
for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
    signal.signal(number, lambda number, _: server.send(bytes([number])))
os.closerange(0, 2)  # a pipe must close when the command closes it

status = int(server.recv(8))
if status < 0:
    if -status != signal.SIGKILL:
        signal.signal(-status, signal.SIG_DFL)
    signal.raise_signal(-status)
sys.exit(status)
