"""Colours, spacing, fonts and icons."""

import contextlib
import math
from enum import StrEnum
from pathlib import Path

import imgui_bundle
from imgui_bundle import ImVec2, ImVec4, imgui

from clothsim.app.platform.fonts import fallback_font

FONT_SIZE = 15.0


def _rgb(code: int, alpha: float = 1.0) -> ImVec4:
    return ImVec4((code >> 16) / 255, (code >> 8 & 255) / 255, (code & 255) / 255, alpha)


TEXT = _rgb(0xE8EAF0)
MUTED = _rgb(0x939AAB)
PANEL = _rgb(0x181B22)
FOOTER = _rgb(0x12141A)
CARD = _rgb(0x181B22, 0.92)
FIELD = _rgb(0x262B36)
ACCENT = _rgb(0x5AA9F0)
FILL = _rgb(0x2F5680)
GOOD = _rgb(0x62CF9A)
WARNING = _rgb(0xF0B95A)
ALERT = _rgb(0xD9484F)
CLEAR = _rgb(0, 0.0)
AXES = (_rgb(0xF0625D), _rgb(0x6FD66F), _rgb(0x5AA9F0))
STAGES = (ACCENT, WARNING, _rgb(0xB48CF2))


class Icon(StrEnum):
    """Code points in Font Awesome 6."""

    PLAY = "\uf04b"
    PAUSE = "\uf04c"
    STEP = "\uf051"
    RESET = "\uf2ea"
    RECORD = "\uf111"
    STOP = "\uf04d"
    CAMERA = "\uf030"
    WIREFRAME = "\uf84c"
    FRAME = "\uf065"
    PANELS = "\uf0db"
    HELP = "\uf128"
    WARNING = "\uf071"
    CROSSED = "\uf057"
    OPEN = "\uf107"
    DONE = "\uf00c"
    HAND = "\uf256"
    PIN = "\uf08d"
    CUBE = "\uf1b2"
    SCISSORS = "\uf0c4"
    FAN = "\uf863"
    BALL = "\uf45f"
    UNDO = "\uf3e5"
    REDO = "\uf064"
    FOLDER = "\uf07b"
    FILE = "\uf15b"
    UP = "\uf062"
    HOME = "\uf015"
    CHART = "\ue0e3"
    GALLERY = "\uf009"
    REMOVE = "\uf2ed"
    ARRANGE = "\uf0b2"
    ADD = "\uf067"
    CLOTH = "\uf553"
    PANEL = "\uf5ee"
    SEAM = "\uf0c1"
    SHOWN = "\uf06e"
    HIDDEN = "\uf070"
    START = "\uf024"
    DROP = "\uf063"
    COPY = "\uf24d"
    REVERSE = "\uf074"
    KEYFRAME = "\uf219"
    WIND = "\uf72e"
    CYLINDER = "\uf1c0"
    FLOOR = "\uf7a4"
    BODY = "\uf183"
    SQUARE = "\uf0c8"


def em(count: float) -> float:
    """A length in lines of text, so that layouts scale with the display."""
    return count * FONT_SIZE * imgui.get_style().font_scale_dpi


def bold() -> imgui.ImFont:
    return imgui.get_io().fonts.fonts[1]


def apply_theme(scale: float) -> None:
    """Style the current ImGui context for a display of `scale` times 96 dots an inch."""
    _load_fonts()
    _set_sizes(scale)
    _set_colours()


def follow_scale(scale: float) -> None:
    """Between frames, catch up with a move to a display of another scale."""
    if not math.isclose(scale, imgui.get_style().font_scale_dpi, rel_tol=1e-4):
        _set_sizes(scale)


def _set_sizes(scale: float) -> None:
    style, fresh = imgui.get_style(), imgui.Style()
    # Scaling rounds, so it starts from ImGui's own sizes every time.
    for name in dir(fresh):
        if not name.startswith("_") and isinstance(size := getattr(fresh, name), float | ImVec2):
            setattr(style, name, size)
    style.window_padding = ImVec2(14, 12)
    style.frame_padding = ImVec2(8, 4)
    style.item_spacing = ImVec2(6, 4)
    style.window_rounding = style.popup_rounding = 8
    style.frame_rounding = style.grab_rounding = style.child_rounding = 5
    style.window_border_size = 0
    style.grab_min_size = 6
    style.scrollbar_size = 10
    style.disabled_alpha = 0.35
    style.hover_delay_normal = 0.5
    style.scale_all_sizes(scale)
    style.font_size_base = FONT_SIZE
    style.font_scale_dpi = scale


def _set_colours() -> None:
    hovered, pressed = _rgb(0x333A49), _rgb(0x3E475A)
    colours = {
        imgui.Col_.text: TEXT,
        imgui.Col_.text_disabled: MUTED,
        imgui.Col_.window_bg: CARD,
        imgui.Col_.popup_bg: _rgb(0x20242E),
        imgui.Col_.modal_window_dim_bg: _rgb(0x0A0C10, 0.55),
        imgui.Col_.border: hovered,
        imgui.Col_.separator: hovered,
        imgui.Col_.frame_bg: FIELD,
        imgui.Col_.frame_bg_hovered: hovered,
        imgui.Col_.frame_bg_active: hovered,
        imgui.Col_.button: FIELD,
        imgui.Col_.button_hovered: hovered,
        imgui.Col_.button_active: pressed,
        imgui.Col_.header: FILL,
        imgui.Col_.header_hovered: hovered,
        imgui.Col_.header_active: pressed,
        imgui.Col_.check_mark: ACCENT,
        imgui.Col_.plot_histogram: ACCENT,
        imgui.Col_.slider_grab: CLEAR,
        imgui.Col_.slider_grab_active: CLEAR,
        imgui.Col_.scrollbar_bg: CLEAR,
        imgui.Col_.scrollbar_grab: pressed,
    }
    for name, colour in colours.items():
        imgui.get_style().set_color_(name, colour)


def _load_fonts() -> None:
    folder = Path(imgui_bundle.__file__).parent / "assets" / "fonts"
    fonts = imgui.get_io().fonts
    fallback = fallback_font()
    fonts.add_font_from_file_ttf(str(folder / "Roboto" / "Roboto-Regular.ttf"), FONT_SIZE)
    merged = imgui.ImFontConfig()
    merged.merge_mode = True
    icons = folder / "Font_Awesome_6_Free-Solid-900.otf"
    fonts.add_font_from_file_ttf(str(icons), FONT_SIZE - 2, merged)
    _merge(fallback)
    fonts.add_font_from_file_ttf(str(folder / "Roboto" / "Roboto-Bold.ttf"), FONT_SIZE)
    _merge(fallback)


def _merge(path: Path | None) -> None:
    """Let the last font take the glyphs that it lacks from this one, if ImGui can read it."""
    if path:
        merged = imgui.ImFontConfig()
        merged.merge_mode = True
        with contextlib.suppress(RuntimeError):
            imgui.get_io().fonts.add_font_from_file_ttf(str(path), FONT_SIZE, merged)
