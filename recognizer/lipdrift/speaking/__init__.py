"""When lips are speaking.

`find_word` finds the one word of a take, and `split_at_pauses` the several of a recording. Both
look back on whole recordings, and read the same measure of movement, which is in `activity`.

`SpeakingDetector` answers frame by frame. It is a recurrent network, trained by Ma and Ji's EM on
the GRID corpus (Cooke, Barker, Cunningham and Shao 2006, CC BY 4.0).
`python -m lipdrift_training.speaking GRID` rebuilds it.
"""

from lipdrift.speaking.detector import SpeakingDetector
from lipdrift.speaking.spans import find_word
from lipdrift.speaking.splitting import cut_takes, find_takes, split_at_pauses

__all__ = ["SpeakingDetector", "cut_takes", "find_takes", "find_word", "split_at_pauses"]
