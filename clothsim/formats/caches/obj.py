"""Numbered OBJ files, one a frame."""

from pathlib import Path

import numpy as np

from clothsim.errors import ClothsimError
from clothsim.formats.caches.cache import Cache, changed_count, room_for
from clothsim.formats.meshes.obj import read_positions
from clothsim.formats.sequences import sequence_of


def read(path: Path) -> Cache:
    files = sequence_of(path)
    if not files:
        raise ClothsimError(
            "no numbered OBJ files go by this name; name one of them, such as walk_0001.obj"
        )
    positions = room_for(0, 0)
    for place, file in enumerate(files.values()):
        try:
            points = read_positions(file)
        except ClothsimError as error:
            raise ClothsimError(f"{file.name}: {error}") from None
        if not place:
            positions = room_for(len(files), len(points))
        if len(points) != positions.shape[1]:
            raise changed_count(file.name, len(points), positions.shape[1])
        positions[place] = points
    frames = np.array(list(files), np.float64) - min(files)
    return Cache(frames, positions, path=path, files=tuple(files.values()))
