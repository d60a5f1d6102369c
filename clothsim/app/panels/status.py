"""What the program is doing or has to say, over the view."""

from imgui_bundle import ImVec2, imgui

from clothsim.app.naming import printable
from clothsim.app.panels import theme, widgets
from clothsim.app.panels.crossings import crossing_count, draw_crossings_key
from clothsim.app.panels.theme import em
from clothsim.app.session import Session
from clothsim.app.workspace import Workspace
from clothsim.model.scene import FRAME_SECONDS

_WIDTH = 26.0
_MOST_REPORT_LINES = 6
_ABOVE_TOOLBAR = 5.4
_BESIDE_TOOLS = 3.8


def draw_status(workspace: Workspace, area: widgets.Area) -> None:
    session, capture, files = workspace.session, workspace.capture, workspace.files
    activity, notices = files.activity or session.activity, workspace.notices.current()
    if activity and session.frame is None:
        above = widgets.Area(area.left, area.top, area.width, area.height - em(_ABOVE_TOOLBAR))
        with widgets.card("starting", above, (0.5, 1), inert=True):
            widgets.activity(*activity)
            _draw_compiled(session)
            imgui.text_disabled("The first run compiles kernels; later ones reuse them.")
        activity = None
    if session.stopped:
        with widgets.card("stopped", area, (0.5, 0.5)):
            widgets.heading("The simulation has stopped", 1.1, theme.WARNING)
            imgui.text("Its last state is kept. Try again, or pick another backend.")
            if widgets.button("Try again", ImVec2(-1, 0), theme.FILL):
                session.switch(session.backend, session.device)
    elif session.frame and not workspace.dialog:
        _draw_hint(workspace, area)
    has_buttons = bool(files.report or files.export.writer)
    crossings = crossing_count(session)
    if not (activity or notices or capture.recording or has_buttons or crossings):
        return
    indent = em(_BESIDE_TOOLS)  # A long report reaches down as far as the tools.
    beside = widgets.Area(area.left + indent, area.top, area.width - indent, area.height)
    with widgets.card("status", beside, (0, 0), inert=not has_buttons):
        if capture.recording:
            _draw_running(f"Recording  {capture.recorded_seconds:.1f} s")
        if writer := files.export.writer:
            imgui.align_text_to_frame_padding()
            _draw_running(f"Exporting  {writer.frames * FRAME_SECONDS:.1f} s")
            imgui.same_line(em(10))
            if widgets.button("Finish"):
                files.export.stop()
        if activity:
            widgets.activity(*activity)
            _draw_compiled(session)
        for notice in notices:
            colour = theme.WARNING if notice.problem else theme.GOOD
            imgui.text_colored(colour, theme.Icon.WARNING if notice.problem else theme.Icon.DONE)
            imgui.same_line()
            widgets.paragraph(notice.text, width=_WIDTH)
        if files.report:
            widgets.heading("ON LOADING")
            for line in files.report[:_MOST_REPORT_LINES]:
                widgets.paragraph(printable(line), width=_WIDTH)
            if (more := len(files.report) - _MOST_REPORT_LINES) > 0:
                imgui.text_disabled(f"and {more} more")
            if widgets.button("OK", ImVec2(em(4), 0)):
                files.report = ()
        if crossings:  # Last, so that the buttons above stay put as it comes and goes.
            draw_crossings_key(crossings)


def _draw_compiled(session: Session) -> None:
    if session.incoming and (share := session.incoming.compiled) is not None:
        imgui.progress_bar(share, ImVec2(-imgui.FLT_MIN, em(0.35)), "")


def _draw_running(text: str) -> None:
    imgui.text_colored(theme.ALERT, theme.Icon.RECORD)
    imgui.same_line()
    imgui.text(text)


def _draw_hint(workspace: Workspace, area: widgets.Area) -> None:
    session, preferences = workspace.session, workspace.preferences
    above = widgets.Area(area.left, area.top, area.width, area.height - em(_ABOVE_TOOLBAR))
    preferences.hint_seen |= session.held.vertex is not None
    lines = [workspace.tool.hint]
    if session.paused and session.replays:
        lines.append("Space plays the scene again from its start.")
    elif session.paused and session.frame and not session.frame.number:
        lines.append("The scene waits at its start. Space runs it.")
    if any(lines) and preferences.panels_shown:
        with widgets.card("tool hint", above, (0.5, 1), inert=True, padding=0.5):
            width = max(imgui.calc_text_size(line).x for line in lines)
            for line, colour in zip(lines, (theme.TEXT, theme.MUTED), strict=False):
                if line:
                    widgets.centred(line, colour, width)
    elif not preferences.hint_seen and workspace.tool is workspace.tools[0]:
        with widgets.card("hint", above, (0.5, 1)):
            imgui.align_text_to_frame_padding()
            imgui.text("Drag the cloth to pull it. H lists the controls.")
            imgui.same_line(spacing=em(0.8))
            if widgets.button("Got it", None, theme.FILL):
                preferences.hint_seen = True
