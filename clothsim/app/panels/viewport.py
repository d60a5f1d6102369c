"""The mouse over the view: an invisible panel behind all the others."""

from enum import Enum, auto

import numpy as np
from imgui_bundle import ImVec2, imgui

from clothsim.app.panels import widgets
from clothsim.app.panels.crossings import mark_crossings
from clothsim.app.tools.marks import mark_selection
from clothsim.app.tools.tool import Pointer, Tool
from clothsim.app.workspace import Workspace

_DEGREES_PER_HEIGHT = 220.0
_STEPS_PER_HEIGHT = 40.0  # of the wheel
_ANY_BUTTON = (
    imgui.ButtonFlags_.mouse_button_left
    | imgui.ButtonFlags_.mouse_button_right
    | imgui.ButtonFlags_.mouse_button_middle
)


class _Gesture(Enum):
    ORBIT = auto()
    PAN = auto()


class Viewport:
    """A drag stays what it began as, wherever the mouse then goes."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._gesture: _Gesture | Tool | None = None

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
        view = self._workspace.view
        eye = view.camera.eye
        if imgui.is_item_hovered():
            self._scroll()
        with self._workspace.reporting():
            if imgui.is_item_activated():
                self._gesture = self._begin(area)
            elif imgui.is_item_active() and imgui.is_mouse_pos_valid():
                self._continue(area)
            elif self._gesture:
                ended, self._gesture = self._gesture, None
                if isinstance(ended, Tool):
                    ended.release()
        # A camera that the user has taken under the floor, or that starts there, is left there.
        was_above = view.scenery and eye[1] > view.scenery.floor_height
        if was_above and (view.camera.eye != eye).any() and not imgui.get_io().key_ctrl:
            view.keep_above_floor()
        pointer, canvas = self._pointer(area), imgui.get_window_draw_list()
        mark_crossings(self._workspace.session, pointer, canvas)
        mark_selection(self._workspace.session, view, pointer, canvas)
        self._workspace.tool.decorate(pointer, canvas)
        imgui.end()

    def _scroll(self) -> None:
        camera, io = self._workspace.view.camera, imgui.get_io()
        if io.key_shift and (io.mouse_wheel_h or io.mouse_wheel):
            camera.pan(io.mouse_wheel_h, io.mouse_wheel, _STEPS_PER_HEIGHT)
        elif io.mouse_wheel:
            camera.zoom(io.mouse_wheel)

    def _begin(self, area: widgets.Area) -> _Gesture | Tool:
        if imgui.get_io().key_shift or imgui.is_mouse_down(imgui.MouseButton_.middle):
            return _Gesture.PAN
        tool = self._workspace.tool
        with self._workspace.reporting():
            if imgui.is_mouse_down(imgui.MouseButton_.left) and tool.press(self._pointer(area)):
                return tool
        return _Gesture.ORBIT

    def _continue(self, area: widgets.Area) -> None:
        camera, moved = self._workspace.view.camera, imgui.get_io().mouse_delta
        if isinstance(self._gesture, Tool):
            self._gesture.move(self._pointer(area))
        elif self._gesture is _Gesture.PAN:
            camera.pan(moved.x, moved.y, area.height)
        else:
            rate = _DEGREES_PER_HEIGHT / area.height
            camera.orbit(-moved.x * rate, moved.y * rate)

    def _pointer(self, area: widgets.Area) -> Pointer:
        mouse = imgui.get_mouse_pos()
        place = np.array([mouse.x - area.left, mouse.y - area.top])
        return Pointer(place, self._workspace.view.camera, (area.width, area.height))
