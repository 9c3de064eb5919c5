"""Do while the image is built what a server would otherwise do at its first start or training."""

import tempfile
from pathlib import Path

import numpy as np

from lipdrift.bank.file import load_bank
from lipdrift.generate import generate_stream
from lipdrift.measurements import Measurements
from lipdrift.recognizer import warm_up
from lipdrift.teaching import NewTake
from lipdrift.teaching.operations import BANK_FILE
from lipdrift.vision.tracker import LipTracker
from lipdrift_training import Take, training
from lipdrift_training.store import Store

digits, rng = load_bank(None), np.random.default_rng(0)
warm_up(digits)
LipTracker()  # fetches the face models, for a server that accepts images or teaches from video

training.warm_up()
# Timed words without pauses bring in the kernels that tune the hands-free search.
noise = map(Measurements.from_matrix, rng.normal(size=(4, 30, 3)))
training.train([Take(word, one, 0.2, 0.7) for word, one in zip("abab", noise, strict=True)])

with tempfile.TemporaryDirectory() as folder:
    store = Store(Path(folder))
    for word in digits.words[:3]:
        said = [generate_stream(digits, [word], rng) for _ in range(3)]
        store.add_takes(word, [*map(NewTake, said)])
    store.train()
    warm_up(load_bank(Path(folder, BANK_FILE)))
