"""Keeping a cloth in view when it goes further than the start camera allowed for."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from clothsim.render.camera import Camera
from clothsim.render.scenery.parts import Scenery, outline_indices

_FILL = 0.9
_HARD_FILL = 0.98
# Shares a frame of 1/60 s: the camera eases over about a third of a second. It follows an
# aim that follows the goal, so that it starts as gently as it stops.
_EASING = 0.1
_LOOK_AHEAD_FRAMES = 12


def centre_turntable(camera: Camera, scenery: Scenery, aspect: float) -> None:
    """Aim at the middle of the scenery, from far enough to see all of it from every side."""
    camera.target = (scenery.reach.min(axis=0) + scenery.reach.max(axis=0)) / 2
    sides = (replace(camera, azimuth=azimuth) for azimuth in range(0, 360, 15))
    camera.distance = max(side.distance_to_see(scenery.reach, aspect) for side in sides)


class Follower:
    """Eases a camera back and across when the cloth nears the picture's edge, and only then."""

    def __init__(self, scenery: Scenery, camera: Camera, aspect: float) -> None:
        self._camera, self._aspect = camera, aspect
        self._count, self._outline = len(scenery.positions), outline_indices(scenery.positions)
        self._previous = scenery.positions[self._outline].astype(np.float64)
        self._goal = Camera(camera.target, camera.distance, camera.azimuth, camera.elevation)
        self._goal.field_of_view = camera.field_of_view
        self._aim = replace(self._goal)

    def follow(self, positions: NDArray[np.float32]) -> None:
        """Move the camera for the next frame's (vertices, 3) positions."""
        is_recut = len(positions) != self._count
        if is_recut:
            self._count, self._outline = len(positions), outline_indices(positions)
        points = positions.take(self._outline, axis=0).astype(np.float64, order="F")
        if is_recut:
            self._previous = points
        if not np.isfinite(points).all():
            return
        camera, goal = self._camera, self._goal
        goal.azimuth = camera.azimuth
        # Only the cloth's drift as a whole is extrapolated; a whipping hem would overshoot.
        drift = _LOOK_AHEAD_FRAMES * (points - self._previous).mean(axis=0)
        self._previous = points
        if goal.distance_to_see(points, self._aspect, _FILL) > goal.distance:
            distance = goal.distance
            goal.frame(np.concatenate([points, points + drift]), self._aspect, 0.9 * _FILL)
            goal.distance = max(goal.distance, distance)
        for follower, leader in ((self._aim, goal), (camera, self._aim)):
            follower.target = follower.target + _EASING * (leader.target - follower.target)
            follower.distance += _EASING * (leader.distance - follower.distance)
        camera.distance = max(
            camera.distance, camera.distance_to_see(points, self._aspect, _HARD_FILL)
        )
