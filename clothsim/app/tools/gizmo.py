"""Choosing a collider, and moving, turning and resizing it with handles."""

import math
from dataclasses import replace

import numpy as np
from imgui_bundle import imgui

from clothsim.app.panels import theme
from clothsim.app.session import Session
from clothsim.app.tools.handles import Handle, handle_under, handles_at
from clothsim.app.tools.mover import Mover
from clothsim.app.tools.tool import Pointer, Tool, drawable
from clothsim.app.viewport.picking import along_line, meet_plane
from clothsim.app.viewport.view import View
from clothsim.model.motion import transformed
from clothsim.render.camera import Vector

_SNAP_DEGREES = 15
_AWAY = 0.2  # of a body's size
_FACTORS = (0.1, 10.0)  # in one drag


class ColliderTool(Tool):
    """It sees through cloth, so that a covered collider can be reached."""

    name, help = "colliders", "Colliders: add, move, turn and resize"
    icon, key = theme.Icon.CUBE, imgui.Key.c

    def __init__(self, session: Session, view: View, mover: Mover) -> None:
        super().__init__(session, view)
        self._mover = mover
        self._held: Handle | None = None
        """None while it is the collider itself that is held, or nothing."""
        self._centre = self._anchor = np.zeros(3)
        """Where the gizmo was at the press, and the point that the mouse took, less the travel."""
        self._reading = ""
        self._waits = False
        """Whether a handle is held, but the last edit has to show before the collider can be."""

    def press(self, pointer: Pointer) -> bool:
        view, origin = self._view, self._origin()
        handle = handle_under(pointer.place, self.handles(pointer))
        if handle is None or origin is None or view.selected is None:
            if found := self._mover.under(pointer.ray, planes=True):
                view.selected, self._anchor = found[0], found[1].point - self._travel
                return self._mover.take(found[0])
            return False
        self._centre = origin - self._travel
        if (anchor := self._point(pointer, handle)) is None:
            return False
        self._waits = not self._mover.take(view.selected)
        self._held, self._anchor = handle, anchor
        return True

    def move(self, pointer: Pointer) -> None:
        held, selected = self._held, self._view.selected
        if self._waits and selected is not None:
            self._waits = not self._mover.take(selected)
        if self._waits or (point := self._point(pointer, held)) is None:
            return
        before, after = self._anchor - self._centre, point - self._centre
        if held is None or held.kind == "move":
            self._mover.shift(after - before)
        elif held.kind == "turn":
            angle = math.degrees(math.atan2(np.cross(before, after)[held.axis], before @ after))
            step = _SNAP_DEGREES if imgui.get_io().key_ctrl else 1
            degrees = step * round(angle / step)
            self._reading = f"{degrees}°"
            self._mover.turn(held.axis, degrees)
        else:
            factor = round(float(np.clip(math.hypot(*after) / math.hypot(*before), *_FACTORS)), 2)
            self._reading = f"× {factor:.2f}"
            self._mover.resize(factor)

    def release(self) -> None:
        self._held, self._reading, self._waits = None, "", False
        self._mover.let_go()

    def decorate(self, pointer: Pointer, canvas: imgui.ImDrawList) -> None:
        handles = self.handles(pointer)
        lit = self._held or handle_under(pointer.place, handles)
        for handle in handles:
            is_lit = lit is not None and (handle.kind, handle.axis) == (lit.kind, lit.axis)
            if is_lit or self._held is None or self._held.kind == "move":
                handle.draw(canvas, is_lit)
        if (
            self._reading
            and np.isfinite(centre := pointer.project(self._centre + self._travel)).all()
        ):
            colour = imgui.get_color_u32(theme.TEXT)
            canvas.add_line(drawable(centre), drawable(pointer.place), colour, theme.em(0.08))
            imgui.set_tooltip(self._reading)

    def handles(self, pointer: Pointer) -> list[Handle]:
        number, origin = self._view.selected, self._origin()
        if number is None or origin is None:
            return []
        handles = handles_at(origin, self._session.scene.collider[number].shape, pointer)
        # A body turns and grows about the place where it started, which would fling it from here.
        is_away = self._walked(number).any()
        return [handle for handle in handles if handle.kind == "move" or not is_away]

    def _point(self, pointer: Pointer, handle: Handle | None) -> Vector | None:
        """What the mouse points at, on the line or in the plane that a handle works in."""
        facing = pointer.camera.axes[2]
        ray = replace(pointer.ray, origin=pointer.ray.origin - self._travel)
        if handle is None:
            return meet_plane(ray, self._anchor, facing)
        axis = np.eye(3)[handle.axis]
        if handle.kind != "move":
            return meet_plane(ray, self._centre, axis if handle.kind == "turn" else facing)
        distance = along_line(ray, self._centre, axis)
        return None if distance is None else self._centre + distance * axis

    def _origin(self) -> Vector | None:
        number, poses = self._view.selected, self._view.poses()
        if number is None or number >= len(poses):
            return None
        collider = self._session.shown_scene.collider[number]
        middle = collider.middle + self._walked(number)
        return None if collider.mass else transformed(middle, poses[number])

    def _walked(self, number: int) -> Vector:
        """(3,) in its own frame: how far its animation has taken it, or 0 if that is not far."""
        shape = self._view.shapes.get(number)
        if shape is None or (mesh := self._session.shown_scene.collider[number].mesh) is None:
            return np.zeros(3)
        walked: Vector = shape.mean(axis=0) - mesh.positions.mean(axis=0)
        is_far = np.linalg.norm(walked) > _AWAY * np.ptp(mesh.positions, axis=0).max()
        return walked if is_far else np.zeros(3)
