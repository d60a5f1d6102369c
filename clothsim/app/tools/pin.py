"""Pinning and unpinning."""

import numpy as np
from imgui_bundle import imgui

from clothsim.app.panels import theme
from clothsim.app.tools.edits import with_pin_toggled
from clothsim.app.tools.tool import Pointer, Tool, drawable

_REACH = 0.7  # lines of text


class PinTool(Tool):
    """A vertex is pinned where it is now; after a restart, where it starts."""

    name, help = "pin", "Pin: click cloth, or a pin to free it"
    icon, key = theme.Icon.PIN, imgui.Key.p

    def press(self, pointer: Pointer) -> bool:
        session, vertex = self._session, self._pin_under(pointer)
        if vertex is None and (hit := self._cloth_under(pointer)):
            vertex = int(hit.vertices[0])
        if vertex is None or session.mesh is None:
            return False
        # The vertex is one of the mesh on show, which for a moment may be behind the scene.
        if session.shown_scene.cloth == session.scene.cloth:
            session.edit(with_pin_toggled(session.scene, session.mesh.assembly, vertex))
        return True

    def decorate(self, pointer: Pointer, canvas: imgui.ImDrawList) -> None:
        """Ring the pin that a click would free."""
        if (vertex := self._pin_under(pointer)) is not None and self._session.frame:
            place = drawable(pointer.project(self._session.frame.positions[vertex]))
            colour = imgui.get_color_u32(theme.TEXT)
            canvas.add_circle(place, theme.em(_REACH), colour, thickness=theme.em(0.12))

    def _pin_under(self, pointer: Pointer) -> int | None:
        mesh, frame = self._session.mesh, self._session.frame
        if mesh is None or frame is None:
            return None
        pinned = mesh.assembly.pinned
        gaps = np.linalg.norm(pointer.project(frame.positions[pinned]) - pointer.place, axis=1)
        return int(pinned[np.nanargmin(gaps)]) if (gaps < theme.em(_REACH)).any() else None
