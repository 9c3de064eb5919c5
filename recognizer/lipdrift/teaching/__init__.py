"""Teaching, whether the takes are kept in a folder here or by a server.

`Teaching` lists the operations. `lipdrift_training.store.Store` carries them out on a folder, and
`lipdrift.client.teacher.TeacherClient` asks a server to.
"""

from lipdrift.teaching.operations import Teaching, default_home
from lipdrift.teaching.values import (
    Change,
    Contents,
    DiaryEntry,
    KeptTake,
    NewTake,
    Origin,
    Report,
    Settings,
    TakeReview,
    Word,
    WordReview,
)

__all__ = [
    "Change",
    "Contents",
    "DiaryEntry",
    "KeptTake",
    "NewTake",
    "Origin",
    "Report",
    "Settings",
    "TakeReview",
    "Teaching",
    "Word",
    "WordReview",
    "default_home",
]
