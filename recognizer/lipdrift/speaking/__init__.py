"""Whether lips are speaking, from their motion alone.

The detector is a recurrent network, trained by Ma and Ji's EM on the GRID corpus (Cooke, Barker,
Cunningham and Shao 2006, CC BY 4.0). `python -m lipdrift_training.speaking GRID` rebuilds it.
"""

from lipdrift.speaking.detector import SpeakingDetector
from lipdrift.speaking.takes import find_takes

__all__ = ["SpeakingDetector", "find_takes"]
