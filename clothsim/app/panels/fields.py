"""Fields to type in. What is typed counts on Enter, on Tab or on a click elsewhere."""

import math
from collections.abc import Sequence

from imgui_bundle import ImVec2, ImVec4, imgui

from clothsim.app.naming import printable
from clothsim.app.panels import theme, widgets
from clothsim.app.panels.theme import em
from clothsim.errors import ClothsimError


def text(name: str, shown: str, width: float) -> str | None:
    """Returns the new text."""
    shown = printable(shown)
    imgui.set_next_item_width(width)
    typed = imgui.input_text(f"##{name}", shown, imgui.InputTextFlags_.auto_select_all)[1].strip()
    return typed if imgui.is_item_deactivated_after_edit() and typed != shown else None


def number(name: str, value: float, width: float, colour: ImVec4 | None = None) -> float | None:
    """Returns the new number. A stripe of `colour` tells which axis it is for."""
    typed = text(name, f"{round(value, 3 if abs(value) >= 0.01 else 5) + 0:g}", width)
    if colour is not None:
        corner = imgui.get_item_rect_min()
        end = ImVec2(corner.x + em(0.2), imgui.get_item_rect_max().y)
        imgui.get_window_draw_list().add_rect_filled(
            corner, end, imgui.get_color_u32(colour), em(0.2), imgui.ImDrawFlags_.round_left
        )
    if typed is None:
        return None
    try:
        value = float(typed.replace(",", ".").replace("−", "-").removesuffix("°"))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ClothsimError(f"{typed!r:.40} is not a number; type one such as 0.25")
    return value


def triple(
    label: str, values: Sequence[float], help: str, unused: Sequence[bool] = (False,) * 3
) -> tuple[int, float] | None:
    """A row of X, Y and Z. Returns the axis that was typed in, and its number."""
    widgets.row_label(label)
    gap, found = em(0.2), None
    width = (imgui.get_content_region_avail().x - 2 * gap) / 3
    for axis, letter in enumerate("xyz"):
        if axis:
            imgui.same_line(spacing=gap)
        if unused[axis]:
            imgui.begin_disabled()
            widgets.button(f"–###no {label} {letter}", ImVec2(width, 0))
            imgui.end_disabled()
            continue
        value = number(f"{label.lower()} {letter}", values[axis], width, theme.AXES[axis])
        widgets.tooltip(f"{letter.upper()}: {help}")
        found = found if value is None else (axis, value)
    return found


def vector(label: str, values: Sequence[float], help: str) -> list[float] | None:
    """The same, returning all three."""
    if (typed := triple(label, values, help)) is None:
        return None
    return [typed[1] if axis == typed[0] else each for axis, each in enumerate(values)]
