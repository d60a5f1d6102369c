"""Throwing a ball."""

import numpy as np
from imgui_bundle import imgui

from clothsim.app.panels import theme
from clothsim.app.tools.edits import with_ball_thrown
from clothsim.app.tools.tool import Pointer, Tool
from clothsim.app.viewport.picking import meet_plane


class BallTool(Tool):
    """The ball joins the scene's colliders, so it is saved, undone and removed as they are."""

    name, help = "ball", "Ball: click to throw one there"
    icon, key = theme.Icon.BALL, imgui.Key.o

    def press(self, pointer: Pointer) -> bool:
        scenery, camera, ray = self._view.scenery, pointer.camera, pointer.ray
        hit = self._cloth_under(pointer)
        target = hit.point if hit else meet_plane(ray, camera.target, camera.axes[2])
        if scenery is None or target is None:
            return False
        size = float(np.ptp(scenery.positions, axis=0).max())
        self._session.edit(with_ball_thrown(self._session.scene, ray.origin, target, size))
        return True
