"""The comparison of the backends, as a bar chart."""

from imgui_bundle import ImVec2, imgui

from clothsim.app.naming import describe
from clothsim.app.panels import theme, widgets
from clothsim.app.panels.theme import em
from clothsim.app.worker.comparison import Comparison, Row
from clothsim.app.workspace import Workspace
from clothsim.model.scene import FRAME_SECONDS

_NAMES, _BARS, _FIGURES = 9.5, 22.0, 9.0  # lines of text
_BUDGET_MS = 1000 * FRAME_SECONDS


def draw_comparison(workspace: Workspace, comparison: Comparison) -> None:
    scene, width = comparison.scene, _NAMES + _BARS + _FIGURES
    vertices = sum(cloth.vertex_count for cloth in scene.cloth)
    widgets.heading("Milliseconds per frame", 1.2, theme.TEXT)
    summary = f"{vertices:,} vertices at {scene.world.substeps} substeps, from the frame on show."
    widgets.paragraph(f"{summary} The line is real time.", theme.MUTED, width)
    imgui.dummy(ImVec2(em(width), em(0.3)))
    times = [row.milliseconds for row in comparison.rows if row.milliseconds]
    scale = em(_BARS) / max([1.1 * _BUDGET_MS, *times])
    top = imgui.get_cursor_screen_pos()
    bottom = top.y
    for row in sorted(comparison.rows, key=lambda row: row.milliseconds or float("inf")):
        _draw_row(row, row is comparison.current, scale, min(times, default=1.0))
        if row.milliseconds:
            bottom = imgui.get_cursor_screen_pos().y
    if times:
        x = top.x + em(_NAMES) + scale * _BUDGET_MS
        line = ImVec2(x, top.y - em(0.2)), ImVec2(x, bottom - em(0.1))
        imgui.get_window_draw_list().add_line(*line, imgui.get_color_u32(theme.TEXT))
    if not comparison.rows:
        widgets.activity("Finding out what runs here")
    imgui.dummy(ImVec2(0, em(0.3)))
    finished = comparison.rows and comparison.current is None
    if widgets.button(f"{'Close' if finished else 'Stop'}###Close", ImVec2(-1, 0)):
        workspace.show(None)


def _draw_row(row: Row, measuring: bool, scale: float, fastest: float) -> None:
    left = imgui.get_cursor_pos_x()
    imgui.text(describe(row))
    imgui.same_line(left + em(_NAMES))
    if milliseconds := row.milliseconds:
        start, length = imgui.get_cursor_screen_pos(), max(scale * milliseconds, 2)
        colour = imgui.get_color_u32(theme.GOOD if milliseconds < _BUDGET_MS else theme.WARNING)
        end = ImVec2(start.x + length, start.y + em(1.1))
        imgui.get_window_draw_list().add_rect_filled(start, end, colour, em(0.15))
        imgui.dummy(ImVec2(em(_BARS), em(1.3)))
        ratio = f"  ·  {milliseconds / fastest:.1f}×" if milliseconds > fastest else ""
        widgets.right_aligned(f"{milliseconds:,.{2 if milliseconds < 10 else 1}f} ms{ratio}")
    elif row.failure:
        widgets.paragraph(row.failure, theme.MUTED, _BARS + _FIGURES)
    elif measuring:
        widgets.activity("Compiling and timing")
    else:
        imgui.text_disabled("waiting")
