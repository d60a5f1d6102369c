"""Where the simulation runs and how finely: backend, device, resolution and substeps."""

import dataclasses

from imgui_bundle import ImVec2, imgui

from clothsim.app.naming import device_label
from clothsim.app.panels import sliders, theme, widgets
from clothsim.app.session import Session
from clothsim.app.workspace import Workspace
from clothsim.backends.registry import BACKENDS, DEVICES, refusal
from clothsim.errors import ClothsimError
from clothsim.model.controls import Control, world_controls
from clothsim.model.editing import with_values
from clothsim.model.scene import MAXIMUM_SUBSTEPS
from clothsim.simulation import Delivery

SOLVER_CONTROLS = ("resolution", "substeps")
_FULL_SHARE = 0.995
_BULK = 0.95  # of the stiffness; what is missing above this is taken for slivers


def draw_solver(workspace: Workspace) -> None:
    session = workspace.session
    _draw_target(workspace)
    controls = {control.name: control for control in world_controls(session.scene)}
    if resolution := controls.get("resolution"):
        _draw_resolution(workspace, resolution)
    _draw_substeps(session, controls["substeps"])
    _draw_delivery(session)
    # The two share a row, so that the panel fits 720 pixels.
    label = "Compare" if _offer_needed_substeps(session) else "Compare the backends"
    if widgets.button(f"{theme.Icon.CHART}  {label}###compare", ImVec2(-1, 0)):
        workspace.compare_backends()
    widgets.tooltip("Time this scene, as it is now, on everything that runs here.")


def _draw_target(workspace: Workspace) -> None:
    session, survey = workspace.session, workspace.survey
    backend, device = workspace.chosen_target()
    best = {name: survey.best_device(name, device) for name in BACKENDS}
    backends = [
        widgets.Option(
            name,
            info.label,
            f"Simulate with {info.label}. The motion carries on.",
            refusal(name, session.scene) if best[name] else survey.obstacle(name, "cpu"),
        )
        for name, info in BACKENDS.items()
    ]
    if (chosen := widgets.segments("", backends, backend)) and (target := best[chosen]):
        session.switch(chosen, target)
    devices = [
        widgets.Option(
            name,
            device_label(name),
            survey.description(backend, name),
            survey.obstacle(backend, name) if backend in BACKENDS else "still starting",
        )
        for name in DEVICES
    ]
    if chosen := widgets.segments("Device", devices, device):
        session.switch(backend, chosen)


def _draw_resolution(workspace: Workspace, control: Control) -> None:
    session = workspace.session
    scene, width = session.scene, theme.em(3)
    stand_ins = {f"cloth.{n}.spacing": None for n, each in enumerate(scene.cloth) if each.stand_in}
    reserve = width + imgui.get_style().item_spacing.x if stand_ins else 0
    value = sliders.slider(control, on_release=True, reserve=reserve)
    chosen = False
    if stand_ins:
        imgui.same_line()
        chosen = widgets.button("Own", ImVec2(width, 0))
        widgets.tooltip("Simulate the mesh's own vertices, with no stand-in.")
    is_resized = value is not None and round(value) != control.value
    if (chosen or is_resized) and any(cloth.start for cloth in scene.cloth):
        raise ClothsimError(
            "The cloth starts in a saved shape, which fits only this resolution. Remove that shape "
            "on the Build tab first"
        )
    if chosen:
        session.edit(with_values(scene, stand_ins))
    elif value is not None and is_resized:
        if all(cloth.grid for cloth in scene.cloth):
            session.edit(control.apply(scene, value))
        else:
            workspace.files.remesh(lambda latest: control.apply(latest, value))


def _draw_substeps(session: Session, control: Control) -> None:
    automatic = session.scene.world.substeps == "auto"
    in_use = session.frame.delivery.substeps if session.frame else 1
    if automatic:
        control = dataclasses.replace(control, value=in_use)
    width = theme.em(3)
    text = "automatic" if automatic and session.frame is None else None
    value = sliders.slider(control, text=text, reserve=width + imgui.get_style().item_spacing.x)
    imgui.same_line()
    toggled = widgets.button("Auto", ImVec2(width, 0), theme.FILL if automatic else None)
    widgets.tooltip("Use the substeps that the cloth needs, or as many as fit in real time.")
    if toggled:
        _set_substeps(session, in_use if automatic else "auto")
    elif value is not None:
        session.edit(control.apply(session.scene, value))


def _draw_delivery(session: Session) -> None:
    if session.frame is None:
        return
    delivery = session.frame.delivery
    if _is_full(delivery):
        what = f"{delivery.stiffness_share:.0%} of the stiffness"
        widgets.paragraph(f"{theme.Icon.DONE}  {what} is delivered", theme.GOOD)
        widgets.tooltip(f"So is {delivery.damping_share:.0%} of the damping.")
        return
    soft = delivery.stiffness_share < _FULL_SHARE
    share = delivery.stiffness_share if soft else delivery.damping_share
    percent = f"{share:.0%}" if share >= 0.01 else "under 1%"
    what = f"Softened: {percent} of the stiffness" if soft else f"Only {percent} of the damping"
    widgets.paragraph(f"{theme.Icon.WARNING}  {what} is delivered", theme.WARNING)
    automatic = session.scene.world.substeps == "auto"
    cause = (
        "Auto takes only the substeps that fit in real time" if automatic else "Too few substeps"
    )
    widgets.tooltip(f"{cause}. Rather than blow up, the cloth is limited to what they can carry.")


def _offer_needed_substeps(session: Session) -> bool:
    """Whether there was need of the button, which leaves its row open."""
    if session.frame is None or _is_full(delivery := session.frame.delivery):
        return False
    needed = min(delivery.needed_substeps, MAXIMUM_SUBSTEPS)
    if needed <= delivery.substeps:
        return False
    if widgets.button(f"Use {needed:,} substeps###needed", ImVec2(theme.em(11), 0)):
        _set_substeps(session, needed)
    slower = f"A frame will take about {needed / delivery.substeps:.1f} times as long."
    widgets.tooltip(f"The cloth needs this many. {slower}")
    imgui.same_line()
    return True


def _is_full(delivery: Delivery) -> bool:
    """At the needed substeps, cut damping or a few softened slivers are no cause to warn."""
    least = min(delivery.stiffness_share, delivery.damping_share)
    return least >= _FULL_SHARE or (not delivery.softened and delivery.stiffness_share > _BULK)


def _set_substeps(session: Session, substeps: int | str) -> None:
    session.edit(with_values(session.scene, {"world.substeps": substeps}))
