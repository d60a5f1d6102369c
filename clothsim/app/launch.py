"""Starts the worker and the window, and takes both down in order however the run ends."""

from collections.abc import Callable
from contextlib import ExitStack, closing

from clothsim.app.display import open_window
from clothsim.app.notices import Notices
from clothsim.app.preferences import load_preferences
from clothsim.app.session import Session
from clothsim.files.opening import Opened


def play(
    opened: Opened, backend: str, device: str, interrupted: Callable[[], bool], fit: bool = False
) -> None:
    """Show a scene until the user closes the window or `interrupted()` is true.

    With `fit`, it is the default scene, and gets the resolution that the backend can hold.
    """
    notices, preferences = Notices(), load_preferences()
    with ExitStack() as stack:
        # The worker loads its backend while the window opens.
        session = Session(opened.scene, backend, device, notices, opened.snapshot, fit)
        stack.callback(session.close)
        if (backend, device) != ("auto", "auto"):
            # A refusal should not flash a window first.
            session.wait_until_resolved(interrupted)
        window = stack.enter_context(closing(open_window(preferences.window_size)))
        # These import `pyglet.gl`, which `open_window` has to configure first.
        from clothsim.app.window import MainWindow
        from clothsim.app.workspace import Workspace

        workspace = stack.enter_context(closing(Workspace(session, notices, preferences)))
        workspace.files.report = opened.report
        stack.enter_context(closing(MainWindow(window, workspace))).run(interrupted)
