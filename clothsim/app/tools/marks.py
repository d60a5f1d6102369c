"""Lines and dots over the view, which show what is selected and what a tool would act on.

Places are (..., 2) on the screen, and NaN behind the eye.
"""

import numpy as np
from imgui_bundle import ImVec4, imgui

from clothsim.app.editing.items import Item
from clothsim.app.editing.keyframes import can_move, pivot_of
from clothsim.app.editing.layout import Layout
from clothsim.app.editing.seams import stitches_of
from clothsim.app.panels import theme
from clothsim.app.panels.theme import em
from clothsim.app.session import Session
from clothsim.app.tools.tool import Pointer, drawable
from clothsim.app.viewport.view import View
from clothsim.model.motion import transformed
from clothsim.model.scene import FRAME_SECONDS
from clothsim.render.camera import Vector

_MOST_DOTS, _MOST_POINTS, _MOST_THREADS, _MOST_HEMS = 600, 48, 60, 200


def mark_selection(
    session: Session, view: View, pointer: Pointer, canvas: imgui.ImDrawList
) -> None:
    """Cloth and seams are left clean while they move. The renderer marks a collider itself."""
    if (item := view.selection) is None or (layout := view.layout) is None:
        return
    if (table := item.table(layout.scene)) is None:
        return
    if item.kind in ("seam", "join") and session.paused:
        places = pointer.project(view.positions()[stitches_of(layout, item)])
        threads(canvas, places)
        dots(canvas, places.reshape(-1, 2), theme.ACCENT)
    elif item.kind == "pin":
        points = view.positions()[vertices := layout.vertices(item)]
        if table.moves:  # Where its keyframes put it, which the cloth may not have caught up with.
            time = session.frame.number * FRAME_SECONDS if session.frame else 0.0
            motion = table.transform(time, pivot_of(layout, item))
            points = view.previewed(item, transformed(layout.assembly.start[vertices], motion))
        dots(canvas, pointer.project(points), theme.ACCENT)
    elif item.kind in ("cloth", "panel") and session.paused:
        positions, hems = view.positions(), [h for h in layout.hems if h.cloth == item.number]
        for hem in hems[:_MOST_HEMS]:
            if item.kind == "cloth" or (hem.join and hem.join.part == item.part):
                line(canvas, pointer.project(positions[hem.vertices]), theme.ACCENT, 0.12)
    if can_move(layout.scene, item) and table.keyframes:
        _mark_path(layout, item, pointer, canvas)


def line(canvas: imgui.ImDrawList, places: Vector, colour: ImVec4, width: float = 0.26) -> None:
    if np.isfinite(places).all():
        for place in _sample(places, _MOST_POINTS):
            canvas.path_line_to(drawable(place))
        canvas.path_stroke(imgui.get_color_u32(colour), thickness=em(width))


def dots(canvas: imgui.ImDrawList, places: Vector, colour: ImVec4) -> None:
    packed = imgui.get_color_u32(colour)
    for place in _sample(places[np.isfinite(places).all(axis=1)], _MOST_DOTS):
        canvas.add_circle_filled(drawable(place), em(0.2), packed, 8)


def threads(canvas: imgui.ImDrawList, ends: Vector) -> None:
    """`ends` is (threads, 2, 2)."""
    for pair in _sample(ends, _MOST_THREADS):
        line(canvas, pair, theme.ACCENT, 0.09)


def diamond(canvas: imgui.ImDrawList, place: Vector, radius: float) -> None:
    """The sign of a keyframe."""
    for colour, size in ((theme.CARD, radius + em(0.1)), (theme.WARNING, radius)):
        canvas.add_ngon_filled(drawable(place), size, imgui.get_color_u32(colour), 4)


def _mark_path(layout: Layout, item: Item, pointer: Pointer, canvas: imgui.ImDrawList) -> None:
    moves = [(0, 0, 0), *(key.move for key in item.table(layout.scene).keyframes)]
    places = pointer.project(pivot_of(layout, item) + moves)
    line(canvas, places, theme.WARNING, 0.1)
    for place in _sample(places[1:][np.isfinite(places[1:]).all(axis=1)], _MOST_POINTS):
        diamond(canvas, place, em(0.35))


def _sample(rows: Vector, most: int) -> Vector:
    """Evenly, with the first and the last."""
    return rows.take(np.linspace(0, len(rows) - 1, min(len(rows), most)).round().astype(int), 0)
