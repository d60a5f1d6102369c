"""Whatever takes over the window until it is closed."""

from pathlib import Path

from imgui_bundle import ImVec2, imgui

from clothsim.app.actions import action_groups, tool_groups
from clothsim.app.documents.browser import Browser
from clothsim.app.naming import printable
from clothsim.app.panels import theme, widgets
from clothsim.app.panels.chart import draw_comparison
from clothsim.app.panels.files import draw_browser
from clothsim.app.panels.gallery import draw_gallery, draw_new_scene
from clothsim.app.panels.render_dialog import draw_render_dialog
from clothsim.app.panels.theme import em
from clothsim.app.platform.imgui_bridge import control_key
from clothsim.app.question import Question
from clothsim.app.worker.comparison import Comparison
from clothsim.app.workspace import Workspace

_GESTURES = (
    ("Drag", "Use the tool; elsewhere, orbit"),
    ("Right-drag", "Orbit; with {}, under the floor"),
    ("Shift-drag", "Pan; so does middle-drag"),
    ("Wheel", "Zoom; with Shift, pan"),
    ("{}+click", "Type a slider's value"),
    ("Drop a file", "Open it, or print a picture"),
)


def draw_dialog(workspace: Workspace) -> None:
    if workspace.dialog and not imgui.is_popup_open("dialog"):
        imgui.open_popup("dialog")
    screen = imgui.get_io().display_size
    imgui.set_next_window_pos(ImVec2(screen.x / 2, screen.y / 2), pivot=ImVec2(0.5, 0.5))
    imgui.set_next_window_size_constraints(ImVec2(0, 0), ImVec2(screen.x, screen.y))
    flags = widgets.FIXED & ~imgui.WindowFlags_.no_focus_on_appearing.value
    if not imgui.begin_popup_modal("dialog", flags=flags | imgui.WindowFlags_.always_auto_resize)[
        0
    ]:
        return
    match dialog := workspace.dialog:
        case "help":
            _draw_help(workspace)
        case "gallery":
            draw_gallery(workspace)
        case "render":
            draw_render_dialog(workspace)
        case "new":
            draw_new_scene(workspace)
        case Browser():
            draw_browser(workspace, dialog)
        case Comparison():
            draw_comparison(workspace, dialog)
        case Question():
            _draw_question(workspace, dialog)
        case Path():
            _draw_dropped_mesh(workspace, dialog)
    if workspace.dialog is None:
        imgui.close_current_popup()
    imgui.end_popup()


def _draw_help(workspace: Workspace) -> None:
    tools, keys = (
        [(action.shortcut, action.help) for group in groups(workspace) for action in group]
        for groups in (tool_groups, action_groups)
    )
    gestures = [
        (one.format(control_key()), other.format(control_key())) for one, other in _GESTURES
    ]
    for column in ((("MOUSE", gestures), ("TOOLS", tools)), (("KEYS", keys),)):
        imgui.begin_group()
        for title, rows in column:
            widgets.heading(title)
            for gesture, effect in rows:
                imgui.text_colored(theme.ACCENT, gesture)
                imgui.same_line(em(5.4))
                imgui.text(effect)
            imgui.spacing()
        imgui.end_group()
        imgui.same_line(spacing=em(2))
    imgui.new_line()
    if widgets.button("Close", ImVec2(-1, 0)):
        workspace.show(None)


def _draw_question(workspace: Workspace, question: Question) -> None:
    width, gap = 27.0, imgui.get_style().item_spacing.x
    widgets.heading(widgets.shortened(printable(question.title), em(width - 5)), 1.2, theme.TEXT)
    imgui.spacing()
    widgets.paragraph(printable(question.text), theme.MUTED, width)
    imgui.dummy(ImVec2(0, em(0.5)))
    size = ImVec2((em(width) - 2 * gap) / 3, em(2.2))
    for answer, key, pressed, colour in (
        (question.keep, "Enter", widgets.enter_pressed(), theme.FILL),
        (question.discard, "D", imgui.is_key_pressed(imgui.Key.d, False), None),
        (question.cancel, "Esc", imgui.is_key_pressed(imgui.Key.escape, False), None),
    ):
        clicked = widgets.button(f"{answer.label}  ({key})###{answer.label}", size, colour)
        imgui.same_line()
        if (clicked or pressed) and workspace.dialog is question:
            workspace.show(None)
            with workspace.reporting():
                answer.perform()


def _draw_dropped_mesh(workspace: Workspace, path: Path) -> None:
    widgets.heading(widgets.shortened(printable(path.name), em(22)), 1.1, theme.TEXT)
    size, files = ImVec2(em(24), em(2.2)), workspace.files
    if widgets.button("Open it as cloth, in a new scene###as cloth", size, theme.FILL):
        workspace.show(None)
        files.open(path)
    if widgets.button("Add it to this scene as cloth###as more cloth", size):
        workspace.show(None)
        files.add_cloth(path)
    if widgets.button("Add it to this scene as a collider###as collider", size):
        workspace.show(None)
        files.add_collider(path)
    if widgets.button("Cancel", size):
        workspace.show(None)
