"""The lip tracker's speed and memory, and its speed beside MediaPipe's.

MediaPipe 0.10.21 pins old libraries, so it runs from an environment of its own:

    python3.11 -m venv .tools/mediapipe
    .tools/mediapipe/bin/pip install mediapipe==0.10.21
    python benchmarks/tracking.py VIDEO --peer .tools/mediapipe/bin/python

Both trackers get the same decoded frames at 640x480, in turns, and are charged the CPU time of
all their threads. lipdrift's time includes measuring the lips; MediaPipe's does not.
"""

import argparse
import itertools
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import cv2
import numpy as np

SIZE = (640, 480)
ROUNDS = 25


def serve_as_peer(frames_file: str) -> None:
    """In MediaPipe's environment: answer each line of input with the CPU seconds of one pass."""
    import mediapipe

    frames = [cv2.cvtColor(frame, cv2.COLOR_BGR2RGB) for frame in np.load(frames_file)]
    with mediapipe.solutions.face_mesh.FaceMesh(refine_landmarks=True) as mesh:
        for _ in sys.stdin:
            start = time.process_time()
            found = sum(bool(mesh.process(frame).multi_face_landmarks) for frame in frames)
            print(time.process_time() - start, found, flush=True)


def compare(frames: list[np.ndarray], python: str, scratch: Path) -> None:
    """Print the cost of a frame beside MediaPipe's."""
    from lipdrift.vision.meter import FrameMeter

    np.save(scratch / "frames.npy", frames)
    command = [python, __file__, str(scratch / "frames.npy"), "--as-peer"]
    meter, clock, ours, theirs = FrameMeter(), itertools.count(0, 1 / 30), [], []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as peer:
        for _ in range(ROUNDS + 1):
            peer.stdin.write(b"\n")
            peer.stdin.flush()
            seconds, found_by_peer = peer.stdout.readline().split()
            theirs.append(float(seconds))
            start = time.process_time()
            observations = [meter.measure(next(clock), frame) for frame in frames]
            ours.append(time.process_time() - start)
    found = sum(bool(seen) and seen.values is not None for seen in observations)
    # The first round pays for finding the face and for warming up.
    ratios = [slow / fast for slow, fast in zip(theirs[1:], ours[1:], strict=True)]
    for name, passes, faces in ("lipdrift", ours, found), ("MediaPipe", theirs, int(found_by_peer)):
        cost = 1000 * statistics.median(passes[1:]) / len(frames)
        print(f"{name}: {cost:.2f} ms a frame, a face in {faces} of {len(frames)}")
    print(f"ratio: {statistics.median(ratios):.2f} (from {min(ratios):.2f} to {max(ratios):.2f})")


def stream(frames: list[np.ndarray], repeats: int, scratch: Path) -> None:
    """Print the speed and the peak of Python's memory in reading a 30 fps file, uncached."""
    from lipdrift.inputs.footage import measure, timed_images

    video = scratch / f"{repeats}.mp4"
    writer = cv2.VideoWriter(str(video), cv2.VideoWriter.fourcc(*"mp4v"), 30, SIZE)
    for frame in frames * repeats:
        writer.write(frame)
    writer.release()

    start = time.process_time()
    count = sum(1 for _ in measure(timed_images(video, 30), mouth_only=False))
    speed = count / 30 / (time.process_time() - start)
    tracemalloc.start()
    sum(1 for _ in measure(timed_images(video, 30), mouth_only=False))
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    print(f"{count} frames, decoded and measured: {speed:.1f}x real time, peak {peak:.1f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("video", help="a few seconds of a face")
    parser.add_argument("--peer", help="the Python of an environment that has MediaPipe")
    parser.add_argument("--as-peer", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.as_peer:
        serve_as_peer(arguments.video)
        return
    from lipdrift.inputs.video import video_images

    frames = [cv2.resize(image, SIZE) for _, image in video_images(Path(arguments.video))]
    frames += frames[::-1]  # there and back, so that repeating them never jumps
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.peer:
            compare(frames, arguments.peer, Path(scratch))
        for repeats in (2, 10):
            stream(frames, repeats, Path(scratch))


if __name__ == "__main__":
    main()
