"""Other simulators, imported from their own packages and given our scenes.

Each takes one grid of isotropic fabric, fixed pins, a floor and spheres.
"""

import importlib
from collections.abc import Callable
from typing import Any, NamedTuple, cast

from numpy.typing import NDArray

from clothsim.model.scene import Scene


class Solver(NamedTuple):
    step: Callable[[], NDArray[Any]]
    """Advances one frame, and gives the positions on the host: (vertices, 3), m."""
    settings: str


class Peer(NamedTuple):
    package: str
    devices: tuple[str, ...]
    module: str
    function: str
    scenes: tuple[str, ...] = ("hang", "drape")
    extra: str = "peers"  # which installs it
    python: str | None = None  # the one version that it is built for


PEERS = {
    "newton-vbd": Peer("newton", ("cuda", "cpu"), "newton_solvers", "start_vbd"),
    "newton-style3d": Peer("newton", ("cuda", "cpu"), "newton_solvers", "start_style3d"),
    "newton-style3d-tuned": Peer(
        "newton", ("cuda",), "newton_solvers", "start_tuned_style3d", ("hang",)
    ),
    "mujoco-flex": Peer("mujoco", ("cpu",), "mujoco_flex", "start"),
    "blender": Peer("bpy", ("cpu",), "blender_cloth", "start", extra="blender", python="3.13"),
    "blender-careful": Peer(
        "bpy", ("cpu",), "blender_cloth", "start_careful", ("drape",), "blender", "3.13"
    ),
}


def start(name: str, scene: Scene, device: str) -> Solver:
    module = importlib.import_module(f"{__name__}.{PEERS[name].module}")
    return cast(Solver, getattr(module, PEERS[name].function)(scene, device))
