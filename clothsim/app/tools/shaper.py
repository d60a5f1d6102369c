"""Turning and resizing a collider, as a series of small edits, so that cloth can give way."""

import math

import numpy as np

from clothsim.app.session import Session
from clothsim.app.tools.edits import with_collider_reshaped
from clothsim.model.collider import Collider

_LEAST_STRIDE = 0.02  # With shorter ones, a turn would trail the mouse by seconds.


def _stride_of(collider: Collider) -> float:
    """How far one edit may move a collider's surface, as a share of its distance from the middle.

    Cloth leaves a solid by the nearest way, so it must not get as deep as the solid's core.
    """
    if collider.shape == "box":
        depth = min(collider.size) / math.hypot(*collider.size)
    elif collider.shape == "capsule":
        depth = collider.radius / (collider.radius + collider.length / 2)
    else:  # No jump takes a sphere's or a plane's core past cloth, and a mesh has no inside.
        return math.pi
    return max(depth / 2, _LEAST_STRIDE)


class Shaper:
    """Every change is from the collider as it was taken. One that is let go finishes its way."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._shaping: tuple[int, Collider, Collider] | None = None
        """The collider's number, what it was when taken, and what the last edit made of it."""
        self._axis = np.zeros(3)
        self._wanted = self._applied = (0.0, 1.0)
        self.held = False

    @property
    def busy(self) -> bool:
        return self._shaping is not None

    def take(self, number: int, axis: int) -> None:
        """Take hold of a collider, to turn it about one of the world's axes or to resize it."""
        self.settle(now=True)
        collider = self._session.scene.collider[number]
        self._shaping, self._axis, self.held = (number, collider, collider), np.eye(3)[axis], True
        self._wanted = self._applied = (0.0, 1.0)

    def ask(self, degrees: float, factor: float) -> None:
        self._wanted = degrees, factor

    def let_go(self) -> None:
        self.held = False

    def settle(self, *, now: bool = False) -> None:
        """Call it every redraw."""
        session, frame = self._session, self._session.frame
        if self._shaping is None or frame is None:
            return
        number, original, latest = self._shaping
        if session.scene.collider[number : number + 1] != (latest,):
            self._shaping = None  # An undo or a new scene took it away.
            return
        still = session.paused or session.stopped
        # An edit rebuilds the tables, so a stream of them would leave no time for a step.
        stepped = still or frame.simulation_seconds is not None
        ready = now or (stepped and session.shown_scene.collider == session.scene.collider)
        if ready and self._wanted != self._applied:
            self._applied = self._wanted if now or still else self._nearer(_stride_of(original))
            turn, factor = self._applied[0] * self._axis, self._applied[1]
            session.edit(
                with_collider_reshaped(session.scene, number, original, turn, factor, frame.number)
            )
            self._shaping = number, original, session.scene.collider[number]
        if self._wanted == self._applied and not self.held:
            self._shaping = None

    def _nearer(self, stride: float) -> tuple[float, float]:
        """The degrees and the factor that are one stride on, turning the shorter way round."""
        (degrees, factor), (wanted_degrees, wanted_factor) = self._applied, self._wanted
        rest, most = math.remainder(wanted_degrees - degrees, 360), math.degrees(stride)
        degrees = wanted_degrees if abs(rest) <= most else degrees + math.copysign(most, rest)
        # What shrinks draws back from the cloth.
        return degrees, min(wanted_factor, factor * (1 + stride))
