"""The scissors."""

import numpy as np
from imgui_bundle import imgui

from clothsim.app.panels import theme
from clothsim.app.session import Session
from clothsim.app.tools.tool import Pointer, Tool, drawable
from clothsim.app.viewport.view import View
from clothsim.app.worker.messages import Cut
from clothsim.render.camera import Vector

_SPACING = 0.5  # lines of text between the points of a stroke


class ScissorsTool(Tool):
    """Cuts every layer under a stroke, when the button is let go."""

    name, help = "scissors", "Scissors: draw a line to cut along"
    icon, key = theme.Icon.SCISSORS, imgui.Key.x

    def __init__(self, session: Session, view: View) -> None:
        super().__init__(session, view)
        self._stroke: list[Pointer] = []
        """The last follows the mouse; the others stay."""

    def press(self, pointer: Pointer) -> bool:
        self._stroke = [pointer, pointer]
        return True

    def move(self, pointer: Pointer) -> None:
        self._stroke[-1] = pointer
        if np.linalg.norm(pointer.place - self._stroke[-2].place) > theme.em(_SPACING):
            self._stroke.append(pointer)

    def release(self) -> None:
        rays, self._stroke = [pointer.ray for pointer in self._stroke], []
        points: Vector = np.array([ray.origin + ray.direction for ray in rays])
        self._session.send(Cut(rays[0].origin, points))

    def decorate(self, pointer: Pointer, canvas: imgui.ImDrawList) -> None:
        for colour, width in ((theme.CARD, 0.3), (theme.TEXT, 0.14)):
            for each in self._stroke:
                canvas.path_line_to(drawable(each.place))
            canvas.path_stroke(imgui.get_color_u32(colour), thickness=theme.em(width))
