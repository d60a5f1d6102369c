"""Fits the work to the machine before anything is timed."""

import os

from clothsim.backends.hardware import simulation_threads, usable_cores
from clothsim.model.editing import with_resolution
from clothsim.model.scene import Scene

_MANY_CORES = 8
_LEEWAY = 2.5  # times the vertices of the default scene


def leave_a_core_for_drawing() -> None:
    if "CLOTHSIM_THREADS" not in os.environ:
        os.environ["CLOTHSIM_THREADS"] = str(min(max(usable_cores() - 1, 1), simulation_threads()))


def fitted_scene(scene: Scene, backend: str, device: str) -> Scene:
    """A built-in scene at a resolution that suits this backend.

    The default gets about what holds real time. The others only come down, if they are far larger.
    """
    if backend == "warp":
        resolution = 96 if device == "cuda" else 44 if usable_cores() >= _MANY_CORES else 32
    elif backend == "taichi":
        resolution = 18 if device == "cpu" else 32
    else:
        resolution = 10
    if scene.resolution is None or scene.lists_grid_stitches:
        return scene
    if any(cloth.grid and cloth.grid.spacing for cloth in scene.cloth):  # It would shrink.
        return scene
    if scene.name != "default":
        vertices = sum(cloth.vertex_count for cloth in scene.cloth)
        share = min(_LEEWAY * resolution**2 / vertices, 1)
        resolution = int(scene.resolution * share**0.5)
    return scene if resolution == scene.resolution else with_resolution(scene, resolution)
