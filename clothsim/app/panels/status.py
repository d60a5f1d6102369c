"""What the program is doing or has to say, over the top left of the view."""

from imgui_bundle import ImVec2, imgui

from clothsim.app import theme
from clothsim.app.panels import widgets
from clothsim.app.theme import em
from clothsim.app.workspace import Workspace

_WIDTH = 28.0


def draw_status(workspace: Workspace, area: widgets.Area) -> None:
    session, capture = workspace.session, workspace.capture
    activity, notices = session.activity, workspace.notices.current()
    if activity and session.frame is None:
        with widgets.card("starting", area, (0.5, 0.5), inert=True):
            _draw_activity(*activity)
            imgui.text_disabled("The first run compiles kernels; later ones reuse them.")
        activity = None
    if session.stopped:
        with widgets.card("stopped", area, (0.5, 0.5)):
            widgets.heading("The simulation has stopped", 1.1, theme.WARNING)
            imgui.text("Its last state is kept. Try again, or pick another backend.")
            if widgets.button("Try again", ImVec2(-1, 0), theme.FILL):
                session.switch(session.backend, session.device)
    if not (activity or notices or capture.recording):
        return
    with widgets.card("status", area, (0, 0), inert=True):
        if capture.recording:
            imgui.text_colored(theme.ALERT, theme.Icon.RECORD)
            imgui.same_line()
            imgui.text(f"Recording  {capture.recorded_seconds:.1f} s")
        if activity:
            _draw_activity(*activity)
        for notice in notices:
            colour = theme.WARNING if notice.problem else theme.GOOD
            imgui.text_colored(colour, theme.Icon.WARNING if notice.problem else theme.Icon.DONE)
            imgui.same_line()
            widgets.paragraph(notice.text, width=_WIDTH)


def _draw_activity(text: str, seconds: float) -> None:
    corner, radius = imgui.get_cursor_screen_pos(), em(0.4)
    canvas, angle = imgui.get_window_draw_list(), imgui.get_time() * 6
    canvas.path_arc_to(ImVec2(corner.x + radius, corner.y + em(0.5)), radius, angle, angle + 4.5)
    canvas.path_stroke(imgui.get_color_u32(theme.ACCENT), thickness=em(0.14))
    imgui.dummy(ImVec2(2 * radius, em(1)))
    imgui.same_line()
    imgui.text(f"{text}…")
    imgui.same_line()
    imgui.text_disabled(f"{seconds:.0f} s")
