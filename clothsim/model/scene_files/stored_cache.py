"""A point cache kept exactly as it is, for a snapshot or for when its file has gone."""

from pathlib import Path

import numpy as np

from clothsim.formats.archive import Arrays, read_archive
from clothsim.formats.caches import Cache
from clothsim.model.scene_files.stored_mesh import store_beside

_VERSION = 1


def cache_arrays(cache: Cache) -> Arrays:
    return {name: np.asarray(getattr(cache, name)) for name in ("frames", "positions", "fps", "up")}


def cache_from_arrays(arrays: Arrays, path: Path | None = None) -> Cache:
    """The inverse of `cache_arrays`."""
    frames, positions = arrays["frames"].astype(np.float64), arrays["positions"].astype(np.float32)
    files = (path,) if path else ()
    return Cache(frames, positions, float(arrays["fps"]), str(arrays["up"]), path, files)


def store_cache(cache: Cache, scene_path: Path) -> Path:
    return store_beside(scene_path, "cache", _VERSION, cache_arrays(cache))


def load_stored_cache(path: Path) -> Cache:
    with read_archive(path, "cache", _VERSION) as arrays:
        return cache_from_arrays(arrays, path.absolute())
