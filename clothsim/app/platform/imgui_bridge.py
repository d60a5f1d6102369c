"""Connects Dear ImGui to a pyglet window: input and time in, triangles out."""

import string
import time

import pyglet
from imgui_bundle import imgui, implot
from pyglet.window import key, mouse

_BUTTONS = {mouse.LEFT: 0, mouse.RIGHT: 1, mouse.MIDDLE: 2}
_KEYS = {
    **{getattr(key, name.upper()): imgui.Key[name] for name in string.ascii_lowercase},
    **{getattr(key, f"_{digit}"): getattr(imgui.Key, f"_{digit}") for digit in string.digits},
    **{getattr(key, f"F{number}"): imgui.Key[f"f{number}"] for number in range(1, 13)},
    key.TAB: imgui.Key.tab,
    key.LEFT: imgui.Key.left_arrow,
    key.RIGHT: imgui.Key.right_arrow,
    key.UP: imgui.Key.up_arrow,
    key.DOWN: imgui.Key.down_arrow,
    key.HOME: imgui.Key.home,
    key.END: imgui.Key.end,
    key.DELETE: imgui.Key.delete,
    key.BACKSPACE: imgui.Key.backspace,
    key.SPACE: imgui.Key.space,
    key.ENTER: imgui.Key.enter,
    key.NUM_ENTER: imgui.Key.keypad_enter,
    key.ESCAPE: imgui.Key.escape,
    key.PERIOD: imgui.Key.period,
    key.COMMA: imgui.Key.comma,
}
_COMMAND = {key.LCOMMAND, key.RCOMMAND, key.LWINDOWS, key.RWINDOWS}
_MODIFIERS = {
    imgui.Key.mod_ctrl: {key.LCTRL, key.RCTRL},
    imgui.Key.mod_shift: {key.LSHIFT, key.RSHIFT},
    imgui.Key.mod_alt: {key.LALT, key.RALT},
    imgui.Key.mod_super: _COMMAND,
}


def control_key() -> str:
    """The name of the key that ImGui reports as Ctrl."""
    return "Cmd" if imgui.get_io().config_mac_osx_behaviors else "Ctrl"


class ImguiBridge:
    """All input goes through ImGui, so panels, tools and shortcuts agree on who has it.

    imgui-bundle's own pyglet backend leaves buttons stuck and draws through PyOpenGL.
    """

    def __init__(self, window: pyglet.window.BaseWindow) -> None:
        self._window = window
        self._pressed: set[int] = set()
        self._last_frame = self._last_input = time.perf_counter()
        imgui.create_context()
        implot.create_context()
        self._io = imgui.get_io()
        self._io.set_ini_filename("")
        platform = imgui.get_platform_io()
        platform.platform_get_clipboard_text_fn = lambda _: window.get_clipboard_text()
        platform.platform_set_clipboard_text_fn = lambda _, text: window.set_clipboard_text(text)
        imgui.backends.opengl3_init("#version 330 core")
        window.push_handlers(self)

    @property
    def recently_used(self) -> bool:
        """Whether the mouse or the keyboard did anything in the last half second."""
        return time.perf_counter() - self._last_input < 0.5

    def begin_frame(self) -> None:
        now = time.perf_counter()
        self._io.delta_time = max(now - self._last_frame, 1e-6)
        self._last_frame = now
        width, height = (max(1, side) for side in self._window.get_size())
        pixel_width, pixel_height = self._window.get_framebuffer_size()
        self._io.display_size = imgui.ImVec2(width, height)
        self._io.display_framebuffer_scale = imgui.ImVec2(
            pixel_width / width, pixel_height / height
        )
        imgui.backends.opengl3_new_frame()
        imgui.new_frame()

    def end_frame(self) -> None:
        imgui.render()
        imgui.backends.opengl3_render_draw_data(imgui.get_draw_data())

    def close(self) -> None:
        # Windows and macOS send events as the window closes, which would write to freed memory.
        self._window.remove_handlers(self)
        imgui.backends.opengl3_shutdown()
        implot.destroy_context()
        imgui.destroy_context()

    def on_mouse_motion(self, x: int, y: int, *_: float) -> None:
        self._last_input = time.perf_counter()
        self._io.add_mouse_pos_event(x, self._window.get_size()[1] - y)

    on_mouse_drag = on_mouse_motion

    def on_mouse_press(self, x: int, y: int, button: int, _modifiers: int) -> None:
        self._button(x, y, button, True)

    def on_mouse_release(self, x: int, y: int, button: int, _modifiers: int) -> None:
        self._button(x, y, button, False)

    def on_mouse_leave(self, _x: int, _y: int) -> None:
        if not imgui.is_any_mouse_down():
            self._io.add_mouse_pos_event(-imgui.FLT_MAX, -imgui.FLT_MAX)

    def on_mouse_scroll(self, _x: int, _y: int, across: float, up: float) -> None:
        self._last_input = time.perf_counter()
        # ImGui counts leftwards and upwards. pyglet has one of them reversed, by system.
        sign = 1 if self._io.config_mac_osx_behaviors else -1
        self._io.add_mouse_wheel_event(sign * across, -sign * up)

    def on_key_press(self, symbol: int, modifiers: int) -> bool:
        self._pressed.add(symbol)
        self._key(symbol, True)
        if self._io.config_mac_osx_behaviors and symbol in _KEYS and self._pressed & _COMMAND:
            self.on_key_release(symbol, modifiers)  # macOS reports no release while Cmd is held.
        # Left to pyglet, Escape would close the window.
        return True

    def on_key_release(self, symbol: int, _modifiers: int) -> None:
        self._pressed.discard(symbol)
        self._key(symbol, False)

    def on_text(self, text: str) -> None:
        if text.isprintable():
            self._io.add_input_characters_utf8(text)

    def on_activate(self) -> None:
        self._io.add_focus_event(True)

    def on_deactivate(self) -> None:
        # Releases now go to another window, so nothing may stay held.
        self._pressed.clear()
        self._io.add_focus_event(False)

    def _button(self, x: int, y: int, button: int, down: bool) -> None:
        self.on_mouse_motion(x, y)
        if button in _BUTTONS:
            self._io.add_mouse_button_event(_BUTTONS[button], down)

    def _key(self, symbol: int, down: bool) -> None:
        self._last_input = time.perf_counter()
        for modifier, symbols in _MODIFIERS.items():
            if symbol in symbols:
                self._start_next_frame_of_input()
                self._io.add_key_event(modifier, bool(symbols & self._pressed))
        if symbol in _KEYS:
            self._io.add_key_event(_KEYS[symbol], down)

    def _start_next_frame_of_input(self) -> None:
        """Without this, ImGui merges a quick "Q down, Ctrl up" into a plain Q.

        It lets a key change only once a frame, so a tap of a spare key holds back what follows.
        """
        for down in (True, False):
            self._io.add_key_event(imgui.Key.f24, down)
