"""PC2: a header, then three floats for each vertex of each sample."""

import struct
from pathlib import Path

import numpy as np

from clothsim.errors import ClothsimError
from clothsim.formats.caches.cache import Cache, room_for
from clothsim.formats.meshes.polygons import cut_short

# Signature, version, points, first frame, frames between samples, samples.
HEADER = struct.Struct("<12siiffi")
SIGNATURE = b"POINTCACHE2"


def read(path: Path) -> Cache:
    size = path.stat().st_size
    if size < HEADER.size:
        raise cut_short(f"it has only {size} bytes")
    with path.open("rb") as file:
        signature, _, vertices, _, stride, samples = HEADER.unpack(file.read(HEADER.size))
        if not signature.startswith(SIGNATURE) or min(vertices, samples) < 0:
            raise ClothsimError("it is not a PC2 point cache")
        positions = room_for(samples * (vertices > 0), vertices)
        if file.readinto(positions.reshape(-1).data) < positions.nbytes:
            raise cut_short(f"it has fewer than the {samples:,} samples that its header says")
    return Cache(np.arange(len(positions)) * (stride or 1.0), positions, path=path, files=(path,))
