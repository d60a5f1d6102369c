"""What moves by script and not by force: pins and colliders, which can also be dragged."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from clothsim.geometry.rigging.skinning import mapped
from clothsim.model.assembly import Assembly
from clothsim.model.motion import transformed
from clothsim.model.scene import FRAME_SECONDS, Scene
from clothsim.physics.drags import Drags
from clothsim.physics.stages import layout
from clothsim.physics.state import Arrays, Vectors
from clothsim.physics.tables.contact.colliders import ColliderNodes, balls_of, solids_of
from clothsim.physics.tables.stability import Floats


class Script:
    def __init__(
        self, scene: Scene, assembly: Assembly, nodes: ColliderNodes, first_node: int
    ) -> None:
        self._colliders, self._nodes, self._starts = scene.collider, nodes, assembly.positions
        self.collider_count = len(scene.collider)
        self.moves_colliders = any(collider.moves for collider in scene.collider)
        self.balls = balls_of(scene.collider)  # They have nodes, but no script.
        self.ball_starts = ball_starts(scene)
        pins = [
            (pin, vertices)
            for cloth, part in zip(scene.cloth, assembly.parts, strict=True)
            for pin, vertices in zip(cloth.pins, part.pins, strict=True)
        ]
        self.pin_count = len(pins)
        self._scripted = [
            (number, pin, _without_copies(assembly, vertices))
            for number, (pin, vertices) in enumerate(pins)
            if pin.moves
        ]
        motion_of = np.full(len(assembly.positions), -1, np.int32)
        moves = np.zeros(len(assembly.positions), bool)
        for number, (pin, vertices) in sorted(enumerate(pins), key=lambda found: found[1][0].moves):
            motion_of[vertices], moves[vertices] = number, pin.moves
        moving, still = np.flatnonzero(moves), np.flatnonzero((motion_of >= 0) & ~moves)
        self._moving, self._still, self._still_motions = moving, still, motion_of[still]
        driven = np.arange(len(self.balls), len(nodes.owners))
        # The columns of `pins`: moving pins, then colliders, then pins that move only if dragged.
        self.moving_pins = len(moving)
        self.still_pins = range(len(moving) + len(driven), len(moving) + len(driven) + len(still))
        # The columns of `pin_motions`: pins, then colliders, then the bones of each rig.
        self._rigs = {
            number: each.mesh.rig
            for number, each in enumerate(scene.collider)
            if each.mesh and each.mesh.rig
        }
        self.width = max((rig.bones.shape[1] for rig in self._rigs.values()), default=1)
        motions = np.zeros((self.width, self.still_pins.stop), np.int32)
        weights = np.zeros(motions.shape)
        motions[0] = np.hstack(
            [motion_of[moving], nodes.owners[driven] + len(pins), motion_of[still]]
        )
        weights[0], count = 1, len(pins) + len(scene.collider)
        for number, rig in self._rigs.items():
            own = (
                slice(rig.bones.shape[1]),
                len(moving) + np.flatnonzero(nodes.owners[driven] == number),
            )
            motions[own], weights[own] = count + rig.bones.T, rig.weights.T
            count += len(rig.binds)
        self.tables: Arrays = {
            "pins": np.vstack([np.hstack([moving, first_node + driven, still]), motions]),
            "pin_weights": weights,
            "pin_starts": self.starts(Drags()),
            "pin_motions": np.zeros((12, count)),
        }

    @cached_property
    def collider_radii(self) -> Floats:
        """(colliders,), m: how far each reaches from its middle, as far as cloth may meet it."""
        low, high = self._starts.min(axis=0), self._starts.max(axis=0)
        radii = np.empty(self.collider_count)
        for number, each in enumerate(self._colliders):
            apart = transformed(each.middle, each.placement()) - (low + high) / 2
            radii[number] = min(each.reach, math.hypot(*apart) + math.dist(low, high))
        return radii + 1e-9

    def anchors_holding(self, positions: Vectors, drags: Drags) -> Vectors | None:
        """`Drags.anchors` under which each pin without a script stays where it is."""
        anchors = self._anchors(drags)
        held = positions[self._still]
        if drags.pins is not None:
            held = held - drags.pins[0, self._still_motions]
        strays = ~np.isclose(held, anchors[self._still], rtol=1e-5, atol=1e-5).all(axis=1)
        if not strays.any():
            return drags.anchors
        anchors = anchors.copy()
        anchors[self._still[strays]] = held[strays]
        return anchors

    def collider_poses(self, frame: int, drags: Drags) -> Floats:
        """(colliders, 3, 4) at the start of a frame."""
        poses = [
            each.pose(frame * FRAME_SECONDS, drags.displacement(number))
            for number, each in enumerate(self._colliders)
        ]
        return np.reshape(poses, (-1, 3, 4))

    def collider_positions(self, frame: int, drags: Drags) -> Floats:
        """(collider nodes, 3), m, at the start of a frame."""
        points = self._points(drags)
        for number in drags.figures.postures:
            points[self._nodes.owners == number] = drags.figures.vertices(number)
        return mapped(points, self.collider_poses(frame, drags)[self._nodes.owners])

    def starts(self, drags: Drags) -> Floats:
        """The table `pin_starts`."""
        anchors, points = self._anchors(drags), self._points(drags)
        for number in drags.figures.postures:
            points[self._nodes.owners == number] = drags.figures.points(number)
        return np.vstack([anchors[self._moving], points[len(self.balls) :], anchors[self._still]]).T

    def motions(self, frame: int, drags: Drags) -> Floats:
        """The table `pin_motions` for the step that ends at `frame`."""
        maps = np.tile(np.eye(3, 4), (self.pin_count, 1, 1))
        for number, pin, vertices in self._scripted:
            centre = self._anchors(drags)[vertices].mean(axis=0, dtype=np.float64)
            maps[number] = pin.transform(frame * FRAME_SECONDS, centre)
        if drags.pins is not None:
            maps[:, :, 3] += drags.pins[0]
        poses, figures = self.collider_poses(frame, drags), drags.figures
        for number, posture in figures.postures.items():
            poses[number] = poses[number] @ posture.place
        bones = [poses[number] @ figures.bones(number, rig) for number, rig in self._rigs.items()]
        return np.vstack([maps, poses, *bones]).T.reshape(12, -1)

    def _anchors(self, drags: Drags) -> Vectors:
        return self._starts if drags.anchors is None else drags.anchors

    def _points(self, drags: Drags) -> Floats:
        """The nodes in their colliders' frames. A solid's markers stay 1 m apart at any size."""
        points, first = self._nodes.points.copy(), len(self.balls)
        if drags.reshapes is None:
            return points
        markers = slice(first, first + 4 * len(solids_of(self._colliders)))
        points[markers] /= drags.reshapes[0, self._nodes.owners[markers], 3:]
        return points


def ball_starts(scene: Scene) -> Vectors:
    """(balls, 9): their rows of `current`."""
    balls = [collider for collider in scene.collider if collider.mass]
    starts = np.zeros((len(balls), 9), np.float32)
    for start, ball in zip(starts, balls, strict=True):
        start[layout.POSITION :][:3], start[layout.VELOCITY :][:3] = ball.position, ball.velocity
    return starts


def _without_copies(assembly: Assembly, vertices: NDArray[np.int32]) -> NDArray[np.int32]:
    """So that a cut does not move a pin's pivot."""
    return vertices[np.unique(assembly.origins[vertices], return_index=True)[1]]
