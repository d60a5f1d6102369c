"""Animation export: moving vertices, in a format chosen by the file name."""

import importlib
from pathlib import Path

from clothsim.errors import ClothsimError
from clothsim.formats.animations.writer import AnimationWriter

__all__ = ["ANIMATION_FORMATS", "AnimationWriter", "writer_for"]

ANIMATION_FORMATS = {
    ".glb": "gltf",
    ".gltf": "gltf",
    ".usd": "usd",
    ".usdc": "usd",
    ".usda": "usd",
    ".pc2": "pc2",
    ".obj": "obj",
    ".npz": "npz",
}
"""The module that writes each."""


def writer_for(path: str | Path, still: bool = False) -> type[AnimationWriter]:
    """A `still` is one state alone."""
    suffix = Path(path).suffix.lower()
    if suffix not in ANIMATION_FORMATS:
        raise ClothsimError(
            f"cannot tell the format of {path}: end the name in {', '.join(ANIMATION_FORMATS)} "
            "(for a video, use `clothsim record`)"
        )
    module = importlib.import_module(f"{__name__}.{ANIMATION_FORMATS[suffix]}")
    writer: type[AnimationWriter] = module.Still if still and suffix == ".obj" else module.Writer
    return writer
