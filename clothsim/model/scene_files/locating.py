"""Finds the files that a scene names."""

import os
from collections.abc import Sequence
from pathlib import Path


def locate(name: str, folders: Sequence[Path]) -> Path:
    """The file in the first of `folders` that has it; or where it would be in the first."""
    # A scene written on Windows has backslashes. `os.path` raises no error for a strange name.
    spellings = [os.path.expanduser(text) for text in (name, name.replace("\\", "/"))]  # noqa: PTH111
    paths = [folder / spelling for folder in folders for spelling in spellings]
    return next(filter(os.path.isfile, paths), paths[0])
