"""Sewing two edges together."""

import numpy as np
from imgui_bundle import imgui

from clothsim.app.editing.hems import Hem
from clothsim.app.editing.seams import seam_at, threads_between, with_sewn
from clothsim.app.editor import Editor
from clothsim.app.panels import theme
from clothsim.app.session import Session
from clothsim.app.tools import marks
from clothsim.app.tools.tool import Pointer, Tool
from clothsim.app.viewport.view import View
from clothsim.errors import ClothsimError


class SewTool(Tool):
    """A click on an edge that is sewn already selects its seam."""

    name, help = "sew", "Sew: click one edge, then another"
    icon, key = theme.Icon.SEAM, imgui.Key.e

    def __init__(self, session: Session, view: View, editor: Editor) -> None:
        super().__init__(session, view)
        self._editor = editor
        self._clicked: Hem | None = None

    @property
    def hint(self) -> str:
        if self._first:
            return "Now click the edge to sew it to. Esc cancels."
        return "Click an edge to sew, or a sewn one to select its seam."

    @property
    def _first(self) -> Hem | None:
        """An edit to the cloth makes other hems."""
        layout = self._view.layout
        return self._clicked if layout and self._clicked in layout.hems else None

    def press(self, pointer: Pointer) -> bool:
        layout, hem, first = self._view.layout, self._hem_under(pointer), self._first
        if layout is None or hem is None:
            return False
        if not self._session.caught_up:
            return True
        seam = seam_at(layout, hem)
        self._clicked = None
        if seam is None and 2 * np.isin(
            inner := hem.vertices[1:-1], layout.assembly.seams
        ).sum() > len(inner):
            raise ClothsimError("That edge is sewn already, by the file that it comes from")
        if seam is None and first is None:
            self._clicked = hem
        elif seam is None and first and first is not hem:
            scene, seam = with_sewn(self._session.scene, layout, first, hem)
            self._editor.start_with(scene)
        self._editor.select(seam, gizmo=False)
        return True

    def cancel(self) -> None:
        self._clicked = None

    def decorate(self, pointer: Pointer, canvas: imgui.ImDrawList) -> None:
        if (layout := self._view.layout) is None:
            return
        positions, first = self._view.positions(), self._first
        hem = self._hem_under(pointer) if imgui.is_window_hovered() else None
        if first and hem and hem is not first:
            marks.threads(canvas, pointer.project(positions[threads_between(layout, first, hem)]))
        for each, colour in ((hem, theme.TEXT), (first, theme.WARNING)):
            if each:
                marks.line(canvas, pointer.project(positions[each.vertices]), colour)
