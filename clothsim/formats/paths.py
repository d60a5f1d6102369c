"""Paths as programs pass them."""

import os
from pathlib import Path

from clothsim.errors import ClothsimError


def checked_path(value: object) -> Path:
    """With `~` expanded."""
    name = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(name, str) or "\0" in name:
        raise ClothsimError(f"expected a file's name, as text or a Path, not {value!r:.60}")
    return Path(os.path.expanduser(name))  # noqa: PTH111 - Path's version raises on "~draft.obj"
