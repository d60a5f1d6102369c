"""What a frame costs, stage by stage, and whether that is real time."""

import numpy as np
from imgui_bundle import ImVec2, imgui, implot

from clothsim.app.panels import theme, widgets
from clothsim.app.panels.theme import em
from clothsim.app.timings import HISTORY_FRAMES, STAGES, Timings
from clothsim.app.workspace import Workspace
from clothsim.model.scene import FRAME_SECONDS

HEIGHT = 8.4
"""In lines of text."""
_PLOT_WIDTH = 10.4
_BUDGET_MS = FRAME_SECONDS * 1000
_EXPLANATIONS = (
    "Stepping the cloth, in the worker process.",
    "Reading the positions from the device and passing them to the window.",
    "Drawing the view and the panels, and any recording. It overlaps the next step.",
)


def draw_performance(workspace: Workspace) -> None:
    session, timings = workspace.session, workspace.timings
    widgets.heading("MS PER FRAME")
    factor = timings.real_time_factor
    if factor is None:
        widgets.right_aligned("paused" if session.paused else "waiting", theme.MUTED)
    else:
        colour = theme.GOOD if factor > 0.95 * session.pace.speed else theme.WARNING
        widgets.right_aligned(f"{factor:.2f}× real time", colour)
    widgets.tooltip("Simulated seconds per second. The window never runs ahead of the clock.")
    _draw_plot(timings)
    imgui.same_line(spacing=em(0.7))
    imgui.begin_child("legend")
    imgui.set_cursor_pos_y(em(0.9))
    rows = zip(STAGES, theme.STAGES, timings.typical(), _EXPLANATIONS, strict=True)
    for stage, colour, milliseconds, explanation in rows:
        imgui.text_colored(colour, stage)
        widgets.tooltip(explanation)
        figure = f"{milliseconds:.{2 if milliseconds < 10 else 1}f} ms"
        widgets.right_aligned(figure if milliseconds else "–")
    imgui.end_child()


def _draw_plot(timings: Timings) -> None:
    tops = np.ascontiguousarray(timings.history().cumsum(axis=0))
    count = tops.shape[1]
    frames = np.arange(HISTORY_FRAMES - count, HISTORY_FRAMES, dtype=np.float64)
    # The scale doubles or halves rather than drifts, and ignores the odd hitch.
    _, worker, total = np.percentile(tops, 95, axis=1) if count else (0, 0, _BUDGET_MS)
    # Software drawing may run off the top; otherwise it would flatten the other two.
    peak = min(total, max(2 * worker, 4 * _BUDGET_MS))
    ceiling = 2.5 * 2 ** np.ceil(np.log2(max(peak / 2.5, 1)))
    implot.push_style_var(implot.StyleVar_.plot_padding, ImVec2(0, em(0.45)))
    implot.push_style_var(implot.StyleVar_.plot_border_size, 0)
    implot.push_style_color(implot.Col_.plot_bg, theme.FIELD)
    implot.push_style_color(implot.Col_.axis_text, theme.MUTED)
    imgui.push_font(None, theme.FONT_SIZE * 0.8)
    flags = implot.Flags_.canvas_only | implot.Flags_.no_inputs | implot.Flags_.no_frame
    size = ImVec2(em(_PLOT_WIDTH), max(imgui.get_content_region_avail().y, 1))
    if implot.begin_plot("##ms per frame", size, flags):
        implot.setup_axes("", "", implot.AxisFlags_.no_decorations, implot.AxisFlags_.no_tick_marks)
        implot.setup_axes_limits(0, HISTORY_FRAMES - 1, 0, ceiling, imgui.Cond_.always)
        implot.setup_axis_format(implot.ImAxis_.y1, "%g")
        implot.setup_axis_ticks(implot.ImAxis_.y1, 0, ceiling, 3)
        below = np.zeros(count)
        for stage, colour, top in zip(STAGES, theme.STAGES, tops, strict=True):
            style = implot.Spec(fill_color=colour, fill_alpha=0.85)
            implot.plot_shaded(stage, frames, below, top, style)
            below = top
        line = implot.Spec(line_color=theme.TEXT, flags=implot.InfLinesFlags_.horizontal)
        implot.plot_inf_lines("budget", np.array([_BUDGET_MS]), line)
        implot.end_plot()
    imgui.pop_font()
    implot.pop_style_color(2)
    implot.pop_style_var(2)
    widgets.tooltip(f"Milliseconds per frame, stacked. The line is real time: {_BUDGET_MS:.1f} ms.")
