"""The scene as it starts, for the view to show while the kernels compile."""

import numpy as np

from clothsim.app.viewport.canvas import Moment
from clothsim.errors import ClothsimError
from clothsim.model.assembly import assemble
from clothsim.model.scene import Scene
from clothsim.render.camera import Camera
from clothsim.render.scenery.building import build_scenery

_MOST_VERTICES = 100_000  # With more, building it would hold up the window.


def still_of(scene: Scene, aspect: float) -> tuple[Moment, Camera] | None:
    """None for a scene that is too large, or that the worker will refuse."""
    try:
        if sum(cloth.vertex_count for cloth in scene.cloth) > _MOST_VERTICES:
            return None
        assembly = assemble(scene)
        scenery, camera = build_scenery(scene, assembly, aspect)
    except ClothsimError:
        return None
    return Moment(scenery, assembly.start, scenery.poses, {}, np.zeros(3), None, 0.0), camera
