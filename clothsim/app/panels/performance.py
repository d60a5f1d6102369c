"""What a frame costs, stage by stage, and whether that is real time."""

import numpy as np
from imgui_bundle import ImVec2, imgui, implot

from clothsim.app import theme
from clothsim.app.panels import widgets
from clothsim.app.theme import em
from clothsim.app.timings import HISTORY_FRAMES, STAGES, Timings
from clothsim.app.workspace import Workspace
from clothsim.model.scene import FRAME_SECONDS

_WIDTH = 13.0
_BUDGET_MS = FRAME_SECONDS * 1000
_EXPLANATIONS = (
    "Stepping the cloth, in the worker process.",
    "Reading the positions from the device and passing them to the window.",
    "Drawing the view and the panels, and any recording. It overlaps the next step.",
)


def draw_performance(workspace: Workspace, area: widgets.Area) -> None:
    session, timings = workspace.session, workspace.timings
    if session.frame is None:
        return
    with widgets.card("performance", area, (1, 0)):
        factor = timings.real_time_factor
        if factor is None:
            widgets.heading("Paused" if session.paused else "Waiting", 1.1)
        else:
            colour = theme.GOOD if factor > 0.95 else theme.WARNING
            widgets.heading(f"{factor:.2f}× real time", 1.1, colour)
        widgets.tooltip("Simulated seconds per second. The window never runs ahead of the clock.")
        _draw_plot(timings)
        rows = zip(STAGES, theme.STAGES, timings.typical(), _EXPLANATIONS, strict=True)
        imgui.push_style_var_y(imgui.StyleVar_.item_spacing, em(0.15))
        for stage, colour, milliseconds, explanation in rows:
            imgui.text_colored(colour, stage)
            widgets.tooltip(explanation)
            _right_aligned(f"{milliseconds:.2f} ms")
        imgui.text_disabled(f"{len(session.frame.positions):,} vertices")
        _right_aligned(f"{session.frame.number * FRAME_SECONDS:.2f} s")
        widgets.tooltip(f"Simulated time, at frame {session.frame.number:,}.")
        imgui.pop_style_var()


def _right_aligned(text: str) -> None:
    edge = imgui.get_style().window_padding.x + em(_WIDTH)
    imgui.same_line(edge - imgui.calc_text_size(text).x)
    imgui.text(text)


def _draw_plot(timings: Timings) -> None:
    tops = np.ascontiguousarray(timings.history().cumsum(axis=0))
    count = tops.shape[1]
    frames = np.arange(HISTORY_FRAMES - count, HISTORY_FRAMES, dtype=np.float64)
    # The scale doubles or halves rather than drifts, and ignores the odd hitch.
    peak = np.percentile(tops[-1], 95) if count else 0
    ceiling = 2.5 * 2 ** np.ceil(np.log2(max(peak / 2.5, 1)))
    implot.push_style_var(implot.StyleVar_.plot_padding, ImVec2(0, em(0.45)))
    implot.push_style_var(implot.StyleVar_.plot_border_size, 0)
    implot.push_style_color(implot.Col_.plot_bg, theme.FIELD)
    implot.push_style_color(implot.Col_.axis_text, theme.MUTED)
    imgui.push_font(None, theme.FONT_SIZE * 0.8)
    flags = implot.Flags_.canvas_only | implot.Flags_.no_inputs | implot.Flags_.no_frame
    if implot.begin_plot("##ms per frame", ImVec2(em(_WIDTH), em(5)), flags):
        implot.setup_axes("", "", implot.AxisFlags_.no_decorations, implot.AxisFlags_.no_tick_marks)
        implot.setup_axes_limits(0, HISTORY_FRAMES - 1, 0, ceiling, imgui.Cond_.always)
        implot.setup_axis_format(implot.ImAxis_.y1, "%g ms")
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
