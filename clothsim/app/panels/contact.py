"""The settings of contact, and what it costs."""

from imgui_bundle import ImVec2, imgui

from clothsim.app.panels import settings, sliders, widgets
from clothsim.app.panels.crossings import crossing_count, draw_crossings_row
from clothsim.app.worker.messages import Profile
from clothsim.app.workspace import Workspace
from clothsim.model.controls import cloth_controls
from clothsim.model.editing import with_values


def draw_contact(workspace: Workspace) -> None:
    session = workspace.session
    index = settings.draw_cloth_picker(workspace)
    controls = cloth_controls(session.scene, index)
    settings.draw_sliders(session, [one for one in controls if one.name in settings.CONTACT])
    help = "Keep cloth from passing through itself and through other cloth."
    if widgets.switch("Self-collision", session.scene.world.self_collision, help):
        wanted = not session.scene.world.self_collision
        session.edit(with_values(session.scene, {"world.self_collision": wanted}))
    imgui.text("Contacts")
    widgets.tooltip("Vertices that rest on a solid, and pairs of cloth or mesh parts that push.")
    widgets.right_aligned(f"{session.frame.contact_count if session.frame else 0:,}")
    draw_crossings_row(crossing_count(session))


def draw_stages(workspace: Workspace) -> None:
    session = workspace.session
    total = sum(session.profile.values())
    for stage, milliseconds in session.profile.items():
        widgets.row_label(stage.capitalize())
        sliders.meter(milliseconds / (total or 1), f"{milliseconds:.2f} ms")
    if widgets.button("Time the next frame###profile", ImVec2(-1, 0)):
        session.send(Profile())
    widgets.tooltip("It takes a few frames' time, and leaves the motion as it was.")
