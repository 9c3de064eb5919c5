"""Do while the image is built what a server would otherwise do at its first start."""

from lipdrift.bank.file import load_bank
from lipdrift.recognizer import warm_up
from lipdrift.vision.tracker import LipTracker

warm_up(load_bank(None))
LipTracker()  # fetches the face models, for a server that accepts images
