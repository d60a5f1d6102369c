"""Making the present shape the starting one."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from clothsim.app.editing.items import Item, name_of
from clothsim.app.editing.layout import Layout
from clothsim.errors import ClothsimError
from clothsim.geometry.mesh import Mesh
from clothsim.model.editing import with_values
from clothsim.model.motion import untransformed
from clothsim.model.scene import Scene

_AT_REST = 0.01  # m that a body may be from its rest pose


def with_start(
    scene: Scene,
    layout: Layout,
    positions: NDArray[np.float32],
    bodies: Mapping[int, NDArray[np.floating]],
) -> Scene:
    """Start from (vertices, 3). `bodies` are the present shapes of the colliders that deform."""
    if layout.is_cut:
        raise ClothsimError("A scene cannot start with cuts. Restart it, or save a snapshot")
    for number, shape in bodies.items():
        collider = scene.collider[number]
        if collider.mesh and collider.scale * abs(shape - collider.mesh.positions).max() > _AT_REST:
            raise ClothsimError(
                f"{name_of(scene, Item('collider', number))} has left its rest pose, where it will "
                "start. Set its clip to Rest pose, restart, and let the cloth settle"
            )
    values = {}
    for number, (cloth, part) in enumerate(zip(scene.cloth, layout.assembly.parts, strict=True)):
        own = untransformed(positions[part.vertices], cloth.placement())
        triangles = layout.assembly.triangles[part.triangles] - part.vertices.start
        values[f"cloth.{number}.start"] = Mesh(own, triangles)
    return with_values(scene, values)
