"""What every tool is given, and what it may do."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from imgui_bundle import ImVec2, imgui
from numpy.typing import ArrayLike, NDArray

from clothsim.app.editing.hems import Hem
from clothsim.app.panels.theme import Icon, em
from clothsim.app.session import Session
from clothsim.app.viewport.picking import Hit, Ray, cast, gaps_to_segments
from clothsim.app.viewport.view import View
from clothsim.render.camera import Camera, Vector

REACH = 0.7
"""How near the mouse must be to a pin or an edge, in lines of text."""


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

    @property
    def hint(self) -> str:
        """What to do next, if that is not plain."""
        return ""

    def press(self, pointer: Pointer) -> bool:
        """Whether the tool takes this drag. If so, `move` and then `release` follow."""
        raise NotImplementedError

    def move(self, pointer: Pointer) -> None:
        """Called once a redraw during the drag."""

    def release(self) -> None:
        """The drag has ended."""

    def cancel(self) -> None:
        """Give up whatever was begun with an earlier click."""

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
        triangles = mesh.assembly.triangles
        if any(cloth.hidden for cloth in self._session.shown_scene.cloth):
            triangles = triangles[self._is_shown()[mesh.assembly.origins[triangles[:, 0]]]]
        return cast(pointer.ray, frame.positions, triangles)

    # The vertices from here on are those of the view's `layout`.

    def _uncut(self, hit: Hit) -> int:
        assert self._session.mesh is not None
        return int(self._session.mesh.assembly.origins[hit.vertices[0]])

    def _is_shown(self) -> NDArray[np.bool_]:
        """(vertices,)."""
        assert self._view.layout is not None
        shown = np.array([not cloth.hidden for cloth in self._session.shown_scene.cloth])
        return shown[self._view.layout.assembly.vertex_cloth]

    def _pin_under(self, pointer: Pointer) -> int | None:
        if (layout := self._view.layout) is None:
            return None
        pinned = layout.assembly.pinned[self._is_shown()[layout.assembly.pinned]]
        places = pointer.project(self._view.positions()[pinned])
        gaps = np.linalg.norm(places - pointer.place, axis=1)
        return int(pinned[np.nanargmin(gaps)]) if (gaps < em(REACH)).any() else None

    def _hem_under(self, pointer: Pointer) -> Hem | None:
        """The nearest on the screen, seen through everything. Of two in line, the one in front."""
        if (layout := self._view.layout) is None:
            return None
        cloths = self._session.shown_scene.cloth
        if not (hems := [hem for hem in layout.hems if not cloths[hem.cloth].hidden]):
            return None
        owners = np.repeat(np.arange(len(hems)), [len(hem.vertices) for hem in hems])
        points = self._view.positions()[np.concatenate([hem.vertices for hem in hems])]
        gaps = gaps_to_segments(pointer.project(points), pointer.place)
        near = np.flatnonzero((gaps < em(REACH)) & (np.diff(owners) == 0))
        if not len(near):
            return None
        near = near[gaps[near] < gaps[near].min() + em(0.2)]
        depths = np.linalg.norm(points[near] - pointer.camera.eye, axis=1)
        return hems[int(owners[near[depths.argmin()]])]
