"""Where lipdrift keeps what it can fetch or compute again."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """The folder that `LIPDRIFT_CACHE` names, or the system's usual place for a user's cache."""
    return Path(os.environ.get("LIPDRIFT_CACHE") or platformdirs.user_cache_dir("lipdrift"))
