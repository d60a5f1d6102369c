"""Keeping a cloth in view when it goes further than the start camera allowed for."""

from dataclasses import replace

import numpy as np

from clothsim.render.camera import Camera, Vector

_FILL = 0.93
_HARD_FILL = 0.98
# Shares a frame of 1/60 s: the camera eases over about a third of a second. It follows an
# aim that follows the goal, so that it starts as gently as it stops.
_EASING = 0.1
_LOOK_AHEAD_FRAMES = 12


class Follower:
    """Eases a camera back and across when its subject nears the picture's edge, and only then."""

    def __init__(self, camera: Camera, aspect: float, frames: float = 1.0) -> None:
        """It is called once in so many `frames` of 1/60 s."""
        self._camera, self._aspect, self._frames = camera, aspect, frames
        self._goal, self._aim = replace(camera), replace(camera)
        self._middle: Vector | None = None

    def follow(self, points: Vector, azimuth: float) -> None:
        """Move the camera for the next picture's (N, 3) points, which it sees from this side."""
        camera, goal, middle = self._camera, self._goal, points.mean(axis=0)
        goal.azimuth = azimuth
        # Only the cloth's drift as a whole is extrapolated; a whipping hem would overshoot.
        step = middle - (middle if self._middle is None else self._middle)
        self._middle, drift = middle, _LOOK_AHEAD_FRAMES / self._frames * step
        if goal.distance_to_see(points, self._aspect, _FILL) > goal.distance:
            distance = goal.distance
            goal.frame(np.concatenate([points, points + drift]), self._aspect, 0.9 * _FILL)
            goal.distance = max(goal.distance, distance)
        share = 1 - (1 - _EASING) ** self._frames
        for follower, leader in ((self._aim, goal), (camera, self._aim)):
            follower.target = follower.target + share * (leader.target - follower.target)
            follower.distance += share * (leader.distance - follower.distance)
        least = replace(camera, azimuth=azimuth).distance_to_see(points, self._aspect, _HARD_FILL)
        camera.distance = max(camera.distance, least)
