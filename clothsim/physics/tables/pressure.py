"""The pressure on each triangle: its sign, and as much of it as the cloth can hold."""

import math
from collections.abc import Sequence

import numpy as np

from clothsim.model.scene import Scene
from clothsim.physics.tables.bodies import Body, Constants, RestShape
from clothsim.physics.tables.stability import Floats

# Of stiffness over radius. It stretches a sphere by a little over a half.
_MOST_PRESSURE = 0.5


def gas_pressures(
    scene: Scene,
    shapes: Sequence[RestShape],
    bodies: Sequence[Body],
    constants: Sequence[Constants],
) -> list[Floats]:
    """For each cloth, (1, triangles): Pa on the back of each."""
    tables = [np.zeros((1, len(shape.triangles))) for shape in shapes]
    # Cloths that are sewn together hold one gas, and unequal pushes would propel them.
    for vessel in scene.sewn_groups():
        if any(shapes[each].is_cut for each in vessel):
            continue
        radius = math.sqrt(sum(shapes[each].area for each in vessel) / (4 * math.pi)) + 1e-9
        most = _MOST_PRESSURE * min(bodies[each].stiffness for each in vessel) / radius
        # Softened cloth keeps its shape under a pressure that is softened alike.
        share = min(constants[each].stiffness_share for each in vessel)
        for each in vessel:
            if pressure := scene.cloth[each].pressure:
                tables[each][:] = _outwards(shapes[each]) * share * min(pressure, most)
                tables[each][0, shapes[each].turned] *= -1
    return tables


def _outwards(shape: RestShape) -> float:
    """-1 for a closed mesh whose front faces inwards, otherwise 1."""
    if (shape.facing < 0).any():
        return 1.0
    first, second, third = (shape.positions - shape.positions[0]).astype(float)[shape.triangles.T]
    return math.copysign(1, np.vecdot(first, np.cross(second, third)).sum())
