"""Moving a collider: through the simulation first, so that it pushes cloth, then in the scene."""

import numpy as np

from clothsim.app.session import Session
from clothsim.app.tools.edits import with_collider_moved
from clothsim.app.tools.shaper import Shaper
from clothsim.app.viewport.picking import Hit, Ray, cast
from clothsim.app.viewport.view import View
from clothsim.app.worker.messages import Frame, Shift
from clothsim.model.collider import Collider
from clothsim.model.motion import transformed
from clothsim.model.scene import FRAME_SECONDS
from clothsim.render.camera import Vector

_FARTHEST = 1e3  # m from its path
_CLOSE = 1e-6  # m


class Mover:
    """A collider that is let go travels on to where it was left; the scene then takes that over."""

    def __init__(self, session: Session, view: View, shaper: Shaper) -> None:
        self._session, self._view, self._shaper = session, view, shaper
        self._moving: tuple[int, Collider] | None = None
        self._start = self._offset = np.zeros(3)
        self._held = self._sent = False
        self._asked_at: Frame | None = None
        """The frame that was on show when the worker was last told anything."""

    def under(self, ray: Ray, *, planes: bool = False) -> tuple[int, Hit] | None:
        """The nearest collider along a ray. The floor is never one."""
        scenery, frame = self._view.scenery, self._session.frame
        if scenery is None or frame is None:
            return None
        hits = []
        for prop in scenery.props:
            points = transformed(prop.shape.positions, frame.poses[prop.collider])
            if (planes or not prop.endless) and (hit := cast(ray, points, prop.shape.triangles)):
                hits.append((prop.collider, hit))
        return min(hits, key=lambda found: found[1].distance, default=None)

    def take(self, number: int) -> bool:
        """Take hold of a collider, unless the frame on show is behind the edits to colliders."""
        session = self._session
        if self._shaper.busy or session.shown_scene.collider != session.scene.collider:
            return False
        if session.scene.collider[number].mass:  # A ball follows no path to be moved from.
            return False
        if self._moving and self._moving[0] != number:
            self.settle(now=True)
            self._start = np.zeros(3)
        else:
            self._start = self._shown_offset(number)
        self._moving, self._held = (number, session.scene.collider[number]), True
        self.shift(np.zeros(3))
        return True

    def shift(self, by: Vector) -> None:
        """Ask for a place, (3,) m from where it was taken."""
        self._offset = (self._start + by).clip(-_FARTHEST, _FARTHEST)

    def let_go(self) -> None:
        self._held = False

    def settle(self, *, now: bool = False) -> None:
        """Call it every redraw."""
        session = self._session
        if session.frame is not self._asked_at:
            self._view.displaced = None
        if self._moving is None:
            return
        number, collider = self._moving
        if any(
            scene.collider[number : number + 1] != (collider,)
            for scene in (session.scene, session.shown_scene)
        ):
            self._moving = self._view.displaced = None  # An undo or a new scene took it away.
            return
        behind = self._offset - self._shown_offset(number)
        arrived = np.abs(behind).max() < _CLOSE
        self._view.displaced = (number, behind) if session.paused else None
        if now or (not self._held and (session.paused or arrived)):
            self._moving = None
            if np.abs(self._offset).max() > _CLOSE:
                session.edit(with_collider_moved(session.scene, number, self._offset))
            elif self._sent:
                session.send(Shift(number, (0.0, 0.0, 0.0)))
            self._sent = False
        elif (
            not session.paused
            and session.frame is not self._asked_at
            and (self._sent or not arrived)
        ):
            # Once a frame, because a restart or another worker forgets it.
            x, y, z = self._offset.tolist()
            self._sent = session.send(Shift(number, (x, y, z)))
        self._asked_at = session.frame

    def _shown_offset(self, number: int) -> Vector:
        frame = self._session.frame
        assert frame is not None
        scripted = self._session.shown_scene.collider[number].pose(frame.number * FRAME_SECONDS)
        return np.asarray(frame.poses[number, :, 3] - scripted[:, 3])
