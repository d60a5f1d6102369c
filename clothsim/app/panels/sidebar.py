"""The column of settings on the right."""

import contextlib
from collections.abc import Callable, Iterator

from imgui_bundle import ImVec2, ImVec4, imgui

from clothsim.app import theme
from clothsim.app.panels import performance, settings, solver, widgets
from clothsim.app.workspace import Workspace
from clothsim.errors import ClothsimError
from clothsim.model.scene import FRAME_SECONDS

WIDTH = 21.5
"""In lines of text."""

_SECTIONS: tuple[tuple[str, Callable[[Workspace], None]], ...] = (
    ("Cloth", settings.draw_cloth),
    ("World", settings.draw_world),
    ("Solver", solver.draw_solver),
)


def draw_sidebar(workspace: Workspace, area: widgets.Area) -> None:
    """The settings scroll if they must; the timings stay in sight below them."""
    split = max(area.height - round(theme.em(performance.HEIGHT)), area.height / 2)
    with _panel("settings", area, 0, split, theme.PANEL):
        widgets.heading("clothsim", 1.4, theme.TEXT)
        if frame := workspace.session.frame:
            seconds = frame.number * FRAME_SECONDS
            summary = f"{len(frame.positions):,} vertices  ·  {seconds:.2f} s"
            widgets.right_aligned(summary, theme.MUTED, drop=0.3)
            widgets.tooltip(f"Simulated time, at frame {frame.number:,}.")
        _guarded(workspace, settings.draw_scene_picker)
        for title, draw in _SECTIONS:
            widgets.section(title)
            _guarded(workspace, draw)
    with _panel("performance", area, split, area.height, theme.FOOTER):
        performance.draw_performance(workspace)


@contextlib.contextmanager
def _panel(
    name: str, area: widgets.Area, top: float, bottom: float, colour: ImVec4
) -> Iterator[None]:
    imgui.set_next_window_pos(ImVec2(area.left, area.top + top))
    imgui.set_next_window_size(ImVec2(area.width, bottom - top))
    imgui.push_style_var(imgui.StyleVar_.window_rounding, 0)
    imgui.push_style_color(imgui.Col_.window_bg, colour)
    imgui.begin(name, flags=widgets.FIXED)
    imgui.pop_style_color()
    imgui.pop_style_var()
    try:
        yield
    finally:
        imgui.end()


def _guarded(workspace: Workspace, draw: Callable[[Workspace], None]) -> None:
    """Sections edit the scene between widgets, so a refusal leaves ImGui's stacks balanced."""
    try:
        draw(workspace)
    except ClothsimError as error:
        workspace.notices.warn(str(error))
