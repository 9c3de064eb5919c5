"""Do while the image is built what a server would otherwise do at its first start or training."""

import tempfile
from pathlib import Path

import numpy as np

from lipdrift.bank.file import load_bank
from lipdrift.generate import generate_stream
from lipdrift.recognizer import warm_up
from lipdrift.teaching import NewTake
from lipdrift.teaching.operations import BANK_FILE
from lipdrift.vision.tracker import LipTracker
from lipdrift_training.store import Store

digits, rng = load_bank(None), np.random.default_rng(0)
warm_up(digits)
LipTracker()  # fetches the face models, for a server that accepts images or teaches from video

with tempfile.TemporaryDirectory() as folder:
    store = Store(Path(folder))
    for word in digits.words[:3]:
        said = [generate_stream(digits, [word], rng) for _ in range(3)]
        # A take with a span brings in the kernels that tune the hands-free search.
        store.add_takes(word, [NewTake(said[0], 0.5, 0.9), *map(NewTake, said[1:])])
    store.train()
    warm_up(load_bank(Path(folder, BANK_FILE)))
