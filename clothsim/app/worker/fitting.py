"""Fits the work to the machine before anything is timed."""

import os

from clothsim.backends.hardware import usable_cores
from clothsim.model.editing import with_resolution
from clothsim.model.scene import Scene

_MANY_CORES = 8
_MOST_THREADS = 16


def leave_a_core_for_drawing() -> None:
    os.environ.setdefault("CLOTHSIM_THREADS", str(min(max(usable_cores() - 1, 1), _MOST_THREADS)))


def fitted_default(scene: Scene, backend: str, device: str) -> Scene:
    """The default scene at about the resolution that this backend holds in real time."""
    if backend == "warp":
        resolution = 96 if device == "cuda" else 44 if usable_cores() >= _MANY_CORES else 32
    elif backend == "taichi":
        resolution = 18 if device == "cpu" else 32
    else:
        resolution = 10
    return scene if resolution == scene.resolution else with_resolution(scene, resolution)
