"""Network cameras on loopback, which send given images and then hang up, stall or refuse."""

import base64
import re
import socketserver
import struct
import threading
import time
from contextlib import contextmanager, suppress
from fractions import Fraction

import av
import cv2
import numpy as np


def noise(count):
    return list(np.random.default_rng(0).integers(0, 256, (count, 48, 64, 3), np.uint8))


@contextmanager
def serving(*sessions, tls=None):
    """A port that serves each connection with the next session, and hangs up on any after."""
    waiting, ended = list(sessions), threading.Event()

    class Handler(socketserver.StreamRequestHandler):
        disable_nagle_algorithm = True

        def handle(self):
            self.ended = ended
            with suppress(OSError):
                if waiting:
                    waiting.pop(0)(self)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server.server_address[1]
        finally:
            ended.set()
            server.shutdown()


def _request(client):
    lines = []
    while line := client.rfile.readline().decode().strip():
        lines.append(line)
    return "\n".join(lines)


def _paced(items, fps):
    start = time.monotonic()
    for index, item in enumerate(items):
        time.sleep(max(start + index / fps - time.monotonic(), 0) if fps else 0)
        yield item


def answer(body=b"", kind="text/html", status="200 OK", cut=None):
    """One HTTP response, of whose body only `cut` bytes may be sent."""

    def session(client):
        _request(client)
        head = f"HTTP/1.0 {status}\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\n\r\n"
        client.wfile.write(head.encode() + body[:cut])

    return session


def unsized(content, seconds=0.0):
    """One HTTP response that states no length, sent evenly over so many seconds."""

    def session(client):
        _request(client)
        client.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: application/octet-stream\r\n\r\n")
        parts = np.array_split(np.frombuffer(content, np.uint8), 20)
        for part in _paced(parts, seconds and len(parts) / seconds):
            client.wfile.write(part.tobytes())

    return session


def jpeg(image):
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 95])[1].tobytes()


def mjpeg(images, fps=None, *, boundary="frame", lengths=True, stall=False, bounded=True):
    """MJPEG over HTTP, at `fps` or all at once. Unless `bounded`, the first boundary is missing."""
    pictures = [jpeg(image) for image in images]

    def session(client):
        _request(client)
        kind = f"multipart/x-mixed-replace; boundary={boundary}"
        client.wfile.write(f"HTTP/1.0 200 OK\r\nContent-Type: {kind}\r\n\r\n".encode())
        for number, picture in enumerate(_paced(pictures, fps)):
            length = f"Content-Length: {len(picture)}\r\n" if lengths else ""
            head = f"--{boundary.removeprefix('--')}\r\nContent-Type: image/jpeg\r\n{length}\r\n"
            head = head if bounded or number else head.partition("\n")[2]
            client.wfile.write(head.encode() + picture + b"\r\n")
        if stall:
            client.ended.wait()

    return session


def rtsp(images, fps=25, *, login=None):
    """H.264 in RTP, within the RTSP connection, stamped at `fps` and sent all at once."""
    codec = av.CodecContext.create("libx264", "w")
    codec.height, codec.width = images[0].shape[:2]
    codec.pix_fmt, codec.time_base = "yuv420p", Fraction(1, fps)
    codec.options = {"tune": "zerolatency", "preset": "ultrafast", "crf": "18", "threads": "1"}
    frames = [av.VideoFrame.from_ndarray(image, "bgr24") for image in images]
    packets = [bytes(packet) for frame in [*frames, None] for packet in codec.encode(frame)]
    description = (
        "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=camera\r\nt=0 0\r\n"
        "m=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:track\r\n"
    )

    def session(client):
        while request := _request(client):
            method, number = request.split()[0], re.search(r"CSeq: (\d+)", request)[1]
            status, head, body = "200 OK", "Session: 1\r\n", ""
            if login and base64.b64encode(login.encode()).decode() not in request:
                status, head = "401 Unauthorized", 'WWW-Authenticate: Basic realm="camera"\r\n'
            elif method == "DESCRIBE":
                head, body = f"Content-Length: {len(description)}\r\n", description
            elif method == "SETUP":
                head += "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n"
            client.wfile.write(f"RTSP/1.0 {status}\r\nCSeq: {number}\r\n{head}\r\n{body}".encode())
            if method == "PLAY":
                _play(client, packets, fps)
                return

    return session


def _play(client, packets, fps):
    sequence = 0
    for index, packet in enumerate(packets):
        units = re.split(b"\0?\0\0\1", packet)[1:]
        for place, unit in enumerate(units, 1):
            sequence += 1
            marked = 96 | 128 * (place == len(units))
            rtp = (
                struct.pack(">BBHII", 128, marked, sequence, 1234 + index * 90000 // fps, 1) + unit
            )
            client.wfile.write(struct.pack(">cBH", b"$", 0, len(rtp)) + rtp)
