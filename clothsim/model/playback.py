"""How a collider's animation plays: the lead-in, loops, root motion and changes of clip."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from clothsim.formats.caches import Cache
from clothsim.formats.meshes.rig import Floats
from clothsim.geometry.mesh import Mesh
from clothsim.geometry.rigging.posture import Posture
from clothsim.geometry.rigging.sampling import Sampler
from clothsim.geometry.rigging.skinning import node_matrices
from clothsim.model.collider import Collider
from clothsim.model.motion import standing
from clothsim.model.scene import FRAME_SECONDS

JUMP_SECONDS = 0.25  # over which a jump is spread, so that it does not throw the cloth
_CLOSING_SPEED = 3.0  # m/s at which a loop's end is drawn to its start
# Shares of the mesh's size.
_SAME_SHAPE = 1e-3  # by which a loop may end unlike a rigid copy of its start
_LEAST_TRAVEL = 0.02  # of a root in a loop; less is the sway of one that stays on the spot


class Player:
    """A mesh collider's animation on its own clock. Without one, the mesh stays at rest."""

    def __init__(self, collider: Collider) -> None:
        assert collider.mesh
        self.collider, self.mesh, self.rest = (
            collider,
            collider.mesh,
            Posture.at_rest(collider.mesh),
        )
        self._jump_seconds = min(collider.lead_in, JUMP_SECONDS)
        self.duration, self._sampled = _animation(collider, self.mesh, self._jump_seconds)

    def posture(self, time: float) -> Posture:
        """At `time` seconds."""
        if not (self.collider.loop and self.duration):
            return self._sampled(time)
        loops = math.floor(time / self.duration * (1 + 2e-7))  # The duration is a float32.
        time = max(time - loops * self.duration, 0)
        posture, left = self._sampled(time), self.duration - time
        if left < self._closing_seconds:
            following = self._ends[0]._replace(place=self._stride)
            posture = posture.towards(
                following, smooth(1 - left / self._closing_seconds), self.mesh
            )
        return posture._replace(place=np.linalg.matrix_power(self._stride, loops) @ posture.place)

    def footing(self, posture: Posture) -> Floats:
        """(3,): the point of the ground under the root, in the mesh's own frame."""
        rig, root = self.mesh.rig, self.mesh.positions.mean(axis=0)
        if rig:
            root = node_matrices(rig, posture.channels)[self._root, :3, 3]
        if posture.offsets is not None:
            root = root + posture.offsets.mean(axis=0)
        footing: Floats = posture.place[:3] @ (*root, 1)
        footing["xyz".index(self.collider.up)] = 0
        return footing

    @cached_property
    def _root(self) -> int:
        """The first node that clips move and that carries most of the mesh; or else the top one."""
        rig = self.mesh.rig
        assert rig
        loads = np.bincount(rig.bone_nodes[rig.bones[:, 0]], minlength=len(rig.parents))
        for node, parent in reversed(list(enumerate(rig.parents.tolist()))):
            loads[parent] += loads[node] * (parent >= 0)
        carriers = np.flatnonzero(loads > len(self.mesh) / 2)
        travelling = np.zeros(len(rig.rest), bool)
        for clip in rig.clips:
            firsts = clip.values[clip.bounds[:-1]].repeat(np.diff(clip.bounds), axis=0)
            changes = np.abs(clip.values - firsts).max(axis=1, initial=0) > 1e-6
            travelling[clip.rows.repeat(np.diff(clip.bounds))[changes]] = True
        return int(next(iter(carriers[travelling[carriers]]), loads.argmax()))

    @cached_property
    def _ends(self) -> tuple[Posture, Posture]:
        return self._sampled(0), self._sampled(self.duration)

    @cached_property
    def _rigid_stride(self) -> Floats | None:
        """(4, 4): the rigid map from the first shape to the last, if there is one (Kabsch 1976)."""
        first, last = (end.unplaced(self.mesh) for end in self._ends)
        tolerance = _SAME_SHAPE * np.ptp(first, axis=0).max()
        if np.abs(last - first).max() < tolerance:
            return np.eye(4)
        centres = first.mean(axis=0), last.mean(axis=0)
        stride = np.eye(4)
        if np.abs(last - centres[1] - first + centres[0]).max() > tolerance:
            left, _, right = np.linalg.svd((last - centres[1]).T @ (first - centres[0]))
            stride[:3, :3] = left * (1, 1, np.sign(np.linalg.det(left @ right))) @ right
        stride[:3, 3] = centres[1] - stride[:3, :3] @ centres[0]
        misfit = np.abs(first @ stride[:3, :3].T + stride[:3, 3] - last).max()
        return stride if misfit < tolerance else None

    @cached_property
    def _stride(self) -> Floats:
        """(4, 4): the root motion of one loop."""
        if self._rigid_stride is not None:
            return self._rigid_stride
        stride, (first, last) = np.eye(4), self._ends
        travel = self.footing(last) - self.footing(first)
        if np.linalg.norm(travel) > _LEAST_TRAVEL * np.ptp(self.mesh.positions, axis=0).max():
            stride[:3, 3] = travel
        return stride

    @cached_property
    def _closing_seconds(self) -> float:
        """Before its end, over which a loop that ends unlike its start blends into the next."""
        first, last = self._ends
        gaps = first._replace(place=self._stride).vertices(self.mesh) - last.vertices(self.mesh)
        gap = self.collider.scale * float(np.linalg.norm(gaps, axis=1).max())
        return min(gap / _CLOSING_SPEED, self._jump_seconds, self.duration / 2)


def _animation(
    collider: Collider, mesh: Mesh, step_seconds: float
) -> tuple[float, Callable[[float], Posture]]:
    """Its duration, and its posture as a function of time, in seconds."""
    if (clip := collider.clip) and mesh.rig:
        sampler = Sampler(mesh.rig, clip, step_seconds)
        return clip.duration, lambda time: Posture(sampler.channels(time))
    if isinstance(cache := collider.animation, Cache):
        order, fps = mesh.order_among(cache.positions.shape[1]), collider.fps or cache.fps or 60
        upright = standing(cache.up or collider.up).T @ standing(collider.up)
        return float(cache.frames[-1]) / fps, lambda time: Posture.shaped(
            mesh, cache.at(time * fps)[order] @ upright
        )
    return 0.0, lambda _: Posture.at_rest(mesh)


@dataclass(frozen=True, eq=False)
class Playback:
    """A blend from one posture into an animation, on the simulation's clock."""

    player: Player
    start: int  # the frame at which the blend begins
    seconds: float  # that it takes
    source: Posture | None = None  # None for the lead-in, which begins at rest
    place: Floats = field(default_factory=lambda: np.eye(4))  # where the animation plays
    held: Posture | None = None  # what it blends into, in place of an animation

    @classmethod
    def leading_in(cls, collider: Collider, start: int) -> "Playback":
        """The scene's own, for cloth whose sewing ends at the frame `start`."""
        seconds = max(collider.lead_in, JUMP_SECONDS) if start else collider.lead_in
        return cls(Player(collider), start, seconds)

    def posture(self, frame: int) -> Posture:
        player, elapsed = self.player, (frame - self.start) * FRAME_SECONDS
        # The lead-in ends at the first pose. A later blend is livelier if the clip plays meanwhile.
        time = elapsed if self.source else elapsed - self.seconds
        target = self.held or player.posture(max(time, 0))
        target = target._replace(place=self.place @ target.place)
        if elapsed >= self.seconds - 1e-9:
            return target
        source = self.source or player.rest
        if elapsed <= 0:
            return source
        share = elapsed / self.seconds
        # A program may give a new shape every frame, and a gentle start would never catch up.
        return source.towards(target, share if self.held else smooth(share), player.mesh)

    def taking_over(self, source: Posture, frame: int) -> "Playback":
        """The animation from its start, blended in from `source`, where that has its root."""
        player, place = self.player, source.place.copy()
        place[:3, 3] += player.footing(source) - player.footing(
            player.posture(0)._replace(place=place)
        )
        seconds = max(player.collider.lead_in, JUMP_SECONDS)
        return replace(self, start=frame, seconds=seconds, source=source, place=place, held=None)


def shapes_of(colliders: Sequence[Collider], postures: Mapping[int, Posture]) -> dict[int, Floats]:
    """The (vertices, 3), in their own frames, of those that a simulation has given postures."""
    return {
        number: postures[number].vertices(collider.mesh)
        for number, collider in enumerate(colliders)
        if collider.mesh and number in postures
    }


def smooth(share: float) -> float:
    """From 0 to 1, starting and stopping gently."""
    return share * share * (3 - 2 * share)
