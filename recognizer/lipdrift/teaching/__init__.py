"""Teaching, whether the takes are kept in a folder here or by a server.

`Teaching` lists the operations. `lipdrift_training.store.Store` carries them out on a folder, and
`lipdrift.client.teacher.TeacherClient` asks a server to.
"""

from lipdrift.teaching.operations import Teaching
from lipdrift.teaching.values import Change, Contents, KeptTake, NewTake, Origin, Report, Word

__all__ = ["Change", "Contents", "KeptTake", "NewTake", "Origin", "Report", "Teaching", "Word"]
