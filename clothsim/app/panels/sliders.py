"""Sliders and bars, filled from the left."""

import math

from imgui_bundle import ImVec2, ImVec4, imgui

from clothsim.app.panels import theme
from clothsim.app.panels.widgets import button, row_label, tooltip
from clothsim.app.platform.imgui_bridge import control_key
from clothsim.model.controls import Control


def slider(
    control: Control, *, on_release: bool = False, text: str | None = None, reserve: float = 0
) -> float | None:
    """A control's slider; returns the value that the user set.

    With `on_release` that is only once they let go, for edits that are slow. `text` is shown in
    place of the number, and `reserve` leaves room on the right.
    """
    row_label(control.label)
    identity = imgui.get_id(f"##{control.name}")
    storage = imgui.get_state_storage()
    # ImGui's own number is only 32 bits, so it is kept just for as long as it is being moved.
    moving = identity in (
        imgui.internal.get_active_id(),
        imgui.get_current_context().active_id_previous_frame,
    )
    value = storage.get_float(identity, control.value) if moving else control.value
    width = imgui.get_content_region_avail().x - reserve
    typing = imgui.internal.temp_input_is_active(identity)
    _draw_track(width, 0 if typing else _fraction(control, value))
    imgui.set_next_item_width(width)
    # ImGui rounds to the decimals shown, so a slider in motion has them all.
    decimals = _decimals(control)
    if control.logarithmic and not moving:
        decimals = min(decimals, max(2 - math.floor(math.log10(value or 100)), 0))
    shown = text or f"%.{decimals}f {control.unit.replace('%', '%%')}"
    flags = imgui.SliderFlags_.always_clamp.value
    if control.logarithmic:
        flags |= imgui.SliderFlags_.logarithmic
    imgui.push_style_color(imgui.Col_.frame_bg, theme.CLEAR)
    for part in (imgui.Col_.frame_bg_hovered, imgui.Col_.frame_bg_active):
        imgui.push_style_color(part, ImVec4(1, 1, 1, 0.07))
    changed, value = imgui.slider_float(
        f"##{control.name}",
        value,
        control.minimum,
        control.maximum,
        shown,
        flags,
    )
    imgui.pop_style_color(3)
    storage.set_float(identity, value)
    finished = imgui.is_item_deactivated_after_edit()
    limits = f"{control.minimum:g} to {control.maximum:g} {control.unit}"
    tooltip(control.help, f"{limits}. {control_key()}+click to type a value.")
    # Half-typed numbers are not meant: "1" on the way to "1000" would drop the cloth.
    if finished if on_release or typing else changed:
        return value
    return None


def scrubber(name: str, now: int, first: int, last: int, text: str, width: float) -> int | None:
    """A bar to drag along a range of frames. Returns another frame that the mouse is at."""
    left = imgui.get_cursor_screen_pos().x
    _draw_track(width, (now - first) / max(last - first, 1))
    button(f"{text}###{name}", ImVec2(width, 0), theme.CLEAR)
    moved = imgui.is_item_active() and imgui.get_io().mouse_delta.x
    if not (imgui.is_item_activated() or moved):
        return None
    share = min(max((imgui.get_mouse_pos().x - left) / width, 0), 1)
    return round(first + share * (last - first))


def meter(fraction: float, text: str, reserve: float = 0) -> None:
    """A bar that only shows a value. `reserve` leaves room on the right."""
    width, left = imgui.get_content_region_avail().x - reserve, imgui.get_cursor_pos_x()
    _draw_track(width, fraction)
    imgui.set_cursor_pos_x(left + (width - imgui.calc_text_size(text).x) / 2)
    imgui.text(text)


def _decimals(control: Control) -> int:
    if control.integer:
        return 0
    if not control.logarithmic:
        return 2
    return max(0, math.ceil(-math.log10(control.minimum or 1e-4)))


def _fraction(control: Control, value: float) -> float:
    """How far along the slider a value lies, 0 to 1."""
    low, high = control.minimum, control.maximum
    if control.logarithmic:
        # ImGui starts a logarithmic range that holds zero at the last decimal shown.
        low = low or 10.0 ** -_decimals(control)
        low, high, value = math.log(low), math.log(high), math.log(max(value, low))
    return min(max((value - low) / (high - low), 0), 1)


def _draw_track(width: float, fraction: float) -> None:
    """A filled bar in place of ImGui's handle, which would hide the number."""
    start = imgui.get_cursor_screen_pos()
    end = ImVec2(start.x + width, start.y + imgui.get_frame_height())
    canvas, rounding = imgui.get_window_draw_list(), imgui.get_style().frame_rounding
    canvas.add_rect_filled(start, end, imgui.get_color_u32(theme.FIELD), rounding)
    canvas.push_clip_rect(start, ImVec2(start.x + width * fraction, end.y), True)
    canvas.add_rect_filled(start, end, imgui.get_color_u32(theme.FILL), rounding)
    canvas.pop_clip_rect()
