"""The column of settings on the right."""

from collections.abc import Callable

from imgui_bundle import ImVec2, imgui

from clothsim.app import theme
from clothsim.app.panels import settings, solver, widgets
from clothsim.app.workspace import Workspace
from clothsim.errors import ClothsimError

WIDTH = 21.5
"""In lines of text."""

_SECTIONS: tuple[tuple[str, Callable[[Workspace], None]], ...] = (
    ("Cloth", settings.draw_cloth),
    ("World", settings.draw_world),
    ("Solver", solver.draw_solver),
)


def draw_sidebar(workspace: Workspace, area: widgets.Area) -> None:
    imgui.set_next_window_pos(ImVec2(area.left, area.top))
    imgui.set_next_window_size(ImVec2(area.width, area.height))
    imgui.push_style_var(imgui.StyleVar_.window_rounding, 0)
    imgui.push_style_color(imgui.Col_.window_bg, theme.PANEL)
    imgui.begin("settings", flags=widgets.FIXED)
    imgui.pop_style_color()
    imgui.pop_style_var()
    widgets.heading("clothsim", 1.4, theme.TEXT)
    _guarded(workspace, settings.draw_scene_picker)
    for title, draw in _SECTIONS:
        widgets.section(title)
        _guarded(workspace, draw)
    imgui.end()


def _guarded(workspace: Workspace, draw: Callable[[Workspace], None]) -> None:
    """Sections edit the scene between widgets, so a refusal leaves ImGui's stacks balanced."""
    try:
        draw(workspace)
    except ClothsimError as error:
        workspace.notices.warn(str(error))
