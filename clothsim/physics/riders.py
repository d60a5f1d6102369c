"""Pinned vertices that ride on a collider.

Each has a *seat*: the nearest point of the collider's surface when the pin took hold, and its own
place as one more point of the rig. It is skinned with the weights that the surface has there, and
where a cache or a program moves the surface, it turns with that triangle.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from clothsim.formats.meshes.rig import Floats, Indices, Rig
from clothsim.geometry.mesh import Mesh
from clothsim.geometry.rigging.posture import Posture
from clothsim.geometry.rigging.skinning import bone_matrices, mapped, mixed, morphed
from clothsim.geometry.vectors import Integers, area_normals, unit
from clothsim.model.collider import Collider
from clothsim.model.motion import transformed, untransformed
from clothsim.physics.figures import Figures

# The columns of the seats, (riders, SEAT_COLUMNS).
VERTEX, FACE, SHARES, POINT, SEAT_COLUMNS = 0, 1, slice(2, 5), slice(5, 8), 8


class Riders:
    """`vertices` (riders,) rise, and `mounts` (riders,) is the collider of each."""

    def __init__(self, vertices: Integers, mounts: Integers, colliders: Sequence[Collider]) -> None:
        self.vertices, self._colliders = vertices, colliders
        self.groups = {number: np.flatnonzero(mounts == number) for number in set(mounts.tolist())}
        """Each collider's riders."""

    def mounts(self, figures: Figures) -> Iterator[tuple[int, Integers, "Mount"]]:
        """Each collider that has riders: its number, those riders, and itself as it is now."""
        for number, own in self.groups.items():
            yield number, own, Mount(self._colliders[number].mesh, figures.postures.get(number))

    def seats_at(
        self, targets: Floats, poses: Floats, figures: Figures, known: Floats | None
    ) -> Floats:
        """Seats that are now at (riders, 3) in the world. Those of `known` that are, are kept."""
        seats = self.inherited(known, self.vertices)
        for number, own, mount in self.mounts(figures):
            found = transformed(mount.positions(seats[own]), poses[number])
            strays = own[~np.isclose(found, targets[own], rtol=1e-5, atol=1e-4).all(axis=1)]
            if len(strays):
                seats[strays] = mount.seated(untransformed(targets[strays], poses[number]))
        seats[:, VERTEX] = self.vertices
        return seats

    def inherited(self, known: Floats | None, parents: Integers) -> Floats:
        """Each rider takes the seat that its parent has. One without gets a point that is NaN."""
        seats = np.zeros((len(parents), SEAT_COLUMNS))
        seats[:, POINT] = np.nan
        if known is not None and len(known):
            rows = known[known[:, VERTEX].searchsorted(parents).clip(max=len(known) - 1)]
            seats = np.where(rows[:, [VERTEX]] == parents[:, None], rows, seats)
        seats[:, VERTEX] = self.vertices
        return seats


class Mount:
    """A collider in one posture, as its riders see it. A solid has neither mesh nor posture."""

    def __init__(self, mesh: Mesh | None, posture: Posture | None) -> None:
        self._mesh, self._is_posed = mesh, posture is not None
        self._posture = posture or (Posture.at_rest(mesh) if mesh else Posture(np.empty((0, 4))))

    def seated(self, targets: Floats) -> Floats:
        """Seats, but for their vertices, that are now at (riders, 3) in the collider's frame."""
        seats = np.zeros((len(targets), SEAT_COLUMNS))
        if mesh := self._mesh:
            from clothsim.geometry.stand_in.locating import Locator  # It imports SciPy.

            locator = Locator(self._posture.vertices(mesh), mesh.triangles)
            seats[:, FACE], seats[:, SHARES] = locator.locate(targets, locator.face_near(targets))
        maps = self._posture.place[:3] @ self._maps(seats)
        inverses = np.linalg.pinv(maps[:, :, :3])
        seats[:, POINT] = np.einsum("nij,nj->ni", inverses, targets - maps[:, :, 3])
        return seats

    def positions(self, seats: Floats) -> Floats:
        """(riders, 3) in the collider's frame."""
        return mapped(seats[:, POINT], self._posture.place[:3] @ self._maps(seats))

    def points(self, seats: Floats) -> Floats:
        """(riders, 3), which the device moves as it does `Figures.points`."""
        rig = self._mesh and self._mesh.rig
        if rig and self._is_posed and self._posture.offsets is None:
            return np.asarray(seats[:, POINT] + self._morphing(rig, seats))
        return mapped(seats[:, POINT], self._maps(seats)[:, :3])

    def influences(self, rig: Rig, seats: Floats) -> tuple[Indices, Floats]:
        """(riders, influences): the bones that weigh most on each seat, and their weights."""
        corners = self._corners(seats)
        bones: Indices = rig.bones[corners].reshape(len(seats), -1)
        weights: Floats = (rig.weights[corners] * seats[:, SHARES, None]).reshape(len(seats), -1)
        is_same = bones[:, :, None] == bones[:, None]
        weights = (is_same @ weights[:, :, None])[:, :, 0] * ~np.tril(is_same, -1).any(axis=2)
        heaviest = np.argsort(-weights, axis=1, kind="stable")[:, : rig.bones.shape[1]]
        bones = np.take_along_axis(bones, heaviest, axis=1)
        weights = np.take_along_axis(weights, heaviest, axis=1)
        return bones, weights / (weights.sum(axis=1, keepdims=True) + 1e-300)

    def _corners(self, seats: Floats) -> Indices:
        assert self._mesh
        return self._mesh.triangles.take(seats[:, FACE].astype(int), axis=0, mode="clip")

    def _morphing(self, rig: Rig, seats: Floats) -> Floats:
        corners = self._corners(seats)
        offsets = morphed(rig, self._posture.channels)[corners] - rig.points[corners]
        return np.asarray(np.einsum("nk,nki->ni", seats[:, SHARES], offsets))

    def _maps(self, seats: Floats) -> Floats:
        """(riders, 4, 4): from each seat's point to where the posture has it, without its place."""
        mesh, posture, maps = self._mesh, self._posture, np.tile(np.eye(4), (len(seats), 1, 1))
        if mesh and (rig := mesh.rig):
            maps[:, :3] = mixed(bone_matrices(rig, posture.channels), *self.influences(rig, seats))
            maps[:, :3, 3] = mapped(self._morphing(rig, seats), maps[:, :3])
        if mesh and posture.offsets is not None:
            corners = self._corners(seats)
            moved = posture.unplaced(mesh)[corners]
            before = _frames(moved - posture.offsets[corners], seats[:, SHARES])
            maps = _frames(moved, seats[:, SHARES]) @ _inverted(before) @ maps
        return maps


def _frames(corners: Floats, shares: Floats) -> Floats:
    """(triangles, 4, 4), rigid: the axes of each, at the point that has these shares."""
    frames = np.tile(np.eye(4), (len(corners), 1, 1))
    along, normals = unit(corners[:, 1] - corners[:, 0]), unit(area_normals(corners))
    origins = np.einsum("nk,nki->ni", shares, corners)
    frames[:, :3] = np.stack([along, np.cross(normals, along), normals, origins], axis=2)
    return frames


def _inverted(frames: Floats) -> Floats:
    inverses = frames.copy()
    inverses[:, :3, :3] = frames[:, :3, :3].swapaxes(1, 2)
    inverses[:, :3, 3:] = -inverses[:, :3, :3] @ frames[:, :3, 3:]
    return inverses
