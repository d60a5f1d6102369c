"""Contact and the colliders."""

from imgui_bundle import ImVec2, imgui

from clothsim.app.naming import printable
from clothsim.app.panels import settings, sliders, theme, widgets
from clothsim.app.panels.crossings import crossing_count, draw_crossings_row
from clothsim.app.worker.messages import Profile
from clothsim.app.workspace import Workspace
from clothsim.model.collider import Collider
from clothsim.model.controls import cloth_controls
from clothsim.model.editing import with_values
from clothsim.render.scenery.building import floor_collider
from clothsim.render.scenery.shapes import PLAIN_COLOR, has_own_paint

_NEW_SHAPES = (
    widgets.Option("sphere", "Ball", "Add a ball beside the cloth."),
    widgets.Option("box", "Box", "Add a box beside the cloth."),
    widgets.Option("capsule", "Rod", "Add a capsule beside the cloth."),
)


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


def draw_colliders(workspace: Workspace) -> None:
    session, view = workspace.session, workspace.view
    floor = floor_collider(session.scene)
    obstacle = None if floor is None else "the scene has a floor"
    shapes = [*_NEW_SHAPES, widgets.Option("plane", "Floor", "Add a floor.", obstacle)]
    if shape := widgets.segments("Add", shapes, None):
        workspace.add_collider(shape)
    colliders = session.scene.collider
    if not colliders:
        return
    names = [f"{n + 1}: {'floor' if n == floor else _name(one)}" for n, one in enumerate(colliders)]
    current = "none" if view.selected is None else names[view.selected]
    if name := widgets.dropdown("Selected", names, current, "Or click one with the collider tool."):
        workspace.select_collider(names.index(name))
    if (number := view.selected) is None:
        return
    collider, key = colliders[number], f"collider.{number}"
    help = "A contact uses the geometric mean of this and the cloth's."
    grip = settings.control(f"{key}.friction", "Friction", "μ", help, (0, 2), collider.friction)
    settings.draw_sliders(session, [grip])
    if collider.shape != "plane":
        help = "Its size, over that in the scene file. It changes when you let go."
        scale = settings.control(f"{key}.scale", "Scale", "×", help, (0.01, 100), collider.scale)
        if (value := sliders.slider(scale, on_release=True)) is not None:
            session.edit(scale.apply(session.scene, value))
    if number != floor:
        widgets.row_label("Colour")
        if colour := widgets.swatch("collider colour", collider.color):
            session.edit(with_values(session.scene, {f"{key}.color": colour}))
        imgui.same_line()
        if has_own_paint(collider) and collider.color != PLAIN_COLOR:
            if widgets.button("Its own"):
                session.edit(with_values(session.scene, {f"{key}.color": PLAIN_COLOR}))
            widgets.tooltip("Show the colours and textures of its file again.")
            imgui.same_line()
    if widgets.button(f"{theme.Icon.REMOVE}  Remove###remove", ImVec2(-1, 0)):
        workspace.remove_collider()


def _name(collider: Collider) -> str:
    source = collider.mesh.source if collider.mesh else None
    return printable(source.path.name) if source else collider.shape
