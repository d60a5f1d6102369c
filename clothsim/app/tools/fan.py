"""The fan."""

import numpy as np
from imgui_bundle import imgui

from clothsim.app.panels import theme
from clothsim.app.session import Session
from clothsim.app.tools.tool import Pointer, Tool, drawable
from clothsim.app.viewport.view import View
from clothsim.app.worker.messages import Fan
from clothsim.errors import ClothsimError

_SPEED = 7.0  # m/s
_RADIUS = 0.01  # of the camera's distance; the jet widens by itself
_TURNING = 14.0  # rad/s of the drawn blades


class FanTool(Tool):
    """Blows from the eye, through the mouse, while the button is down."""

    name, help = "fan", "Fan: hold to blow where you point"
    icon, key = theme.Icon.FAN, imgui.Key.a

    def __init__(self, session: Session, view: View) -> None:
        super().__init__(session, view)
        self._blowing: Fan | None = None

    def press(self, pointer: Pointer) -> bool:
        if not self._session.scene.world.air_density:
            raise ClothsimError("The fan needs air, and this scene's world.air_density is 0")
        self.move(pointer)
        return True

    def move(self, pointer: Pointer) -> None:
        origin, direction = (
            tuple(pointer.ray.origin.tolist()),
            tuple(pointer.ray.direction.tolist()),
        )
        fan = Fan(origin, direction, _SPEED, _RADIUS * pointer.camera.distance)
        if fan != self._blowing:
            self._blowing = fan
            self._session.send(fan)

    def release(self) -> None:
        self._blowing = None
        self._session.send(Fan())

    def decorate(self, pointer: Pointer, canvas: imgui.ImDrawList) -> None:
        if self._blowing is None:
            return
        colour, centre = imgui.get_color_u32(theme.ACCENT), drawable(pointer.place)
        for start in _TURNING * imgui.get_time() % (2 * np.pi) + np.arange(3) * 2 * np.pi / 3:
            canvas.path_arc_to(centre, theme.em(2.2), start, start + 1.3)
            canvas.path_stroke(colour, thickness=theme.em(0.16))
