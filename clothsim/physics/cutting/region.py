"""The part of a cut cloth that differs from the whole one.

Cloth may tear in every frame, so only this part is worked out again. It depends on the cuts alone
and not on their order, so a restored snapshot gets the same tables.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clothsim.geometry.topology import Indices
from clothsim.model.cuts import faces_at, split_vertices
from clothsim.physics.tables.shell_rest import ShellRest, without_hinges


@dataclass(frozen=True)
class CutRegion:
    affected: NDArray[np.bool_]  # (vertices,): whether its mass, or a force on it, has changed
    faces: NDArray[np.intp]  # every triangle that pushes on one of those
    rest: ShellRest  # of those triangles


def find_cut_region(
    whole: ShellRest, triangles: Indices, facing: Indices, origins: Indices
) -> CutRegion:
    """The last three describe the cut cloth."""
    is_split = split_vertices(origins)
    near = faces_at(is_split, triangles)
    lips = near[(whole.hinged[:, near] & (facing[near].T < 0)).any(axis=0)]
    affected = np.zeros(len(origins), bool)
    affected[whole.corners[:, lips]] = True
    affected |= is_split
    faces = np.flatnonzero(affected.take(whole.corners).any(axis=0))

    own, beyond = triangles[faces].T, facing[faces].T
    rest = ShellRest(*(table[:, faces] for table in vars(whole).values()))
    rest = without_hinges(rest, rest.hinged & (beyond >= 0))
    rest.corners[:] = np.vstack([own, np.where(rest.hinged, triangles.ravel()[beyond], own)])
    return CutRegion(affected, faces, rest)
