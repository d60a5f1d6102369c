"""The window's loop: input, the worker's frames, the picture, the panels."""

import time
from collections.abc import Callable
from pathlib import Path

import pyglet
from imgui_bundle import imgui
from pyglet import gl

from clothsim.app.actions import obey_shortcuts
from clothsim.app.naming import printable
from clothsim.app.panels import sidebar, theme
from clothsim.app.panels.dialogs import draw_dialog
from clothsim.app.panels.status import draw_status
from clothsim.app.panels.toolbar import draw_toolbars
from clothsim.app.panels.viewport import Viewport
from clothsim.app.panels.widgets import Area
from clothsim.app.panels.wind import draw_wind
from clothsim.app.platform.display import interface_scale
from clothsim.app.platform.garbage import Sweeper
from clothsim.app.platform.imgui_bridge import ImguiBridge
from clothsim.app.platform.loop import run_frames
from clothsim.app.workspace import Workspace
from clothsim.model.scene import FRAME_SECONDS

_IDLE_SECONDS = 1 / 20
_WAITING_SECONDS = 1 / 6
_WARM_START = 2.0  # s


class MainWindow:
    def __init__(self, window: pyglet.window.BaseWindow, workspace: Workspace) -> None:
        self.window = window
        self.workspace = workspace
        self._bridge = ImguiBridge(window)
        self._viewport = Viewport(workspace)
        self._sweeper = Sweeper()
        theme.apply_theme(interface_scale(window))
        window.push_handlers(on_close=self._on_close, on_file_drop=self._on_file_drop)

    def run(self, interrupted: Callable[[], bool]) -> None:
        """Return when the user quits or `interrupted()`, between two frames."""

        def frame() -> float | None:
            if self.workspace.quitting or interrupted():
                return None
            self.tick()
            # Not every driver waits for the display, and an idle window should leave the
            # processor to the compiler or the battery.
            session = self.workspace.session
            lively = (session.worker and not session.paused) or self._bridge.recently_used
            is_compiling = not session.frame and (session.activity or ("", 0))[1] > _WARM_START
            return FRAME_SECONDS if lively else _WAITING_SECONDS if is_compiling else _IDLE_SECONDS

        run_frames(frame)

    def tick(self) -> None:
        workspace = self.workspace
        started = time.perf_counter()
        new_frames = self._take_frames()
        workspace.poll()
        theme.follow_scale(interface_scale(self.window))
        self._bridge.begin_frame()
        self._draw_panels()
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, 0)
        gl.glClearColor(theme.FIELD.x, theme.FIELD.y, theme.FIELD.z, 1)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT)
        workspace.view.show()
        self._bridge.end_frame()
        # GL returns before it has drawn, and the flip also waits for the display.
        gl.glFinish()
        if new_frames:
            workspace.timings.drawing_seconds = time.perf_counter() - started
        self.window.flip()
        view = workspace.view
        self._sweeper.sweep((view.size, view.quality, view.scenery))
        # The other backends can wait until the first has its cloth on screen, or has failed.
        if workspace.session.frame or workspace.session.stopped:
            workspace.survey.poll()
        else:
            workspace.view.prepare()

    def close(self) -> None:
        scale = interface_scale(self.window)
        width, height = (min(max(round(side / scale), 1), 16384) for side in self.window.get_size())
        self.workspace.preferences.window_size = width, height
        self._bridge.close()

    def _take_frames(self) -> int:
        workspace = self.workspace
        session, count = workspace.session, 0
        for frame in session.poll():
            workspace.view.take_frame()
            workspace.director.poll()
            workspace.files.export.add_frame()
            if frame.simulation_seconds is not None:
                workspace.timings.add_frame(frame.simulation_seconds, frame.transfer_seconds)
                workspace.capture.add_frame()
                count += 1
        running = session.worker is not None and not session.paused
        workspace.timings.tick(time.perf_counter(), running)
        return count

    def _draw_panels(self) -> None:
        workspace, io = self.workspace, imgui.get_io()
        obey_shortcuts(workspace)
        width, height = io.display_size.x, io.display_size.y
        shown = workspace.preferences.panels_shown
        side = min(round(theme.em(sidebar.WIDTH)), width // 2) if shown else 0
        area = Area(0, 0, width - side, height)
        scale = io.display_framebuffer_scale
        workspace.view.size = (max(1, round(area.width * scale.x)), max(1, round(height * scale.y)))
        self._viewport.draw(area)
        if shown:
            sidebar.draw_sidebar(workspace, Area(area.width, 0, side, height))
        draw_toolbars(workspace, area)
        with workspace.reporting():
            draw_wind(workspace, area)
        draw_status(workspace, area)
        draw_dialog(workspace)
        if not imgui.is_any_mouse_down():
            workspace.history.note()
        session = workspace.session
        caption = f"{'*' * session.unsaved}{printable(session.scene.name)} – clothsim"
        if caption != self.window.caption:
            self.window.set_caption(caption)

    def _on_file_drop(self, _x: int, _y: int, names: list[str]) -> None:
        if names:
            self.workspace.take_dropped([Path(name) for name in names])

    def _on_close(self) -> bool:
        # Left to pyglet, the GL context would go before the recording is finished.
        self.workspace.ask_to_quit()
        return True
