"""The scenes that are timed, and for how long."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clothsim.errors import ClothsimError
from clothsim.model.editing import with_resolution, with_values
from clothsim.model.scene import Scene
from clothsim.model.scene_files.loading import load_scene
from clothsim.model.validation import validate_scene

SMALLEST_SIZE, LARGEST_SIZE = 4, 1024


class Workload(NamedTuple):
    frames: int
    cpu_size: int | None  # None where the cloth is no grid, and keeps the size that its scene gives
    gpu_size: int | None
    gpu_spacing: float | None = None  # m, of a garment


WORKLOADS = {
    "hang": Workload(60, 64, 128),
    "drape": Workload(180, 48, 128),
    "woven": Workload(180, 48, 128),
    "pile": Workload(240, 32, 128),
    "layers": Workload(180, 24, 128),
    "twist": Workload(360, 32, 91),
    "shirt": Workload(180, None, None),
    "walk": Workload(300, None, None, 0.01),
}

# Its ringing decays at half the rate of the drag, to under 0.01% in the 60 frames.
_HANG: dict[str, Any] = {
    "world": {"drag": 20, "self_collision": False},
    "cloth": [
        {
            "grid": {"size": 1.0},
            "rotate": (90, 0, 0),
            "position": (0, -0.5, 0),
            "pins": [{"box": [(-1, -1e-4, -1), (1, 1e-4, 1)]}],
        }
    ],
}
_SHIRTING = {"cloth.fabric.stretch": 10_000, "cloth.fabric.shear": 50}
HANG_EXTENSION = 0.2 * 9.81 * 1.0**2 / (2 * 1000)  # m: σgL²/2k, stated apart from the scene
STRETCH_TOLERANCE = 0.02


def hem_extension(rest: NDArray[Any], positions: NDArray[Any]) -> float:
    """How far, m, the lowest row of `hang` has sunk. Both are (vertices, 3)."""
    hem = rest[:, 1] < rest[:, 1].min() + 1e-5
    return float((rest - positions)[hem, 1].mean(dtype=np.float64))


def build_scene(
    name: str, size: int | None, substeps: int | None, spacing: float | None = None
) -> Scene:
    """A grid gets size² vertices, whatever its proportions, and a vacuum: the peers have no air."""
    values: dict[str, Any] = {"world.substeps": "auto" if substeps is None else substeps}
    if name == "woven":
        name, values = "drape", values | _SHIRTING
    scene = validate_scene(_HANG) if name == "hang" else load_scene(name)
    if spacing is not None:
        values["cloth.spacing"] = spacing
    if size is not None and (grid := scene.cloth[0].grid):
        if not SMALLEST_SIZE <= size <= LARGEST_SIZE:
            raise ClothsimError(
                f"--sizes: {size} is out of range; choose {SMALLEST_SIZE} to {LARGEST_SIZE}"
            )
        columns, rows = grid.vertices
        scene = with_resolution(scene, round(size * (columns / rows) ** 0.5))
        values["world.air_density"] = 0
    return with_values(scene, values)
