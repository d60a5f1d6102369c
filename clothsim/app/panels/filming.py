"""The Film tab: the camera's lens and keyframes, and the studio."""

from dataclasses import replace
from typing import Any, get_args

from imgui_bundle import ImVec2, imgui

from clothsim.app.panels import settings, sliders, theme, widgets
from clothsim.app.workspace import Workspace
from clothsim.model.controls import Control
from clothsim.model.editing import with_values
from clothsim.model.studio import Lighting

_FIRST_BACKDROP = (1.0, 1.0, 1.0)
_SHORTEST_RANGE = 10.0  # s, of a keyframe's slider


def draw_camera(workspace: Workspace) -> None:
    session, director, view = workspace.session, workspace.director, workspace.view
    help = "From the top of the picture to the bottom. A wide one exaggerates depth."
    lens = _linear("camera.field_of_view", "Lens", "°", help, (5, 100), view.camera.field_of_view)
    if (angle := sliders.slider(lens)) is not None:
        view.camera.field_of_view = angle
        if not session.scene.camera.keyframes:  # Otherwise it is for the next keyframe.
            session.edit(lens.apply(session.scene, angle))
    if widgets.button(f"Keep this view at {director.time:.2f} s###add camera key", ImVec2(-1, 0)):
        director.add_keyframe()
    widgets.tooltip(
        "Pause at a moment, move the view, and press this. The camera moves between them."
    )
    keyframes, button = session.scene.camera.keyframes, theme.em(2)
    for number, keyframe in enumerate(keyframes):
        longest = max(_SHORTEST_RANGE, 2 * keyframes[-1].time)
        help = "When the camera gets to this view."
        when = _linear(
            f"camera key {number}", f"View {number + 1}", "s", help, (0, longest), keyframe.time
        )
        reserve = button + imgui.get_style().item_spacing.x
        time = sliders.slider(when, on_release=True, reserve=reserve)
        imgui.same_line()
        if widgets.button(f"{theme.Icon.REMOVE}###remove camera key {number}", ImVec2(button, 0)):
            director.retime(number, None)
        elif time is not None:
            director.retime(number, round(time, 2))
    help = "The view follows the keyframes, until you move it."
    if keyframes and widgets.switch("Look through it", director.follows, help):
        director.follow(not director.follows)


def draw_studio(workspace: Workspace) -> None:
    session, scenery = workspace.session, workspace.view.scenery
    studio = session.scene.studio
    values: dict[str, Any] = {}
    options = [widgets.Option(name, name.capitalize()) for name in get_args(Lighting)]
    if lighting := widgets.segments("", options, studio.lighting, prefix="lighting "):
        values |= {"lighting": lighting, "light_azimuth": None, "light_elevation": None}
    help = "One flat colour, in place of the grey studio."
    if widgets.switch("Plain backdrop", studio.backdrop is not None, help):
        values["backdrop"] = None if studio.backdrop else _FIRST_BACKDROP
    imgui.same_line()
    if studio.backdrop and (colour := widgets.swatch("backdrop", studio.backdrop)):
        values["backdrop"] = colour
    elif not studio.backdrop and widgets.switch("Grid", studio.grid, "Faint lines on the floor."):
        values["grid"] = not studio.grid
    if values:
        session.edit(with_values(session.scene, {f"studio.{key}": values[key] for key in values}))
    if scenery:
        side, height = (scenery.lamps.azimuth + 180) % 360 - 180, scenery.lamps.elevation
        help = "Where the key light is, which casts the shadows."
        controls = [
            _linear("studio.light_azimuth", "Light's side", "°", help, (-180, 180), side),
            _linear("studio.light_elevation", "Its height", "°", help, (5, 89), height),
        ]
        settings.draw_sliders(session, controls)


def draw_output(workspace: Workspace) -> None:
    if widgets.button("Render…###render", ImVec2(-1, 0), theme.FILL):
        workspace.show("render")
    widgets.tooltip("A clip or an export at any size, rate and length, and at full stiffness.")


def _linear(
    key: str, label: str, unit: str, help: str, limits: tuple[float, float], value: float
) -> Control:
    return replace(settings.control(key, label, unit, help, limits, value), logarithmic=False)
