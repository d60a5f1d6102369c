"""What every tool is given, and what it may do."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from imgui_bundle import ImVec2, imgui
from numpy.typing import ArrayLike

from clothsim.app.panels.theme import Icon
from clothsim.app.session import Session
from clothsim.app.viewport.picking import Hit, Ray, cast
from clothsim.app.viewport.view import View
from clothsim.render.camera import Camera, Vector


@dataclass(frozen=True)
class Pointer:
    """The mouse over a view of `size`, in the panels' units from its top left."""

    place: Vector
    camera: Camera
    size: tuple[float, float]

    @property
    def ray(self) -> Ray:
        return Ray(*self.camera.ray(self.place[0], self.place[1], self.size))

    def project(self, points: ArrayLike) -> Vector:
        """(..., 2) places of (..., 3) points; NaN behind the eye."""
        screen = self.camera.project(points, self.size)
        return np.where(screen[..., 2:] > 0, screen[..., :2], np.nan)


def drawable(place: Vector) -> ImVec2:
    return ImVec2(float(place[0]), float(place[1]))


class Tool:
    name: ClassVar[str]
    help: ClassVar[str]
    icon: ClassVar[Icon]
    key: ClassVar[imgui.Key]

    def __init__(self, session: Session, view: View) -> None:
        self._session, self._view = session, view

    def press(self, pointer: Pointer) -> bool:
        """Whether the tool takes this drag. If so, `move` and then `release` follow."""
        raise NotImplementedError

    def move(self, pointer: Pointer) -> None:
        """Called once a redraw during the drag."""

    def release(self) -> None:
        """The drag has ended."""

    def decorate(self, pointer: Pointer, canvas: imgui.ImDrawList) -> None:
        """Draw over the view, while this is the chosen tool. Recordings leave this out."""

    @property
    def _travel(self) -> Vector:
        """How far, (3,) m, the camera has followed a body. A drag goes along with it."""
        return self._view.tracker.travel

    def _cloth_under(self, pointer: Pointer) -> Hit | None:
        mesh, frame = self._session.mesh, self._session.frame
        if mesh is None or frame is None:
            return None
        return cast(pointer.ray, frame.positions, mesh.assembly.triangles)
