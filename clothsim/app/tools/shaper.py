"""Turning and resizing a collider, as a series of small edits, so that cloth can give way."""

import numpy as np

from clothsim.app.edits import with_collider_reshaped
from clothsim.app.session import Session
from clothsim.render.camera import Vector


class Shaper:
    """Lasts for one drag. Every change is from the collider as it was when that began."""

    def __init__(self, session: Session, number: int) -> None:
        self._session, self._number = session, number
        self._original = self._latest = session.scene.collider[number]
        self._wanted = self._applied = ((0.0, 0.0, 0.0), 1.0)

    def ask(self, degrees: Vector, factor: float) -> None:
        """For a turn about a (3,) vector in the world, by its length, and a factor on the size."""
        self._wanted = tuple(degrees), factor
        session, frame = self._session, self._session.frame
        # An edit rebuilds the tables, so a stream of them would leave no time for a step.
        stepped = session.paused or (frame is not None and frame.simulation_seconds is not None)
        if stepped and session.shown_scene.collider == session.scene.collider:
            self.apply()

    def apply(self) -> None:
        session, number, frame = self._session, self._number, self._session.frame
        if frame is None or session.scene.collider[number : number + 1] != (self._latest,):
            return  # An undo or a new scene took it away.
        if self._wanted != self._applied:
            self._applied = self._wanted
            degrees, factor = np.array(self._wanted[0]), self._wanted[1]
            original, scene = self._original, session.scene
            session.edit(
                with_collider_reshaped(scene, number, original, degrees, factor, frame.number)
            )
            self._latest = session.scene.collider[number]
