"""Choosing a collider, and moving it with arrows along the world's axes."""

import numpy as np
from imgui_bundle import imgui

from clothsim.app import theme
from clothsim.app.picking import along_line, meet_plane
from clothsim.app.session import Session
from clothsim.app.theme import em
from clothsim.app.tools.mover import Mover
from clothsim.app.tools.tool import Pointer, Tool, drawable
from clothsim.app.view import View
from clothsim.render.camera import Vector

_LENGTH = 0.15  # of the view's height
_REACH = 0.6  # lines of text


class ColliderTool(Tool):
    """It sees through cloth, so that a covered collider can be reached."""

    name, help = "colliders", "Colliders: add, move and remove"
    icon, key = theme.Icon.CUBE, imgui.Key.c

    def __init__(self, session: Session, view: View, mover: Mover) -> None:
        super().__init__(session, view)
        self._mover = mover
        self._axis: int | None = None
        self._anchor = np.zeros(3)

    def press(self, pointer: Pointer) -> bool:
        view, origin = self._view, self._origin()
        self._axis = self._arrow_under(pointer)
        if self._axis is not None and origin is not None and view.selected is not None:
            direction = np.eye(3)[self._axis]
            self._anchor = origin + (along_line(pointer.ray, origin, direction) or 0) * direction
            return self._mover.take(view.selected)
        if found := self._mover.under(pointer.ray, planes=True):
            view.selected, self._anchor = found[0], found[1].point
            return self._mover.take(found[0])
        return False

    def move(self, pointer: Pointer) -> None:
        if self._axis is not None:
            direction = np.eye(3)[self._axis]
            if (distance := along_line(pointer.ray, self._anchor, direction)) is not None:
                self._mover.shift(distance * direction)
        elif (point := meet_plane(pointer.ray, self._anchor, pointer.camera.axes[2])) is not None:
            self._mover.shift(point - self._anchor)

    def release(self) -> None:
        self._axis = None
        self._mover.let_go()

    def decorate(self, pointer: Pointer, canvas: imgui.ImDrawList) -> None:
        lit = self._arrow_under(pointer) if self._axis is None else self._axis
        for axis, (start, tip) in self.arrows(pointer).items():
            colour = imgui.get_color_u32(theme.TEXT if axis == lit else theme.AXES[axis])
            forward = em(0.9) * (tip - start) / np.linalg.norm(tip - start)
            neck, across = tip - forward, 0.42 * forward[::-1] * (1, -1)
            head = drawable(tip), drawable(neck + across), drawable(neck - across)
            outline = imgui.get_color_u32(theme.CARD)
            canvas.add_line(drawable(start), drawable(neck), outline, em(0.36))
            canvas.add_triangle(*head, outline, em(0.16))
            canvas.add_line(drawable(start), drawable(neck), colour, em(0.2))
            canvas.add_triangle_filled(*head, colour)
            canvas.add_circle_filled(drawable(start), em(0.3), imgui.get_color_u32(theme.TEXT))

    def arrows(self, pointer: Pointer) -> dict[int, tuple[Vector, Vector]]:
        """The start and tip on screen of each axis that is not seen end-on."""
        if (origin := self._origin()) is None:
            return {}
        camera = pointer.camera
        length = _LENGTH * 2 * camera.slopes(1.0)[1] * ((camera.eye - origin) @ camera.axes[2])
        start, tips = pointer.project(origin), pointer.project(origin + length * np.eye(3))
        spans = np.linalg.norm(tips - start, axis=1)
        return {axis: (start, tips[axis]) for axis in range(3) if spans[axis] > em(1.2)}

    def _origin(self) -> Vector | None:
        number, poses = self._view.selected, self._view.poses()
        if number is None or number >= len(poses):
            return None
        collider = self._session.shown_scene.collider[number]
        if collider.mass:
            return None
        # A mesh's own origin can be far from it.
        mesh = collider.mesh
        middle = mesh.positions[:: len(mesh) // 512 + 1].mean(axis=0) if mesh else np.zeros(3)
        return np.asarray(poses[number] @ np.append(middle, 1))

    def _arrow_under(self, pointer: Pointer) -> int | None:
        gaps = {}
        for axis, (start, tip) in self.arrows(pointer).items():
            shaft, to_mouse = tip - start, pointer.place - start
            nearest = np.clip(to_mouse @ shaft / (shaft @ shaft), 0.25, 1) * shaft
            if (gap := float(np.linalg.norm(to_mouse - nearest))) < em(_REACH):
                gaps[axis] = gap
        return min(gaps, key=gaps.__getitem__, default=None)
