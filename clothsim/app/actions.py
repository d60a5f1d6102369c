"""Everything that has a button and a key. The toolbar, the keys and the help all read this."""

from collections.abc import Callable
from dataclasses import dataclass

from imgui_bundle import imgui

from clothsim.app.theme import Icon
from clothsim.app.workspace import Workspace


@dataclass(frozen=True)
class Action:
    name: str
    help: str
    key: imgui.Key
    perform: Callable[[], None]
    icon: Icon | None = None
    """An action without one has no button in the toolbar."""
    lit: bool = False
    """Whether what it toggles is on."""
    control: bool = False
    """Whether the key needs Ctrl (Command on a Mac)."""
    repeats: bool = False

    @property
    def shortcut(self) -> str:
        name = imgui.get_key_name(self.key)
        return f"Ctrl+{name}" if self.control else name


def action_groups(workspace: Workspace) -> list[list[Action]]:
    """The actions as they stand now, grouped as on the toolbar."""
    session, view, capture = workspace.session, workspace.view, workspace.capture
    key = imgui.Key

    def toggle(owner: object, flag: str) -> Callable[[], None]:
        return lambda: setattr(owner, flag, not getattr(owner, flag))

    return [
        [
            Action(
                "pause",
                "Pause or resume",
                key.space,
                lambda: session.set_paused(not session.paused),
                Icon.PLAY if session.paused else Icon.PAUSE,
                lit=session.paused,
            ),
            Action("step", "Advance one frame", key.period, session.step, Icon.STEP, repeats=True),
            Action("reset", "Restart with these settings", key.r, session.reset, Icon.RESET),
        ],
        [
            Action(
                "wireframe",
                "Show the wireframe",
                key.w,
                toggle(view, "wireframe"),
                Icon.WIREFRAME,
                lit=view.wireframe,
            ),
            Action("frame", "Bring the cloth into view", key.f, view.frame_cloth, Icon.FRAME),
        ],
        [
            Action(
                "record",
                "Start or stop recording a video",
                key.v,
                capture.toggle_recording,
                Icon.STOP if capture.recording else Icon.RECORD,
                lit=capture.recording,
            ),
            Action("screenshot", "Save a screenshot", key.s, capture.screenshot, Icon.CAMERA),
        ],
        [
            Action(
                "panels",
                "Hide or show the panels",
                key.tab,
                toggle(workspace, "panels_shown"),
                Icon.PANELS,
            ),
            Action(
                "help",
                "List the controls",
                key.h,
                toggle(workspace, "help_shown"),
                Icon.HELP,
                lit=workspace.help_shown,
            ),
            Action("backend", "Switch to the next backend", key.b, workspace.next_backend),
            Action("scene", "Open the next scene", key.n, workspace.next_scene),
            Action("quit", "Quit", key.q, workspace.quit, control=True),
        ],
    ]


def obey_shortcuts(workspace: Workspace) -> None:
    io = imgui.get_io()
    if io.want_text_input or io.key_alt:
        return
    for group in action_groups(workspace):
        for action in group:
            if io.key_ctrl == action.control and imgui.is_key_pressed(action.key, action.repeats):
                action.perform()
