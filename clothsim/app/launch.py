"""Starts the worker and the window, and takes both down in order however the run ends."""

from collections.abc import Callable
from contextlib import ExitStack, closing

from clothsim.app.display import open_window
from clothsim.app.notices import Notices
from clothsim.app.session import Session
from clothsim.model.scene import Scene


def play(scene: Scene, backend: str, device: str, interrupted: Callable[[], bool]) -> None:
    """Show `scene` until the user closes the window or `interrupted()` is true."""
    notices = Notices()
    with ExitStack() as stack:
        # The worker loads its backend while the window opens.
        session = stack.enter_context(closing(Session(scene, backend, device, notices)))
        if (backend, device) != ("auto", "auto"):
            # A refusal should not flash a window first.
            session.wait_until_resolved(interrupted)
        window = stack.enter_context(closing(open_window()))
        # These import `pyglet.gl`, which `open_window` has to configure first.
        from clothsim.app.window import MainWindow
        from clothsim.app.workspace import Workspace

        workspace = stack.enter_context(closing(Workspace(session, notices)))
        stack.enter_context(closing(MainWindow(window, workspace))).run(interrupted)
