"""Where cloth passes through cloth or a collider: the marks, and the count."""

import numpy as np
from imgui_bundle import ImVec4, imgui

from clothsim.app.panels import theme, widgets
from clothsim.app.panels.theme import em
from clothsim.app.session import Session
from clothsim.app.tools.tool import Pointer, drawable
from clothsim.simulation.wording import crossings_named

_RIM = ImVec4(1, 1, 1, 0.9)  # so that a mark shows on red cloth too


def crossing_count(session: Session) -> int:
    return session.frame.crossing_count if session.frame else 0


def mark_crossings(session: Session, pointer: Pointer, canvas: imgui.ImDrawList) -> None:
    """Over the picture, so that cloth does not hide them and recordings leave them out."""
    if session.frame is None or session.frame.crossings is None:
        return
    places = pointer.project(session.frame.crossings)
    centres = [drawable(place) for place in places[np.isfinite(places).all(axis=1)]]
    for radius, colour in ((em(0.28), _RIM), (em(0.19), theme.ALERT)):
        packed = imgui.get_color_u32(colour)
        for centre in centres:
            canvas.add_circle_filled(centre, radius, packed)


def draw_crossings_key(count: int) -> None:
    imgui.text_colored(theme.ALERT, theme.Icon.CROSSED)
    imgui.same_line()
    imgui.text(crossings_named(count))
    imgui.same_line()
    imgui.text_disabled("at the red dots")


def draw_crossings_row(count: int) -> None:
    imgui.text("Crossings")
    widgets.tooltip(
        "Edges that pass through cloth or a collider. They are marked in red, and drawn apart.",
        "With self-collision off, only those with colliders count.",
    )
    widgets.right_aligned(f"{count:,}", theme.WARNING if count else theme.TEXT)
