"""What moves by script and not by force: pins and colliders, which can also be dragged."""

import numpy as np
from numpy.typing import NDArray

from clothsim.model.assembly import Assembly
from clothsim.model.scene import FRAME_SECONDS, Scene
from clothsim.physics.drags import Drags
from clothsim.physics.stages import layout
from clothsim.physics.tables.contact.colliders import ColliderNodes, balls_of
from clothsim.physics.tables.stability import Floats


class Script:
    def __init__(
        self, scene: Scene, assembly: Assembly, nodes: ColliderNodes, first_node: int
    ) -> None:
        self._colliders, self._nodes = scene.collider, nodes
        self.collider_count = len(scene.collider)
        self.balls = balls_of(scene.collider)  # They have nodes, but no script.
        self.ball_starts = np.zeros((len(self.balls), 9), np.float32)  # rows of `current`
        for start, number in zip(self.ball_starts, self.balls, strict=True):
            start[layout.POSITION :][:3] = scene.collider[number].position
            start[layout.VELOCITY :][:3] = scene.collider[number].velocity
        pins = [
            (pin, vertices)
            for cloth, part in zip(scene.cloth, assembly.parts, strict=True)
            for pin, vertices in zip(cloth.pins, part.pins, strict=True)
        ]
        self._pins = [(pin, _centre(assembly, vertices)) for pin, vertices in pins]
        motion_of = np.full(len(assembly.positions), -1, np.int32)
        moves = np.zeros(len(assembly.positions), bool)
        for number, (pin, vertices) in sorted(enumerate(pins), key=lambda found: found[1][0].moves):
            motion_of[vertices], moves[vertices] = number, pin.moves
        moving, still = np.flatnonzero(moves), np.flatnonzero((motion_of >= 0) & ~moves)
        driven = np.arange(len(self.balls), len(nodes.owners))
        # The columns of `pins`: moving pins, then colliders, then pins that move only if dragged.
        self.moving_pins = len(moving)
        self.still_pins = range(len(moving) + len(driven), len(moving) + len(driven) + len(still))
        motions = motion_of[moving], nodes.owners[driven] + len(pins), motion_of[still]
        starts = assembly.positions[moving], nodes.points[driven], assembly.positions[still]
        self.tables: dict[str, NDArray[np.generic]] = {
            "pins": np.array([np.hstack([moving, first_node + driven, still]), np.hstack(motions)]),
            "pin_starts": np.vstack(starts).T,
            "pin_motions": np.zeros((12, len(pins) + len(scene.collider))),
        }
        self.pin_count = len(pins)
        self._still = [
            (number, vertices, assembly.positions[vertices])
            for number, (pin, vertices) in enumerate(pins)
            if not pin.moves
        ]
        self.moves_colliders = any(collider.moves for collider in scene.collider)

    def first_pin_drags(self, positions: NDArray[np.float32]) -> Floats:
        """`Drags.pins` before any has moved. A pin that was added on the way stays where it is."""
        drags = np.zeros((2, self.pin_count, 3))
        for number, vertices, starts in self._still:
            drags[:, number] = (positions[vertices] - starts).mean(axis=0)
        return drags

    def collider_poses(self, frame: int, drags: Drags) -> Floats:
        """(colliders, 3, 4) at the start of a frame."""
        poses = np.reshape(
            [each.pose(frame * FRAME_SECONDS) for each in self._colliders], (-1, 3, 4)
        )
        poses[:, :, 3] += 0 if drags.colliders is None else drags.colliders[0]
        return poses

    def collider_positions(self, frame: int, drags: Drags) -> Floats:
        """(collider nodes, 3), m, at the start of a frame."""
        poses = self.collider_poses(frame, drags)[self._nodes.owners]
        positions: Floats = np.einsum("nij,nj->ni", poses[:, :, :3], self._nodes.points)
        return positions + poses[:, :, 3]

    def motions(self, frame: int, drags: Drags) -> Floats:
        """The table `pin_motions` for the step that ends at `frame`."""
        time = frame * FRAME_SECONDS
        maps = [
            pin.transform(time, centre) if pin.moves else np.eye(3, 4) for pin, centre in self._pins
        ]
        if drags.pins is not None:
            for affine, offset in zip(maps, drags.pins[0], strict=True):
                affine[:, 3] += offset
        poses = self.collider_poses(frame, drags)
        return np.transpose([each.T.ravel() for each in (*maps, *poses)])


def _centre(assembly: Assembly, vertices: NDArray[np.int32]) -> Floats:
    """Copies do not count, so that a cut does not move a pin's pivot."""
    once = vertices[np.unique(assembly.origins[vertices], return_index=True)[1]]
    centre: Floats = assembly.positions[once].mean(axis=0, dtype=np.float64)
    return centre
