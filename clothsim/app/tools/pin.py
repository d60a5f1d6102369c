"""Pinning and unpinning: one vertex, an edge, or all that a box holds."""

import numpy as np
from imgui_bundle import ImVec4, imgui
from numpy.typing import NDArray

from clothsim.app.editing.items import Item
from clothsim.app.editing.pins import with_pin_added, with_pin_toggled
from clothsim.app.editor import Editor
from clothsim.app.panels import theme
from clothsim.app.session import Session
from clothsim.app.tools import marks
from clothsim.app.tools.tool import REACH, Pointer, Tool, drawable
from clothsim.app.viewport.view import View

_BOX_FILL = ImVec4(theme.ACCENT.x, theme.ACCENT.y, theme.ACCENT.z, 0.15)


class PinTool(Tool):
    """A vertex is pinned where it is now; after a restart, where it starts."""

    name, help = "pin", "Pin: click a point or an edge, or drag a box"
    icon, key = theme.Icon.PIN, imgui.Key.p

    def __init__(self, session: Session, view: View, editor: Editor) -> None:
        super().__init__(session, view)
        self._editor = editor
        self._clicked: NDArray[np.integer] = np.empty(0, int)
        self._drag: tuple[Pointer, Pointer] | None = None
        """Where it began, and where it is."""

    @property
    def hint(self) -> str:
        return "Click a point or an edge, or drag a box."

    def press(self, pointer: Pointer) -> bool:
        self._drag, self._clicked = (pointer, pointer), self._aimed_at(pointer)
        return True

    def move(self, pointer: Pointer) -> None:
        if self._drag and imgui.is_mouse_dragging(imgui.MouseButton_.left):
            self._drag = self._drag[0], pointer

    def release(self) -> None:
        session, layout, boxed = self._session, self._view.layout, self._boxed()
        self._drag = None
        # The vertices are those of the mesh on show, which for a moment may be behind the scene.
        if layout is None or session.shown_scene.cloth != session.scene.cloth:
            return
        vertices = self._clicked if boxed is None else boxed
        if not len(vertices) or vertices.max() >= len(layout.assembly.positions):
            return
        if boxed is None and len(vertices) == 1:
            session.edit(with_pin_toggled(session.scene, layout, int(vertices[0])))
            return
        if len(free := np.setdiff1d(vertices, layout.assembly.pinned)):
            session.edit(with_pin_added(session.scene, layout, free))
            cloth = int(layout.assembly.vertex_cloth[free[0]])
            pin = Item("pin", cloth, len(session.scene.cloth[cloth].pins) - 1)
            self._editor.select(pin, gizmo=False)

    def decorate(self, pointer: Pointer, canvas: imgui.ImDrawList) -> None:
        """Show what letting go, or else a click, would pin or free."""
        vertices = self._boxed()
        if self._drag and vertices is not None:
            low, high = map(drawable, np.sort([each.place for each in self._drag], axis=0))
            canvas.add_rect_filled(low, high, imgui.get_color_u32(_BOX_FILL))
            canvas.add_rect(low, high, imgui.get_color_u32(theme.ACCENT))
            marks.dots(canvas, pointer.project(self._view.positions()[vertices]), theme.WARNING)
        elif imgui.is_window_hovered() and len(aimed := self._aimed_at(pointer)):
            places = pointer.project(self._view.positions()[aimed])
            if len(aimed) > 1:
                marks.line(canvas, places, theme.WARNING)
            elif np.isfinite(places).all():
                colour = imgui.get_color_u32(theme.TEXT)
                canvas.add_circle(
                    drawable(places[0]), theme.em(REACH), colour, thickness=theme.em(0.12)
                )

    def _aimed_at(self, pointer: Pointer) -> NDArray[np.integer]:
        """A pin, a corner, a whole edge or any vertex, in that order; or none."""
        if (vertex := self._pin_under(pointer)) is not None:
            return np.array([vertex])
        if not imgui.get_io().key_ctrl and (hem := self._hem_under(pointer)):
            ends = hem.vertices[[0, -1]]
            gaps = np.linalg.norm(
                pointer.project(self._view.positions()[ends]) - pointer.place, axis=1
            )
            return ends[[gaps.argmin()]] if gaps.min() < theme.em(1.5 * REACH) else hem.vertices
        hit = self._cloth_under(pointer)
        return np.array([self._uncut(hit)] if hit else [], int)

    def _boxed(self) -> NDArray[np.integer] | None:
        """The vertices in the box, however many layers deep. None if no box is being dragged."""
        if self._drag is None or self._drag[0] is self._drag[1]:
            return None
        low, high = np.sort([each.place for each in self._drag], axis=0)
        places = self._drag[1].project(self._view.positions())
        return np.flatnonzero(((places >= low) & (places <= high)).all(axis=1) & self._is_shown())
