"""Everything that has a key. The toolbars, the keys and the help all read this."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from imgui_bundle import imgui

from clothsim.app.panels.theme import Icon
from clothsim.app.platform.imgui_bridge import control_key
from clothsim.app.question import Question
from clothsim.app.viewport.view import MODES
from clothsim.app.workspace import Workspace

_SPEEDS = (1.0, 0.5, 0.25, 0.125)
_Key = imgui.Key


@dataclass(frozen=True)
class Action:
    name: str
    help: str
    key: imgui.Key
    perform: Callable[[], None]
    icon: Icon | None = None
    """An action without one has no button in a toolbar."""
    lit: bool = False
    """Whether what it toggles is on."""
    control: bool = False
    """Whether the key needs Ctrl (Command on a Mac)."""
    repeats: bool = False
    enabled: bool = True

    @property
    def shortcut(self) -> str:
        name = imgui.get_key_name(self.key)
        return f"{control_key()}+{name}" if self.control else name


def _toggle(owner: object, flag: str) -> Callable[[], None]:
    return lambda: setattr(owner, flag, not getattr(owner, flag))


def next_speed(workspace: Workspace) -> None:
    place = _SPEEDS.index(workspace.session.pace.speed)
    workspace.session.set_pace(speed=_SPEEDS[(place + 1) % len(_SPEEDS)])


def tool_groups(workspace: Workspace) -> list[list[Action]]:
    """The column at the view's left, as it stands now."""
    history, editor = workspace.history, workspace.editor
    tools = [
        Action(
            tool.name,
            tool.help,
            tool.key,
            partial(workspace.choose_tool, tool),
            tool.icon,
            lit=tool is workspace.tool,
        )
        for tool in workspace.tools
    ]
    # What a Mac's keyboard calls Delete is Backspace.
    delete = _Key.backspace if imgui.get_io().config_mac_osx_behaviors else _Key.delete
    # A key must not repeat merely because the last step took long to show.
    step = partial(Action, control=True, repeats=workspace.session.caught_up)
    return [
        [
            *tools,
            Action("remove", "Delete the selection", delete, editor.delete),
            Action("duplicate", "Duplicate it", _Key.d, editor.duplicate, control=True),
            Action("drop", "Drop it onto what is below", _Key.end, editor.drop),
            Action("keyframe", "Set a keyframe for it", _Key.k, editor.set_keyframe),
        ],
        [
            step("undo", "Undo", _Key.z, history.undo, Icon.UNDO, enabled=history.can_undo),
            step("redo", "Redo", _Key.y, history.redo, Icon.REDO, enabled=history.can_redo),
        ],
    ]


def action_groups(workspace: Workspace) -> list[list[Action]]:
    """The row under the view, as it stands now."""
    session, view, capture = workspace.session, workspace.view, workspace.capture

    def go_back() -> None:
        if session.frame:
            session.seek(session.frame.number - 1)

    def next_mode() -> None:
        view.set_mode(MODES[(MODES.index(view.mode) + 1) % len(MODES)])

    return [
        [
            Action(
                "pause",
                "Pause or resume",
                _Key.space,
                lambda: session.set_paused(not session.paused),
                Icon.PLAY if session.paused else Icon.PAUSE,
                lit=session.paused,
            ),
            Action("step", "Advance one frame", _Key.period, session.step, Icon.STEP, repeats=True),
            Action("back", "Go back on the timeline", _Key.comma, go_back, repeats=True),
            Action("speed", "Slow motion", _Key.t, partial(next_speed, workspace)),
            Action("reset", "Restart with these settings", _Key.r, session.reset, Icon.RESET),
        ],
        [
            Action(
                "wireframe",
                "Show the wireframe",
                _Key.w,
                _toggle(view, "wireframe"),
                Icon.WIREFRAME,
                lit=view.wireframe,
            ),
            Action("mode", "Next colour map", _Key.m, next_mode),
            Action("frame", "Bring everything into view", _Key.f, view.frame_cloth, Icon.FRAME),
        ],
        [
            Action(
                "record",
                "Start or stop a video",
                _Key.v,
                capture.toggle_recording,
                Icon.STOP if capture.recording else Icon.RECORD,
                lit=capture.recording,
            ),
            Action("screenshot", "Save a screenshot", _Key.s, capture.screenshot, Icon.CAMERA),
        ],
        [
            Action(
                "panels",
                "Hide or show the panels",
                _Key.tab,
                _toggle(workspace.preferences, "panels_shown"),
                Icon.PANELS,
            ),
            Action("help", "List the controls", _Key.h, partial(workspace.show, "help"), Icon.HELP),
            Action("backend", "Next backend", _Key.b, workspace.next_backend),
            Action("scene", "Next scene", _Key.n, workspace.next_scene),
            Action("gallery", "Scene gallery", _Key.l, partial(workspace.show, "gallery")),
            Action("new", "New scene", _Key.n, partial(workspace.show, "new"), control=True),
            Action("open", "Open a file", _Key.o, partial(workspace.browse, "open"), control=True),
            Action(
                "save", "Save the scene", _Key.s, partial(workspace.browse, "scene"), control=True
            ),
            Action("quit", "Quit", _Key.q, workspace.ask_to_quit, control=True),
        ],
    ]


def obey_shortcuts(workspace: Workspace) -> None:
    io, dialog = imgui.get_io(), workspace.dialog
    # A question answers to its own keys.
    if imgui.is_key_pressed(_Key.escape, False) and not isinstance(dialog, Question):
        if dialog:
            workspace.show(None)
        elif not (io.want_text_input or imgui.is_popup_open("", imgui.PopupFlags_.any_popup)):
            workspace.tool.cancel()
            workspace.editor.select(None)
    if io.want_text_input or io.key_alt or io.key_super:  # On a Mac, the last is Ctrl.
        return
    for group in (*tool_groups(workspace), *action_groups(workspace)):
        for action in group:
            if io.key_ctrl != action.control or not imgui.is_key_pressed(
                action.key, action.repeats
            ):
                continue
            with workspace.reporting():
                if action.name == dialog:
                    workspace.show(None)
                elif action.name == "undo" and io.key_shift and not dialog:
                    workspace.history.redo()
                elif action.name == "quit" or not dialog:
                    action.perform()
