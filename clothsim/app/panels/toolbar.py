"""The row of buttons under the view, and the list of controls that one of them opens."""

from imgui_bundle import ImVec2, imgui

from clothsim.app import theme
from clothsim.app.actions import action_groups
from clothsim.app.panels import widgets
from clothsim.app.theme import em
from clothsim.app.workspace import Workspace

_GESTURES = (
    ("Drag the cloth", "Pull it"),
    ("Drag elsewhere, or right-drag", "Orbit"),
    ("Shift-drag, or middle-drag", "Pan"),
    ("Wheel", "Zoom"),
    ("Ctrl+click a slider", "Type a value"),
)


def draw_toolbar(workspace: Workspace, area: widgets.Area) -> None:
    imgui.push_style_var(imgui.StyleVar_.window_padding, ImVec2(em(0.45), em(0.45)))
    with widgets.card("toolbar", area, (0.5, 1)):
        imgui.pop_style_var()
        for group in action_groups(workspace):
            for action in group:
                if action.icon is None:
                    continue
                lit = theme.ALERT if action.name == "record" else theme.FILL
                label = f"{action.icon}###{action.name}"
                if widgets.button(label, ImVec2(em(2.4), em(2.1)), lit if action.lit else None):
                    action.perform()
                widgets.tooltip(f"{action.help}  ({action.shortcut})")
                imgui.same_line(spacing=em(0.9 if action is group[-1] else 0.2))


def draw_help(workspace: Workspace, area: widgets.Area) -> None:
    if imgui.is_key_pressed(imgui.Key.escape):
        workspace.help_shown = False
    if not workspace.help_shown:
        return
    keys = [(one.shortcut, one.help) for group in action_groups(workspace) for one in group]
    with widgets.card("help", area, (0.5, 0.5)):
        for title, rows in (("MOUSE", _GESTURES), ("KEYS", keys)):
            widgets.heading(title)
            for gesture, effect in rows:
                imgui.text_colored(theme.ACCENT, gesture)
                imgui.same_line(em(14.5))
                imgui.text(effect)
            imgui.spacing()
        if widgets.button("Close", ImVec2(-1, 0)):
            workspace.help_shown = False
