"""What dragging in the view does. A tool takes the left button; the camera gets the rest."""

from typing import Protocol

import numpy as np

from clothsim.app.picking import Ray, cast, meet_plane
from clothsim.app.session import Session
from clothsim.app.view import View
from clothsim.app.worker.messages import Hold
from clothsim.render.camera import Vector


class Tool(Protocol):
    def press(self, ray: Ray) -> bool:
        """Whether the tool takes this drag. If so, `move` and then `release` follow."""

    def move(self, ray: Ray) -> None: ...

    def release(self) -> None: ...


class GrabTool:
    """Pulls the cloth about in the plane that faces the camera."""

    def __init__(self, session: Session, view: View) -> None:
        self._session, self._view = session, view
        self._vertex = 0
        self._anchor = np.zeros(3)
        self._offset = np.zeros(3)
        """From the point clicked to the vertex held, so that taking hold does not tug."""

    def press(self, ray: Ray) -> bool:
        mesh, frame = self._session.mesh, self._session.frame
        if mesh is None or frame is None:
            return False
        hit = cast(ray, frame.positions, mesh.assembly.triangles)
        if hit is None:
            return False
        free = hit.vertices[~np.isin(hit.vertices, mesh.assembly.pinned)]
        if not len(free):
            return False
        self._vertex, self._anchor = int(free[0]), hit.point
        self._offset = frame.positions[self._vertex] - hit.point
        self._hold_at(hit.point)
        return True

    def move(self, ray: Ray) -> None:
        if self._session.held.vertex is None:
            # A reset or a new mesh has taken the cloth out of the user's hand.
            self._view.handle = None
        elif (point := meet_plane(ray, self._anchor, self._view.camera.axes[2])) is not None:
            self._hold_at(point)

    def release(self) -> None:
        self._session.hold(Hold())
        self._view.handle = None

    def _hold_at(self, point: Vector) -> None:
        self._view.handle = target = point + self._offset
        self._session.hold(Hold(self._vertex, tuple(target.tolist())))
