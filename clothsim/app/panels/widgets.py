"""The pieces that panels are built from."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from imgui_bundle import ImVec2, ImVec4, imgui

from clothsim.app import theme
from clothsim.app.theme import em
from clothsim.model.controls import Control

FIXED = (
    imgui.WindowFlags_.no_title_bar
    | imgui.WindowFlags_.no_resize
    | imgui.WindowFlags_.no_move
    | imgui.WindowFlags_.no_nav
    | imgui.WindowFlags_.no_focus_on_appearing
)
_LABEL_WIDTH = 6.4


@dataclass(frozen=True)
class Area:
    """A rectangle in ImGui's coordinates, which run down from the top left."""

    left: float
    top: float
    width: float
    height: float


@dataclass(frozen=True)
class Option:
    name: str
    label: str
    help: str = ""
    obstacle: str | None = None
    """Why it cannot be chosen."""


@contextlib.contextmanager
def card(
    name: str, area: Area, anchor: tuple[float, float], *, inert: bool = False
) -> Iterator[None]:
    """A floating panel that fits its contents. `anchor` is (0, 0) top left to (1, 1) bottom right.

    The mouse goes straight through an `inert` one.
    """
    margin = em(0.8)
    x = area.left + margin + anchor[0] * (area.width - 2 * margin)
    y = area.top + margin + anchor[1] * (area.height - 2 * margin)
    imgui.set_next_window_pos(ImVec2(x, y), imgui.Cond_.always, ImVec2(*anchor))
    flags = FIXED | imgui.WindowFlags_.always_auto_resize | imgui.WindowFlags_.no_scrollbar
    imgui.begin(name, flags=flags | (imgui.WindowFlags_.no_inputs if inert else 0))
    try:
        yield
    finally:
        imgui.end()


def heading(text: str, size: float = 0.8, colour: ImVec4 = theme.MUTED) -> None:
    imgui.push_font(theme.bold(), theme.FONT_SIZE * size)
    imgui.text_colored(colour, text)
    imgui.pop_font()


def section(title: str) -> None:
    imgui.dummy(ImVec2(0, em(0.1)))
    heading(title.upper())


def paragraph(text: str, colour: ImVec4 = theme.TEXT, width: float | None = None) -> None:
    """Text wrapped at `width` lines' heights, or else at the panel's edge."""
    imgui.push_text_wrap_pos(imgui.get_cursor_pos_x() + em(width) if width else 0)
    imgui.text_colored(colour, text)
    imgui.pop_text_wrap_pos()


def right_aligned(text: str, colour: ImVec4 = theme.TEXT, drop: float = 0) -> None:
    """Text at the far end of the current line, lowered by `drop` lines."""
    imgui.same_line()
    imgui.set_cursor_pos_y(imgui.get_cursor_pos_y() + em(drop))
    spare = imgui.get_content_region_avail().x - imgui.calc_text_size(text).x
    imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + spare)
    imgui.text_colored(colour, text)


def tooltip(text: str, footnote: str = "") -> None:
    """Explain the last item, also when it is greyed out."""
    flags = imgui.HoveredFlags_.for_tooltip | imgui.HoveredFlags_.allow_when_disabled
    if text and imgui.is_item_hovered(flags) and not imgui.is_item_active():
        imgui.begin_tooltip()
        paragraph(text, width=20)
        if footnote:
            paragraph(footnote, theme.MUTED, width=20)
        imgui.end_tooltip()


def row_label(label: str) -> None:
    imgui.align_text_to_frame_padding()
    imgui.text(label)
    imgui.same_line(em(_LABEL_WIDTH))


def button(label: str, size: ImVec2 | None = None, colour: ImVec4 | None = None) -> bool:
    """A button, filled with `colour` if it stands for something that is on."""
    parts = (imgui.Col_.button, imgui.Col_.button_hovered, imgui.Col_.button_active)
    if colour is not None:
        for part in parts:
            imgui.push_style_color(part, colour)
    clicked = imgui.button(label, size)
    if colour is not None:
        imgui.pop_style_color(len(parts))
    return clicked


def segments(label: str, options: Sequence[Option], current: str | None) -> str | None:
    """A row of buttons of which one is lit. Returns the name of another that was clicked."""
    row_label(label)
    gap = em(0.15)
    widths = [imgui.calc_text_size(option.label).x for option in options]
    spare = imgui.get_content_region_avail().x - sum(widths) - gap * (len(options) - 1)
    imgui.push_style_var_x(imgui.StyleVar_.frame_padding, 0)
    chosen = None
    for number, (option, width) in enumerate(zip(options, widths, strict=True)):
        if number:
            imgui.same_line(spacing=gap)
        lit = option.name == current
        imgui.begin_disabled(option.obstacle is not None and not lit)
        size = ImVec2(width + spare / len(options), 0)
        if button(f"{option.label}###{option.name}", size, theme.FILL if lit else None) and not lit:
            chosen = option.name
        imgui.end_disabled()
        tooltip(f"Unavailable: {option.obstacle}" if option.obstacle and not lit else option.help)
    imgui.pop_style_var()
    return chosen


def dropdown(label: str, names: Sequence[str], current: str, help: str) -> str | None:
    """Returns the name that was picked, even if it is the current one."""
    row_label(label)
    imgui.set_next_item_width(-1)
    chosen = None
    canvas, corner = imgui.get_window_draw_list(), imgui.get_cursor_screen_pos()
    arrow = ImVec2(corner.x + imgui.calc_item_width() - em(1.3), corner.y + em(0.27))
    flags = imgui.ComboFlags_.height_large | imgui.ComboFlags_.no_arrow_button
    opened = imgui.begin_combo(f"##{label}", current, flags)
    canvas.add_text(arrow, imgui.get_color_u32(theme.MUTED), theme.Icon.OPEN)
    if opened:
        for name in names:
            if imgui.selectable(name, name == current)[0]:
                chosen = name
        imgui.end_combo()
    else:
        tooltip(help)
    return chosen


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
    shown = text or f"%.{_decimals(control)}f {control.unit.replace('%', '%%')}"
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
    tooltip(control.help, f"{limits}. Ctrl+click to type a value.")
    # Half-typed numbers are not meant: "1" on the way to "1000" would drop the cloth.
    if finished if on_release or typing else changed:
        return value
    return None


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
