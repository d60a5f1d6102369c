"""What moves a mesh, as its file has it: a tree of nodes, a skin, morph targets and clips.

All that a clip can animate is held as *channels*, (3 × nodes + morph targets, 4): the nodes'
translations, then their rotations as quaternions (x, y, z, w), then their scales, and last the
weight of each morph target. Columns that a row does not need are zero.
"""

import hashlib
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int32]

STEP, LINEAR, CUBICSPLINE = range(3)


@dataclass(frozen=True, eq=False)
class Clip:
    """One animation. Each of its tracks has keys for one row of the channels."""

    name: str
    rows: Indices  # (tracks,)
    modes: Indices  # (tracks,) STEP, LINEAR or CUBICSPLINE
    bounds: Indices  # (tracks + 1,) where each track's keys begin
    times: NDArray[np.float32]  # (keys,), s
    values: NDArray[np.float32]  # (keys, 4)
    tangents: NDArray[np.float32]  # (keys, 2, 4), 1/s, in and out; no keys without a spline

    @cached_property
    def duration(self) -> float:
        """s."""
        return float(self.times.max(initial=0))


@dataclass(frozen=True, eq=False)
class Rig:
    """A *bone* is a node as one skin uses it. A part that only follows its node has one bone."""

    parents: Indices  # (nodes,), or -1; a parent comes before its children
    fixed: Floats  # (nodes, 4, 4): what a node's own matrix adds, after its channels
    rest: Floats  # the channels where no clip sets them
    bone_nodes: Indices  # (bones,)
    binds: Floats  # (bones, 4, 4): from `points` to the node's frame
    points: Floats  # (vertices, 3): before morphing and skinning
    bones: Indices  # (vertices, influences)
    weights: Floats  # (vertices, influences), which add up to 1
    morph_bounds: Indices  # (morph targets + 1,) where each target's entries begin
    morph_vertices: Indices  # (entries,)
    morph_offsets: NDArray[np.float32]  # (entries, 3)
    clips: tuple[Clip, ...]

    @property
    def rotations(self) -> slice:
        """Their rows in the channels."""
        return slice(len(self.parents), 2 * len(self.parents))

    def of_vertices(self, kept: NDArray[np.bool_]) -> Self:
        """The same for a mesh that has lost its other vertices."""
        stays = kept[self.morph_vertices]
        return replace(
            self,
            points=self.points[kept],
            bones=self.bones[kept],
            weights=self.weights[kept],
            morph_bounds=np.append(0, np.cumsum(stays))[self.morph_bounds].astype(np.int32),
            morph_vertices=(np.cumsum(kept, dtype=np.int32) - 1)[self.morph_vertices[stays]],
            morph_offsets=self.morph_offsets[stays],
        )

    @cached_property
    def digest(self) -> bytes:
        """Equal for equal rigs."""
        digest = hashlib.sha256()
        for arrays in (arrays_of(self), *map(arrays_of, self.clips)):
            for values in arrays.values():
                digest.update(values.tobytes())
        return digest.digest()


def arrays_of(part: Rig | Clip) -> dict[str, NDArray[Any]]:
    """Its fields by name, without a rig's clips."""
    names = (field.name for field in fields(part) if field.name != "clips")
    return {name: np.asarray(getattr(part, name)) for name in names}
