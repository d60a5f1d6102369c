"""Point caches: the positions of a mesh's vertices, frame after frame."""

import importlib
from pathlib import Path

import numpy as np

from clothsim.errors import ClothsimError
from clothsim.formats.caches.cache import Cache as Cache

_READERS = {
    ".pc2": "pc2",
    ".obj": "obj",
    **dict.fromkeys((".usd", ".usda", ".usdc", ".usdz"), "usd"),
}
CACHE_SUFFIXES = tuple(_READERS)


def read_cache(path: Path) -> Cache:
    """Read a PC2 file, the points of a USD stage, or a sequence of OBJ files."""
    try:
        reader = importlib.import_module(f"{__name__}.{_READERS[path.suffix.lower()]}")
        with np.errstate(over="ignore"):  # The cache refuses what is not finite.
            cache: Cache = reader.read(path.absolute())
    except OSError as error:
        raise ClothsimError(f"cannot read {path}: {error.strerror}") from None
    except ClothsimError as error:
        raise ClothsimError(f"{path}: {error}") from None
    return cache
