"""Names for files that the user did not name."""

import itertools
import os
import re
from pathlib import Path


def unused_path(scene_name: str, suffix: str) -> Path:
    """`SCENE-001.EXT` in the working folder, or the next such name that nothing has."""
    # A scene file may call itself anything, "../x" included.
    stem = re.sub(r"[^\w-]+", "-", scene_name)[:48].strip("-") or "scene"
    names = (f"{stem}-{number:03}{suffix}" for number in itertools.count(1))
    return Path(next(name for name in names if not os.path.lexists(name)))
