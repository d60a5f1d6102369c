"""The list of the scene's objects, and the menu that adds to it."""

from collections.abc import Callable
from functools import partial

from imgui_bundle import ImVec2, imgui

from clothsim.app.editing.items import Item, is_floor, listed, name_of
from clothsim.app.naming import printable
from clothsim.app.panels import theme, widgets
from clothsim.app.panels.theme import Icon, em
from clothsim.app.workspace import Workspace
from clothsim.render.scenery.building import floor_collider
from clothsim.resources import ASSETS

_ROWS = (4, 7)  # that the list has room for, at the least and at the most
_ROW, _INDENT, _EYE = 1.45, 1.1, 1.7  # lines of text
_ICONS = {  # by an item's kind, or a collider's shape
    "cloth": Icon.CLOTH,
    "panel": Icon.PANEL,
    "pin": Icon.PIN,
    "seam": Icon.SEAM,
    "plane": Icon.FLOOR,
    "sphere": Icon.RECORD,
    "capsule": Icon.CYLINDER,
    "cylinder": Icon.CYLINDER,
    "box": Icon.CUBE,
    "mesh": Icon.BODY,
}


def draw_objects(workspace: Workspace) -> None:
    frame, gap = workspace.session.frame, imgui.get_style().item_spacing.x
    size = ImVec2((imgui.get_content_region_avail().x - gap) / 2, 0)
    if widgets.button(f"{Icon.ADD}  Add###add", size, theme.FILL):
        imgui.open_popup("add menu")
    corner = ImVec2(imgui.get_item_rect_min().x, imgui.get_item_rect_max().y + em(0.2))
    imgui.same_line()
    imgui.begin_disabled(not (frame and frame.number))
    starts_here = widgets.button(f"{Icon.START}  Start from here###start here", size)
    imgui.end_disabled()
    widgets.tooltip("Make the cloth's present shape its starting one. It keeps its rest shape.")
    chosen = _draw_menu(workspace, corner)
    _draw_list(workspace)
    if starts_here:
        workspace.editor.start_here()
    elif chosen:
        chosen()


def _draw_menu(workspace: Workspace, corner: ImVec2) -> Callable[[], None] | None:
    imgui.set_next_window_pos(corner)
    if not imgui.begin_popup("add menu"):
        return None
    widgets.close_on_escape()
    editor, mannequin = workspace.editor, ASSETS / "meshes" / "mannequin.glb"
    solids = {"Ball": "sphere", "Box": "box", "Cylinder": "cylinder", "Rod": "capsule"}
    if floor_collider(workspace.session.scene) is None:
        solids["Floor"] = "plane"
    entries: dict[str, dict[str, Callable[[], None]]] = {
        "CLOTH": {
            "Rectangle###rectangle": partial(editor.add_sheet, "rectangle"),
            "Disc###disc": partial(editor.add_sheet, "disc"),
            "A mesh or a pattern…###cloth": partial(workspace.browse, "cloth"),
        },
        "COLLIDERS": {
            **{
                f"{name}###{kind}": partial(editor.add_solid, kind) for name, kind in solids.items()
            },
            "Mannequin###mannequin": partial(workspace.files.add_collider, mannequin),
            "A mesh or a body…###collider": partial(workspace.browse, "collider"),
        },
    }
    chosen = None
    for number, (title, group) in enumerate(entries.items()):
        if number:
            imgui.separator()
        widgets.heading(title)
        for label, add in group.items():
            if imgui.menu_item(label, "", False)[0]:
                chosen = add
    imgui.end_popup()
    return chosen


def _draw_list(workspace: Workspace) -> None:
    selected = workspace.view.selection
    items = list(listed(workspace.session.scene, selected.cloth if selected else None))
    height, margin = round(em(_ROW)), round(em(0.25))
    imgui.push_style_color(imgui.Col_.child_bg, theme.FOOTER)
    imgui.push_style_var(imgui.StyleVar_.window_padding, ImVec2(margin, margin))
    imgui.push_style_var(imgui.StyleVar_.frame_padding, ImVec2(0, 0))
    imgui.push_style_var_y(imgui.StyleVar_.item_spacing, 0)
    room = height * min(max(len(items), _ROWS[0]), _ROWS[1]) + 2 * margin
    imgui.begin_child("objects", ImVec2(0, room), imgui.ChildFlags_.always_use_window_padding)
    storage, place = imgui.get_state_storage(), items.index(selected) if selected in items else -1
    if place >= 0 and place != storage.get_int(imgui.get_id("selected"), -1):
        top = place * height
        imgui.set_scroll_y(min(max(imgui.get_scroll_y(), top + height + 2 * margin - room), top))
    storage.set_int(imgui.get_id("selected"), place)
    clipper = imgui.ListClipper()
    clipper.begin(len(items), height)
    while clipper.step():
        for item in items[clipper.display_start : clipper.display_end]:
            _draw_row(workspace, item, item == selected, height)
    imgui.end_child()
    imgui.pop_style_var(3)
    imgui.pop_style_color()
    imgui.spacing()


def _draw_row(workspace: Workspace, item: Item, is_selected: bool, height: float) -> None:
    scene, corner = workspace.session.scene, imgui.get_cursor_screen_pos()
    can_hide = item.kind in ("cloth", "collider") and not is_floor(scene, item)
    is_hidden = can_hide and item.table(scene).hidden
    width = imgui.get_content_region_avail().x - em(_EYE) * can_hide
    fill = theme.FILL if is_selected else theme.FOOTER
    if widgets.button(f"###{item.key}", ImVec2(width, height), fill):
        workspace.editor.select(item, gizmo=item.kind != "seam")
    canvas, indent = (
        imgui.get_window_draw_list(),
        em(0.4 + _INDENT * (item.kind in ("panel", "pin"))),
    )
    lit = imgui.is_item_hovered() or is_selected
    name = widgets.shortened(printable(name_of(scene, item)), width - indent - em(2))
    top = corner.y + (height - imgui.get_text_line_height()) / 2
    for left, words, colour in (
        (
            indent,
            _ICONS[item.table(scene).shape if item.kind == "collider" else item.kind],
            theme.TEXT if lit else theme.MUTED,
        ),
        (indent + em(1.5), name, theme.MUTED if is_hidden else theme.TEXT),
    ):
        canvas.add_text(ImVec2(corner.x + left, top), imgui.get_color_u32(colour), words)
    if can_hide:
        imgui.same_line(spacing=0)
        imgui.push_style_color(imgui.Col_.text, theme.WARNING if is_hidden else theme.MUTED)
        eye = f"{Icon.HIDDEN if is_hidden else Icon.SHOWN}###hide {item.key}"
        clicked = widgets.button(eye, ImVec2(em(_EYE), height), theme.FOOTER)
        imgui.pop_style_color()
        widgets.tooltip("Show or hide it. A hidden thing is still simulated.")
        if clicked:
            workspace.editor.toggle_hidden(item)
