"""The scene, its cloths and its world. The sliders are whatever `model.controls` lists."""

import functools

from clothsim.app.panels import widgets
from clothsim.app.panels.solver import SOLVER_CONTROLS
from clothsim.app.session import Session
from clothsim.app.workspace import Workspace
from clothsim.model.controls import Control, cloth_controls, world_controls
from clothsim.model.editing import with_values
from clothsim.model.fabrics import Fabric, preset_names

_MODELS = (
    widgets.Option("shell", "Shell", "Fabric in physical units, alike at any resolution."),
    widgets.Option("springs", "Springs", "The classic network of masses and damped springs."),
)


def draw_scene_picker(workspace: Workspace) -> None:
    scene = workspace.session.scene
    help = f"{scene.description or scene.name}. Pick it again to undo your changes."
    if name := widgets.dropdown("Scene", workspace.scene_names(), scene.name, help):
        workspace.open_scene(name)


def draw_cloth(workspace: Workspace) -> None:
    session = workspace.session
    cloths = session.scene.cloth
    index = min(workspace.selected_cloth, len(cloths) - 1)
    if len(cloths) > 1:
        names = [
            f"{number} of {len(cloths)}: {_fabric_name(cloth.fabric)}"
            for number, cloth in enumerate(cloths, 1)
        ]
        help = "Which cloth the settings below belong to."
        if name := widgets.dropdown("Cloth", names, names[index], help):
            index = workspace.selected_cloth = names.index(name)
    cloth = cloths[index]
    if model := widgets.segments("Model", _MODELS, cloth.model):
        session.edit(with_values(session.scene, {f"cloth.{index}.model": model}))
    help = "A preset sets the weight, stretch, shear and bending of a real fabric."
    if preset := widgets.dropdown("Fabric", preset_names(), _fabric_name(cloth.fabric), help):
        # Springs follow the fabric only where they have no constants of their own.
        values = {f"cloth.{index}.fabric": preset, f"cloth.{index}.springs": {}}
        session.edit(with_values(session.scene, values))
    _draw_sliders(session, cloth_controls(session.scene, index))


def draw_world(workspace: Workspace) -> None:
    controls = world_controls(workspace.session.scene)
    _draw_sliders(workspace.session, [one for one in controls if one.name not in SOLVER_CONTROLS])


def _draw_sliders(session: Session, controls: list[Control]) -> None:
    for control in controls:
        if (value := widgets.slider(control)) is not None:
            session.edit(control.apply(session.scene, value))


def _fabric_name(fabric: Fabric) -> str:
    if fabric.preset is None:
        return "custom"
    return fabric.preset if fabric == _preset(fabric.preset) else f"{fabric.preset} (edited)"


@functools.cache
def _preset(name: str) -> Fabric:
    return Fabric.model_validate(name)
