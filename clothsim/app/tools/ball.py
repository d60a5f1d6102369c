"""Throwing a ball."""

import numpy as np
from imgui_bundle import imgui

from clothsim.app import theme
from clothsim.app.edits import with_ball_thrown
from clothsim.app.picking import meet_plane
from clothsim.app.tools.tool import Pointer, Tool


class BallTool(Tool):
    """The ball joins the scene's colliders, so it is saved, undone and removed as they are."""

    name, help = "ball", "Ball: click to throw one there"
    icon, key = theme.Icon.BALL, imgui.Key.o

    def press(self, pointer: Pointer) -> bool:
        stage, camera, ray = self._view.stage, pointer.camera, pointer.ray
        hit = self._cloth_under(pointer)
        target = hit.point if hit else meet_plane(ray, camera.target, camera.axes[2])
        if stage is None or target is None:
            return False
        size = float(np.ptp(stage.positions, axis=0).max())
        self._session.edit(with_ball_thrown(self._session.scene, ray.origin, target, size))
        return True
