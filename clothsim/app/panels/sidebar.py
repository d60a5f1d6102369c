"""The column of settings on the right."""

import contextlib
from collections.abc import Callable, Iterator

from imgui_bundle import ImVec2, ImVec4, imgui

from clothsim.app.naming import printable
from clothsim.app.panels import (
    clips,
    contact,
    files,
    filming,
    inspector,
    looks,
    objects,
    performance,
    settings,
    sewing,
    solver,
    theme,
    widgets,
)
from clothsim.app.workspace import Workspace

WIDTH = 22.0
"""In lines of text."""

_Section = tuple[str, Callable[[Workspace], None]]
_TABS: dict[str, tuple[_Section, ...]] = {
    "simulate": (
        ("Cloth", settings.draw_cloth),
        ("World", settings.draw_world),
        ("Solver", solver.draw_solver),
    ),
    "build": (("Objects", objects.draw_objects), ("Selected", inspector.draw_inspector)),
    "contact": (("Cloth", contact.draw_contact), ("Time per stage", contact.draw_stages)),
    "looks": (
        ("Cloth", looks.draw_appearance),
        ("Print", looks.draw_picture),
        ("View", looks.draw_view),
    ),
    "film": (
        ("Camera", filming.draw_camera),
        ("Studio", filming.draw_studio),
        ("Output", filming.draw_output),
    ),
}


def draw_sidebar(workspace: Workspace, area: widgets.Area) -> None:
    """The settings scroll if they must; the timings stay in sight below them."""
    split = max(area.height - round(theme.em(performance.HEIGHT)), area.height / 2)
    with _panel("settings", area, 0, split, theme.PANEL):
        _draw_header(workspace)
        preferences = workspace.preferences
        tab = preferences.tab if preferences.tab in _TABS else next(iter(_TABS))
        tabs = [widgets.Option(name, name.capitalize()) for name in _TABS]
        preferences.tab = widgets.segments("", tabs, tab) or tab
        sections = _TABS[tab]
        if tab == "simulate" and clips.animated_bodies(workspace.session.scene):
            sections = (("Body", clips.draw_clips), *sections)
        if tab == "simulate" and sewing.has_seams(workspace):
            sections = (("Sewing", sewing.draw_sewing), *sections)
        for title, draw in sections:
            widgets.section(title)
            # Sections edit the scene between widgets, so a refusal leaves ImGui's stacks balanced.
            with workspace.reporting():
                draw(workspace)
    with _panel("performance", area, split, area.height, theme.FOOTER):
        performance.draw_performance(workspace)


def _draw_header(workspace: Workspace) -> None:
    scene, menu = workspace.session.scene, theme.em(4.2)
    width = imgui.get_content_region_avail().x - menu - imgui.get_style().item_spacing.x
    name = widgets.shortened(printable(scene.name).replace("#", ""), width - theme.em(3))
    imgui.push_font(None, theme.FONT_SIZE * 1.15)
    if widgets.button(f"{theme.Icon.GALLERY}  {name}###Scene", ImVec2(width, 0)):
        workspace.show("gallery")
    height = imgui.get_item_rect_size().y
    imgui.pop_font()
    vertices = sum(cloth.vertex_count for cloth in scene.cloth)
    widgets.tooltip(scene.description or name, f"{vertices:,} vertices. Click for the gallery (L).")
    imgui.same_line()
    files.draw_file_menu(workspace, ImVec2(menu, height))


@contextlib.contextmanager
def _panel(
    name: str, area: widgets.Area, top: float, bottom: float, colour: ImVec4
) -> Iterator[None]:
    imgui.set_next_window_pos(ImVec2(area.left, area.top + top))
    imgui.set_next_window_size(ImVec2(area.width, bottom - top))
    imgui.push_style_var(imgui.StyleVar_.window_rounding, 0)
    imgui.push_style_color(imgui.Col_.window_bg, colour)
    # While the user types, Tab goes to the next field.
    tabbing = imgui.WindowFlags_.no_nav.value * imgui.get_io().want_text_input
    imgui.begin(name, flags=widgets.FIXED & ~tabbing)
    imgui.pop_style_color()
    imgui.pop_style_var()
    try:
        yield
    finally:
        imgui.end()
