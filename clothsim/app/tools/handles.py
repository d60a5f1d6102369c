"""The gizmo's arrows, rings and square, as lines on the screen."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from imgui_bundle import imgui

from clothsim.app.panels import theme
from clothsim.app.panels.theme import em
from clothsim.app.tools.tool import Pointer, drawable
from clothsim.app.viewport.picking import gaps_to_segments
from clothsim.render.camera import Vector

_LENGTH = 0.15  # of an arrow, over the view's height
_RING_RADIUS, _SQUARE_STALK = 0.68, (0.55, 0.8)  # of an arrow's length
_FLATTEST_RING = 0.15  # sine of its angle to the line of sight
_REACH = 0.6  # lines of text

Kind = Literal["move", "turn", "resize"]


@dataclass(frozen=True, eq=False)
class Handle:
    kind: Kind
    axis: int
    """Of the world; the square has none, and leaves it at 0."""
    line: Vector
    """(points, 2) on the screen."""

    def gap(self, place: Vector) -> float:
        """From the line to a place on the screen. An arrow's foot is left to what it moves."""
        return float(gaps_to_segments(self.line, place, 0.25 * (self.kind == "move")).min())

    def draw(self, canvas: imgui.ImDrawList, lit: bool) -> None:
        own = theme.WARNING if self.kind == "resize" else theme.AXES[self.axis]
        colour, outline = map(imgui.get_color_u32, (theme.TEXT if lit else own, theme.CARD))
        start, tip = self.line[0], self.line[-1]
        if self.kind == "resize":
            canvas.add_line(drawable(start), drawable(tip), colour, em(0.08))
            for paint, half in ((outline, em(0.42)), (colour, em(0.34))):
                canvas.add_rect_filled(drawable(tip - half), drawable(tip + half), paint, em(0.1))
        elif self.kind == "turn":
            for paint, width in ((outline, em(0.3)), (colour, em(0.16))):
                for point in self.line:
                    canvas.path_line_to(drawable(point))
                canvas.path_stroke(paint, thickness=width)
        else:
            forward = em(0.9) * (tip - start) / np.linalg.norm(tip - start)
            neck, across = tip - forward, 0.42 * forward[::-1] * (1, -1)
            head = drawable(tip), drawable(neck + across), drawable(neck - across)
            canvas.add_line(drawable(start), drawable(neck), outline, em(0.36))
            canvas.add_triangle(*head, outline, em(0.16))
            canvas.add_line(drawable(start), drawable(neck), colour, em(0.2))
            canvas.add_triangle_filled(*head, colour)
            canvas.add_circle_filled(drawable(start), em(0.3), imgui.get_color_u32(theme.TEXT))


def handles_at(origin: Vector, pointer: Pointer) -> list[Handle]:
    """Those at (3,) `origin` that are not seen edge-on, the top one last."""
    camera = pointer.camera
    to_eye = camera.eye - origin
    length = _LENGTH * 2 * camera.slopes(1.0)[1] * (to_eye @ camera.axes[2])
    start, handles = pointer.project(origin), []
    for axis, (normal, first, second) in enumerate(np.roll(np.eye(3), n, 1) for n in range(3)):
        if abs(to_eye @ normal) > _FLATTEST_RING * np.linalg.norm(to_eye):
            # Only the half that faces the eye, since three whole rings are a tangle.
            angles = np.arctan2(to_eye @ second, to_eye @ first) + np.linspace(-1.6, 1.6, 33)
            spokes = np.outer(np.cos(angles), first) + np.outer(np.sin(angles), second)
            line = pointer.project(origin + _RING_RADIUS * length * spokes)
            handles.append(Handle("turn", axis, line))
    for axis, tip in enumerate(pointer.project(origin + length * np.eye(3))):
        if np.linalg.norm(tip - start) > em(1.2):
            handles.append(Handle("move", axis, np.array([start, tip])))
    stalk = start + np.outer(_SQUARE_STALK, (1, -1)) * _LENGTH * pointer.size[1]
    handles.append(Handle("resize", 0, stalk))
    return [handle for handle in handles if np.isfinite(handle.line).all()]


def handle_under(place: Vector, handles: list[Handle]) -> Handle | None:
    near = [handle for handle in handles if handle.gap(place) < em(_REACH)]
    return min(reversed(near), key=lambda handle: handle.gap(place), default=None)
