"""Keeping pace with a body that walks off in the cloth."""

import numpy as np
from numpy.typing import NDArray

from clothsim.render.camera import Vector
from clothsim.render.scenery.parts import Scenery, Shapes

_LEVEL = np.array([1.0, 0.0, 1.0])
# Shares of the body's size.
_LEASH = 0.07  # It sways this far without moving the camera.
_NEAR = 0.5  # Cloth that it wears is this close.
# An alpha-beta filter, critically damped at 4 rad/s. Unlike easing, it does not lag a steady walk.
_ALPHA, _BETA = 0.125, 0.0042
_LONGEST_GAP = 10  # frames, beyond which it is a jump


class Tracker:
    """How far the camera and the studio have gone along the floor: `travel`, (3,) m."""

    def __init__(self) -> None:
        self.travel, self._velocity, self._anchor = np.zeros((3, 3))
        self._frame: int | None = None

    def follow(
        self,
        frame: int,
        scenery: Scenery,
        positions: NDArray[np.float32],
        poses: Vector,
        shapes: Shapes,
    ) -> Vector:
        """Take in a frame, and return the change in `travel`. After a jump in time, it jumps."""
        if not (shapes or self.travel.any()):
            self._frame = frame
            return self.travel
        earlier, gap = self.travel, -1 if self._frame is None else frame - self._frame
        self._frame = frame
        if wearer := _wearer(scenery, positions, poses, shapes):
            walked, size = wearer
            pull = walked - self._anchor
            length = max(float(np.linalg.norm(pull)), _LEASH * size)
            self._anchor = self._anchor + pull * (1 - _LEASH * size / length)
        if frame == 0 and not (wearer and np.linalg.norm(wearer[0]) > _LEASH * wearer[1]):
            self._anchor = np.zeros(3)
        if not 0 <= gap <= _LONGEST_GAP or frame == 0:
            self.travel, self._velocity = self._anchor, np.zeros(3)
        else:
            for _ in range(gap):
                miss = self._anchor - self.travel - self._velocity
                self.travel = self.travel + self._velocity + _ALPHA * miss
                self._velocity = self._velocity + _BETA * miss
        return self.travel - earlier


def _wearer(
    scenery: Scenery, positions: NDArray[np.float32], poses: Vector, shapes: Shapes
) -> tuple[Vector, float] | None:
    """How far its animation has taken the body that carries the cloth, (3,), and its size, m."""
    stride = len(positions) // 512 + 1
    cloth = positions[::stride].mean(axis=0, dtype=np.float64) * _LEVEL
    carried = np.linalg.norm(cloth - scenery.positions[::stride].mean(axis=0) * _LEVEL)
    for prop in scenery.props:
        if prop.shape.skin and prop.collider in shapes:
            stride, pose = len(prop.shape.skin.mesh) // 512 + 1, poses[prop.collider]
            rest, now = (
                vertices[::stride] @ pose[:, :3].T + pose[:, 3]
                for vertices in (prop.shape.skin.mesh.positions, shapes[prop.collider])
            )
            size, middle = float(np.ptp(rest, axis=0).max()), now.mean(axis=0) * _LEVEL
            walked = middle - rest.mean(axis=0) * _LEVEL
            # A curtain that it passes is near too, but stays where it was.
            if np.linalg.norm(
                middle - cloth
            ) < _NEAR * size and 2 * carried + _LEASH * size > np.linalg.norm(walked):
                return walked, size
    return None
