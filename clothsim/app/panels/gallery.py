"""The scenes, as pictures, and the ways to begin a new one."""

from imgui_bundle import ImVec2, imgui

from clothsim.app.naming import printable
from clothsim.app.panels import theme, widgets
from clothsim.app.panels.theme import em
from clothsim.app.panels.thumbnails import description
from clothsim.app.workspace import Workspace

_WIDTH, _PICTURE, _CAPTION = 12.8, 8.0, 1.9  # lines of text
_MOST_COLUMNS = 5


def draw_gallery(workspace: Workspace) -> None:
    widgets.heading("Scenes", 1.2, theme.TEXT)
    names, screen, gap = workspace.scene_names(), imgui.get_io().display_size, em(0.5)
    columns = min(max(int((screen.x - em(4)) / (em(_WIDTH) + gap)), 1), _MOST_COLUMNS)
    rows = -(-len(names) // columns)
    columns = -(-len(names) // rows)
    needed, room = rows * (em(_PICTURE + _CAPTION) + gap), screen.y - em(8)
    width = columns * (em(_WIDTH) + gap) + (em(0.6) if needed > room else -gap)
    imgui.push_style_var(imgui.StyleVar_.item_spacing, ImVec2(gap, gap))
    imgui.begin_child("tiles", ImVec2(width, min(needed, room)))
    for number, name in enumerate(names):
        if number % columns:
            imgui.same_line()
        if _draw_tile(workspace, name):
            workspace.show(None)
            with workspace.reporting():
                workspace.open_scene(name)
    imgui.end_child()
    imgui.pop_style_var()
    if widgets.button(f"{theme.Icon.ADD}  New scene…###new", None, theme.FILL):
        workspace.show("new")
    imgui.same_line()
    if widgets.button(f"{theme.Icon.FOLDER}  Open a file…###browse"):
        workspace.browse("open")
    imgui.same_line()
    if widgets.button("Close"):
        workspace.show(None)


def _draw_tile(workspace: Workspace, name: str) -> bool:
    corner, current = imgui.get_cursor_screen_pos(), name == workspace.session.scene.name
    size = ImVec2(em(_WIDTH), em(_PICTURE + _CAPTION))
    clicked = widgets.button(f"###{printable(name)}", size, theme.FILL if current else None)
    widgets.tooltip(description(name))
    canvas, end = imgui.get_window_draw_list(), ImVec2(corner.x + size.x, corner.y + em(_PICTURE))
    if texture := workspace.thumbnails.texture(name):
        tint = 0xFFFFFFFF if imgui.is_item_hovered() else 0xFFE6E6E6
        canvas.add_image_rounded(
            *(imgui.ImTextureRef(texture), corner, end, ImVec2(0, 1), ImVec2(1, 0), tint),
            imgui.get_style().frame_rounding,
            imgui.ImDrawFlags_.round_top,
        )
    else:
        middle = ImVec2(corner.x + size.x / 2 - em(1.1), corner.y + em(2.6))
        muted = imgui.get_color_u32(theme.MUTED)
        canvas.add_text(imgui.get_font(), em(3), middle, muted, theme.Icon.FILE)
    caption = widgets.shortened(printable(name), size.x - em(1.2))
    place = ImVec2(corner.x + em(0.6), end.y + em(0.45))
    canvas.add_text(place, imgui.get_color_u32(theme.TEXT), caption)
    return clicked


def draw_new_scene(workspace: Workspace) -> None:
    widgets.heading("New scene", 1.2, theme.TEXT)
    widgets.paragraph(
        "Choose its first cloth. The Build tab adds everything else.", theme.MUTED, 27
    )
    imgui.spacing()
    size, canvas = ImVec2(em(9), em(7.5)), imgui.get_window_draw_list()
    for name, icon, caption in (
        ("rectangle", theme.Icon.SQUARE, "A rectangle"),
        ("disc", theme.Icon.RECORD, "A disc"),
        ("browse", theme.Icon.CLOTH, "A mesh or a pattern…"),
    ):
        corner = imgui.get_cursor_screen_pos()
        clicked = widgets.button(f"###{name}", size)
        colour = imgui.get_color_u32(theme.TEXT if imgui.is_item_hovered() else theme.ACCENT)
        imgui.push_font(None, theme.FONT_SIZE * 3.4)
        left = corner.x + (size.x - imgui.calc_text_size(icon).x) / 2
        canvas.add_text(ImVec2(left, corner.y + em(1.1)), colour, icon)
        imgui.pop_font()
        left = corner.x + (size.x - imgui.calc_text_size(caption).x) / 2
        canvas.add_text(ImVec2(left, corner.y + em(5.5)), imgui.get_color_u32(theme.TEXT), caption)
        imgui.same_line()
        if clicked and name == "browse":
            workspace.browse("open")
        elif clicked:
            workspace.show(None)
            workspace.start_new_scene(name)
    imgui.new_line()
    if widgets.button("Cancel", ImVec2(-1, 0)):
        workspace.show(None)
