"""The mouse over the view: an invisible panel behind all the others."""

from enum import Enum, auto

from imgui_bundle import ImVec2, imgui

from clothsim.app.panels import widgets
from clothsim.app.picking import Ray
from clothsim.app.workspace import Workspace

_DEGREES_PER_HEIGHT = 220.0
_ANY_BUTTON = (
    imgui.ButtonFlags_.mouse_button_left
    | imgui.ButtonFlags_.mouse_button_right
    | imgui.ButtonFlags_.mouse_button_middle
)


class _Gesture(Enum):
    TOOL = auto()
    ORBIT = auto()
    PAN = auto()


class Viewport:
    """A drag stays what it began as, wherever the mouse then goes."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._gesture: _Gesture | None = None

    def draw(self, area: widgets.Area) -> None:
        corner, size = ImVec2(area.left, area.top), ImVec2(area.width, area.height)
        imgui.set_next_window_pos(corner)
        imgui.set_next_window_size(size)
        flags = (
            widgets.FIXED
            | imgui.WindowFlags_.no_background
            | imgui.WindowFlags_.no_bring_to_front_on_focus
            | imgui.WindowFlags_.no_scrollbar
            | imgui.WindowFlags_.no_scroll_with_mouse
        )
        imgui.begin("viewport", flags=flags)
        imgui.set_cursor_screen_pos(corner)
        imgui.invisible_button("view", size, _ANY_BUTTON)
        if imgui.is_item_hovered() and (wheel := imgui.get_io().mouse_wheel):
            self._workspace.view.camera.zoom(wheel)
        if imgui.is_item_activated():
            self._gesture = self._begin(area)
        elif imgui.is_item_active() and imgui.is_mouse_pos_valid():
            self._continue(area)
        elif self._gesture:
            if self._gesture is _Gesture.TOOL:
                self._workspace.tool.release()
            self._gesture = None
        imgui.end()

    def _begin(self, area: widgets.Area) -> _Gesture:
        if imgui.get_io().key_shift or imgui.is_mouse_down(imgui.MouseButton_.middle):
            return _Gesture.PAN
        left = imgui.is_mouse_down(imgui.MouseButton_.left)
        return (
            _Gesture.TOOL
            if left and self._workspace.tool.press(self._ray(area))
            else _Gesture.ORBIT
        )

    def _continue(self, area: widgets.Area) -> None:
        camera, moved = self._workspace.view.camera, imgui.get_io().mouse_delta
        if self._gesture is _Gesture.TOOL:
            self._workspace.tool.move(self._ray(area))
        elif self._gesture is _Gesture.PAN:
            camera.pan(moved.x, moved.y, area.height)
        else:
            rate = _DEGREES_PER_HEIGHT / area.height
            camera.orbit(-moved.x * rate, moved.y * rate)

    def _ray(self, area: widgets.Area) -> Ray:
        mouse, camera = imgui.get_mouse_pos(), self._workspace.view.camera
        return Ray(*camera.ray(mouse.x - area.left, mouse.y - area.top, (area.width, area.height)))
