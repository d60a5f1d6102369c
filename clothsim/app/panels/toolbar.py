"""The tools at the view's left, and the timeline and the row of buttons under it."""

from dataclasses import replace

import numpy as np
from imgui_bundle import ImVec2, imgui

from clothsim.app.actions import Action, action_groups, next_speed, tool_groups
from clothsim.app.editing.keyframes import can_move
from clothsim.app.panels import sliders, theme, widgets
from clothsim.app.panels.theme import em
from clothsim.app.tools.marks import diamond
from clothsim.app.workspace import Workspace
from clothsim.model.scene import FRAME_SECONDS

_TOOLBAR = 5.4  # lines of text
_SPEED_WIDTH = 2.6
_SPEED_NAMES = {1.0: "1×", 0.5: "1/2", 0.25: "1/4", 0.125: "1/8"}


def draw_toolbars(workspace: Workspace, area: widgets.Area) -> None:
    above = replace(area, height=area.height - em(_TOOLBAR))
    with widgets.card("tools", above, (0, 0.5), padding=0.45):
        for number, group in enumerate(tool_groups(workspace)):
            if number:
                imgui.separator()
            for action in group:
                if action.icon:
                    _draw_button(workspace, action)
    with widgets.card("toolbar", area, (0.5, 1), padding=0.45):
        imgui.begin_group()
        for number, group in enumerate(action_groups(workspace)):
            for place, action in enumerate(one for one in group if one.icon):
                if number or place:
                    imgui.same_line(spacing=em(0.2 if place else 0.9))
                _draw_button(workspace, action)
        imgui.end_group()
        _draw_timeline(workspace, imgui.get_item_rect_size().x)


def _draw_button(workspace: Workspace, action: Action) -> None:
    lit = theme.ALERT if action.name == "record" else theme.FILL
    imgui.begin_disabled(not action.enabled)
    label, size = f"{action.icon}###{action.name}", ImVec2(em(2.4), em(2.1))
    if widgets.button(label, size, lit if action.lit else None):
        with workspace.reporting():
            action.perform()
    imgui.end_disabled()
    widgets.tooltip(f"{action.help}  ({action.shortcut})")


def _draw_timeline(workspace: Workspace, width: float) -> None:
    session = workspace.session
    first, last = session.frame.timeline if session.frame else (0, 0)
    now = session.frame.number if session.frame else 0
    width -= em(_SPEED_WIDTH + 0.2)
    text = f"{now * FRAME_SECONDS:.2f} s"
    if (frame := sliders.scrubber("timeline", now, first, last, text, width)) is not None:
        session.seek(frame)
    widgets.tooltip("Drag to go back through the last seconds. Space resumes from there.")
    _mark_keyframes(workspace, first, last)
    imgui.same_line(spacing=em(0.2))
    speed = session.pace.speed
    label, colour = f"{_SPEED_NAMES[speed]}###speed", theme.FILL if speed < 1 else None
    if widgets.button(label, ImVec2(em(_SPEED_WIDTH), 0), colour):
        next_speed(workspace)
    widgets.tooltip("Slow motion  (T)")


def _mark_keyframes(workspace: Workspace, first: int, last: int) -> None:
    """Those of the selection, on the bar that has just been drawn."""
    scene, item = workspace.session.scene, workspace.view.selection
    if item and can_move(scene, item):
        low, high = imgui.get_item_rect_min(), imgui.get_item_rect_max()
        for key in item.table(scene).keyframes:
            if first <= (frame := round(key.time / FRAME_SECONDS)) <= last:
                x = np.interp(frame, (first, last), (low.x + em(0.3), high.x - em(0.3)))
                diamond(imgui.get_window_draw_list(), np.array([x, high.y - em(0.1)]), em(0.3))
