"""The pieces that panels are built from."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from imgui_bundle import ImVec2, ImVec4, imgui

from clothsim.app.panels import theme
from clothsim.app.panels.theme import em

FIXED = (
    imgui.WindowFlags_.no_title_bar
    | imgui.WindowFlags_.no_resize
    | imgui.WindowFlags_.no_move
    | imgui.WindowFlags_.no_nav
    | imgui.WindowFlags_.no_focus_on_appearing
)
_LABEL_WIDTH = 6.8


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
    name: str,
    area: Area,
    anchor: tuple[float, float],
    *,
    inert: bool = False,
    padding: float | None = None,
) -> Iterator[None]:
    """A floating panel that fits its contents. `anchor` is (0, 0) top left to (1, 1) bottom right.

    The mouse goes straight through an `inert` one. `padding` is in lines of text.
    """
    margin = em(0.8)
    x = area.left + margin + anchor[0] * (area.width - 2 * margin)
    y = area.top + margin + anchor[1] * (area.height - 2 * margin)
    imgui.set_next_window_pos(ImVec2(x, y), imgui.Cond_.always, ImVec2(*anchor))
    flags = FIXED | imgui.WindowFlags_.always_auto_resize | imgui.WindowFlags_.no_scrollbar
    margins = (
        imgui.get_style().window_padding if padding is None else ImVec2(em(padding), em(padding))
    )
    imgui.push_style_var(imgui.StyleVar_.window_padding, margins)
    imgui.begin(name, flags=flags | (imgui.WindowFlags_.no_inputs if inert else 0))
    imgui.pop_style_var()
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


def centred(text: str, colour: ImVec4, width: float) -> None:
    imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + (width - imgui.calc_text_size(text).x) / 2)
    imgui.text_colored(colour, text)


def close_on_escape() -> None:
    """Call it within a menu."""
    if imgui.is_key_pressed(imgui.Key.escape, False):
        imgui.close_current_popup()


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


def enter_pressed() -> bool:
    """Whether Enter has just gone down. Holding it must not answer one dialog after another."""
    return any(
        imgui.is_key_pressed(key, False) for key in (imgui.Key.enter, imgui.Key.keypad_enter)
    )


def segments(
    label: str, options: Sequence[Option], current: str | None, prefix: str = ""
) -> str | None:
    """A row of buttons of which one is lit. Returns the name of another that was clicked.

    With no `label` it takes the whole width. `prefix` tells its buttons from others so named.
    """
    if label:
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
        name = f"{option.label}###{prefix}{option.name}"
        if button(name, size, theme.FILL if lit else None) and not lit:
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
        close_on_escape()
        for name in names:
            if imgui.selectable(name, name == current)[0]:
                chosen = name
        imgui.end_combo()
    else:
        tooltip(help)
    return chosen


def switch(label: str, on: bool, help: str) -> bool:
    """A check box. Returns whether it was clicked."""
    clicked, _ = imgui.checkbox(label, on)
    tooltip(help)
    return clicked


def swatch(name: str, colour: Sequence[float]) -> list[float] | None:
    """A patch of sRGB that opens a colour picker. Returns the colour that was picked."""
    flags = imgui.ColorEditFlags_
    plain = flags.no_inputs | flags.no_label | flags.no_tooltip | flags.no_options
    changed, picked = imgui.color_edit3(f"##{name}", list(colour), plain | flags.no_drag_drop)
    return [min(max(round(part, 3), 0.0), 1.0) for part in picked] if changed else None


def activity(text: str, seconds: float | None = None) -> None:
    """A spinner, what it waits for, and for how long so far."""
    corner, radius = imgui.get_cursor_screen_pos(), em(0.4)
    canvas, angle = imgui.get_window_draw_list(), imgui.get_time() * 6
    canvas.path_arc_to(ImVec2(corner.x + radius, corner.y + em(0.5)), radius, angle, angle + 4.5)
    canvas.path_stroke(imgui.get_color_u32(theme.ACCENT), thickness=em(0.14))
    imgui.dummy(ImVec2(2 * radius, em(1)))
    imgui.same_line()
    imgui.text(f"{text}…")
    if seconds is not None:
        imgui.same_line()
        imgui.text_disabled(f"{seconds:.0f} s")


def shortened(text: str, width: float, *, keep_end: bool = False) -> str:
    """As much of the text as fits, with an ellipsis for the rest."""
    shown, length = text, min(len(text), 200)
    while length and imgui.calc_text_size(shown).x > width:
        length -= 1
        shown = "…" + text[len(text) - length :] if keep_end else text[:length] + "…"
    return shown
