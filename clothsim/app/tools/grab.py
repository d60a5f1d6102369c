"""The hand."""

import numpy as np
from imgui_bundle import imgui

from clothsim.app.panels import theme
from clothsim.app.session import Session
from clothsim.app.tools.mover import Mover
from clothsim.app.tools.tool import Pointer, Tool, drawable
from clothsim.app.viewport.picking import meet_plane
from clothsim.app.viewport.view import View
from clothsim.app.worker.messages import Hold
from clothsim.render.camera import Vector


class GrabTool(Tool):
    """Pulls the cloth, or a collider, about in the plane that faces the camera."""

    name, help = "grab", "Grab: drag cloth or a collider"
    icon, key = theme.Icon.HAND, imgui.Key.g

    def __init__(self, session: Session, view: View, mover: Mover) -> None:
        super().__init__(session, view)
        self._mover = mover
        self._vertex: int | None = None
        """None while it is a collider that is held."""
        self._anchor = np.zeros(3)
        """The point clicked, less the travel."""
        self._offset = np.zeros(3)
        """From the point clicked to the vertex held, so that taking hold does not tug."""

    def press(self, pointer: Pointer) -> bool:
        mesh, frame = self._session.mesh, self._session.frame
        hit, solid = self._cloth_under(pointer), self._mover.under(pointer.ray)
        if solid and (hit is None or solid[1].distance < hit.distance):
            self._vertex, self._anchor = None, solid[1].point - self._travel
            return self._mover.take(solid[0])
        if hit is None or mesh is None or frame is None:
            return False
        free = hit.vertices[~np.isin(hit.vertices, mesh.assembly.pinned)]
        if not len(free):
            return False
        self._vertex, self._anchor = int(free[0]), hit.point - self._travel
        self._offset = frame.positions[self._vertex] - hit.point
        self._hold_at(hit.point)
        return True

    def move(self, pointer: Pointer) -> None:
        anchor = self._anchor + self._travel
        point = meet_plane(pointer.ray, anchor, pointer.camera.axes[2])
        if self._vertex is not None and self._session.held.vertex is None:
            # A reset or a new mesh has taken the cloth out of the user's hand.
            self._view.handle = None
        elif point is not None and self._vertex is None:
            self._view.handle = point
            self._mover.shift(point - anchor)
        elif point is not None:
            self._hold_at(point)

    def release(self) -> None:
        self._session.hold(Hold())
        self._mover.let_go()
        self._view.handle = None

    def decorate(self, pointer: Pointer, canvas: imgui.ImDrawList) -> None:
        """A ring round the hand, and a line to the cloth when that cannot keep up."""
        frame, vertex = self._session.frame, self._session.held.vertex
        if self._view.handle is None or frame is None:
            return
        colour, hand = imgui.get_color_u32(theme.ACCENT), pointer.project(self._view.handle)
        if np.isfinite(hand).all():
            canvas.add_circle(drawable(hand), theme.em(1.1), colour, thickness=theme.em(0.12))
        if vertex is not None and vertex < len(frame.positions):
            cloth = pointer.project(frame.positions[vertex])
            if np.isfinite(hand + cloth).all():
                canvas.add_line(drawable(cloth), drawable(hand), colour, theme.em(0.12))

    def _hold_at(self, point: Vector) -> None:
        self._view.handle = target = point + self._offset
        self._session.hold(Hold(self._vertex, tuple(target.tolist())))
