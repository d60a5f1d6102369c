"""Replacing the file names in a scene's data with the meshes that they name."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from clothsim.errors import ClothsimError
from clothsim.model.mesh import Mesh

_TABLES_WITH_MESHES = ("cloth", "collider")


def replace_meshes(data: dict[str, Any], replace: Callable[[Any], Any]) -> dict[str, Any]:
    """A copy of a scene's data in which every plain table's `mesh` has gone through `replace`."""
    data = dict(data)
    for key in _TABLES_WITH_MESHES:
        if not isinstance(data.get(key), list | tuple):
            continue
        data[key] = tables = list(data[key])
        for number, table in enumerate(tables):
            if isinstance(table, dict) and table.get("mesh") is not None:
                try:
                    tables[number] = table | {"mesh": replace(table["mesh"])}
                except ClothsimError as error:
                    raise ClothsimError(f"{key}.{number}.mesh: {error}") from None
    return data


def with_meshes_loaded(data: dict[str, Any], folders: Sequence[Path]) -> dict[str, Any]:
    """Load each `mesh = "name"` from the first of `folders` that has it."""

    @cache
    def load(name: str) -> Mesh:
        from clothsim.model.repair import load_mesh  # SciPy is slow to import.

        if not name or "\0" in name:
            raise ClothsimError(f"{name!r} is not a file name")
        # A scene written on Windows has backslashes.
        spellings = [os.path.expanduser(text) for text in (name, name.replace("\\", "/"))]  # noqa: PTH111
        paths = [folder / spelling for folder in folders for spelling in spellings]
        return load_mesh(next(filter(os.path.exists, paths), paths[0]))

    return replace_meshes(data, lambda m: load(str(m)) if isinstance(m, str | Path) else m)
