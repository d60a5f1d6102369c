"""The shape of a deforming mesh at one moment."""

from typing import NamedTuple

import numpy as np

from clothsim.formats.meshes.rig import Floats
from clothsim.geometry.mesh import Mesh
from clothsim.geometry.rigging.sampling import interpolated
from clothsim.geometry.rigging.skinning import skinned


class Posture(NamedTuple):
    """The mesh is skinned, then moved by the offsets, then taken to its place."""

    channels: Floats  # of its rig; none without one
    offsets: Floats | None = None  # (vertices, 3)
    place: Floats = np.eye(4)  # (4, 4), rigid: how far its root has travelled

    @classmethod
    def at_rest(cls, mesh: Mesh) -> "Posture":
        return cls(mesh.rig.rest if mesh.rig else np.empty((0, 4)))

    @classmethod
    def shaped(cls, mesh: Mesh, vertices: Floats) -> "Posture":
        """The one that has these (vertices, 3)."""
        return cls.at_rest(mesh)._replace(offsets=vertices - mesh.positions)

    def unplaced(self, mesh: Mesh) -> Floats:
        """(vertices, 3), without the `place`."""
        rig = mesh.rig
        is_skinned = rig and not np.array_equal(self.channels, rig.rest)
        vertices = skinned(rig, self.channels) if rig and is_skinned else mesh.positions
        return vertices if self.offsets is None else vertices + self.offsets

    def vertices(self, mesh: Mesh) -> Floats:
        """(vertices, 3) in the mesh's own frame, in place of its `positions`."""
        return self.unplaced(mesh) @ self.place[:3, :3].T + self.place[:3, 3]

    def towards(self, other: "Posture", share: float, mesh: Mesh) -> "Posture":
        """A blend of the two, in which joints turn and limbs keep their lengths."""
        turns = np.zeros(len(self.channels), bool)
        if mesh.rig:
            turns[mesh.rig.rotations] = True
        channels = interpolated(self.channels, other.channels, np.array(share), turns)
        parts = (1 - share, self.offsets), (share, other.offsets)
        offsets = [weight * each for weight, each in parts if each is not None]
        place = self.place + share * (other.place - self.place)
        return Posture(channels, np.sum(offsets, axis=0) if offsets else None, place)

    def is_like(self, other: "Posture") -> bool:
        """Whether they differ only by rounding."""
        return all(
            np.allclose(0 if own is None else own, 0 if theirs is None else theirs, 1e-7, 1e-7)
            for own, theirs in zip(self, other, strict=True)
        )
