"""How far the seams have closed, and a way to watch them close again."""

from imgui_bundle import ImVec2, imgui

from clothsim.app.panels import sliders, theme, widgets
from clothsim.app.workspace import Workspace
from clothsim.render.scenery.parts import open_stitches

_BUTTON_WIDTH = 3.8
_BUTTONS = (  # with the speed of each, as a share of real time
    ("Again###sew", 1.0, "Put the panels back where they started, and sew them again."),
    ("Slowly###sew slowly", 0.25, "Sew them again in slow motion. T changes the speed."),
)


def has_seams(workspace: Workspace) -> bool:
    mesh = workspace.session.mesh
    return mesh is not None and len(mesh.assembly.seams) > 0


def draw_sewing(workspace: Workspace) -> None:
    session = workspace.session
    assert session.mesh is not None and session.frame is not None
    seams = session.mesh.assembly.seams
    closed = len(seams) - len(open_stitches(session.frame.positions, seams))
    width, gap = theme.em(_BUTTON_WIDTH), imgui.get_style().item_spacing.x
    reserve = len(_BUTTONS) * (width + gap)
    left = imgui.get_cursor_pos_x() + imgui.get_content_region_avail().x - reserve + gap
    imgui.align_text_to_frame_padding()
    sliders.meter(closed / len(seams), f"{closed:,} of {len(seams):,} stitches", reserve)
    widgets.tooltip("The stitches that have closed. Open ones are drawn as threads.")
    for number, (label, speed, help) in enumerate(_BUTTONS):
        imgui.same_line(left + number * (width + gap))
        if widgets.button(label, ImVec2(width, 0)):
            session.reset()
            session.set_pace(running=True, speed=speed)
        widgets.tooltip(help)
