"""How the cloth is drawn, and how well."""

from pathlib import Path
from typing import Any, get_args

from imgui_bundle import ImVec2, imgui

from clothsim.app.naming import printable
from clothsim.app.panels import settings, theme, widgets
from clothsim.app.workspace import Workspace
from clothsim.model.appearance import Appearance, Pattern, Weave
from clothsim.model.controls import Control
from clothsim.model.editing import with_values
from clothsim.model.scene import Scene
from clothsim.render.scenery.looks import look_of

_FINISHES = (
    ("sheen", "Sheen", "The glow of loose fibres where the cloth turns away."),
    ("gloss", "Gloss", "Highlights: broad and coloured on satin, tight and white on the rest."),
    ("translucency", "Translucency", "How much light from behind shines through."),
)
_MODES = (
    widgets.Option("fabric", "Fabric"),
    widgets.Option("strain", "Strain", "The largest change of length among a vertex's edges."),
    widgets.Option("speed", "Speed", "How fast each vertex moved in the last frame."),
    widgets.Option("contacts", "Contact", "Where a collider or other cloth pushes."),
)


def draw_appearance(workspace: Workspace) -> None:
    session = workspace.session
    index = settings.draw_cloth_picker(workspace)
    look, key = look_of(session.scene.cloth[index]), f"cloth.{index}"
    values: dict[str, Any] = {}
    widgets.row_label("Colours")
    for name, colour, help in (
        ("color", look.front, "Front"),
        ("back_color", look.back, "Back"),
        ("appearance.pattern_color", look.pattern_color or (1.0, 1.0, 1.0), "Pattern"),
    ):
        if picked := widgets.swatch(name, colour):
            values[f"{key}.{name}"] = picked
        widgets.tooltip(help)
        imgui.same_line()
    imgui.new_line()
    for label, choices, current, help in (
        ("Pattern", get_args(Pattern), look.pattern, "What is dyed into the cloth."),
        ("Weave", get_args(Weave), look.weave, "Its fine structure, which shows up close."),
    ):
        if chosen := widgets.dropdown(label, choices, current, help):
            values[f"{key}.appearance.{label.lower()}"] = chosen
    if values:
        session.edit(with_values(session.scene, values))
    key += ".appearance"
    help = "How often the pattern repeats along the cloth."
    controls = [settings.control(f"{key}.repeats", "Repeats", "×", help, (0.25, 64), look.repeats)]
    controls += [
        settings.control(f"{key}.{name}", label, "", help, (0, 1), getattr(look, name))
        for name, label, help in _FINISHES
    ]
    settings.draw_sliders(session, controls)


def draw_picture(workspace: Workspace) -> None:
    session, index = workspace.session, workspace.editor.cloth
    look, key = look_of(session.scene.cloth[index]), f"cloth.{index}.appearance"
    if look.image is None:
        if widgets.button("Choose a picture…###image", ImVec2(-1, 0)):
            workspace.browse("image")
        widgets.tooltip("Print a picture of your own. Dropping one on the window does the same.")
        return
    name = widgets.shortened(printable(Path(look.image).name), theme.em(11)).replace("#", "")
    is_removed = widgets.button(f"{theme.Icon.REMOVE}  {name}###no image", ImVec2(-theme.em(5), 0))
    imgui.same_line()
    if widgets.switch("Tile", look.image_tiled, "Repeat it all over the cloth."):
        session.edit(with_values(session.scene, {f"{key}.image_tiled": not look.image_tiled}))
    (across, up), size = look.image_position, look.image_size or 1.0
    placed = "Where its middle is, from the cloth's, as a share of the cloth."

    def moved(scene: Scene, position: tuple[float, float]) -> Scene:
        return with_values(scene, {f"{key}.image_position": [round(part, 3) for part in position]})

    controls = [
        settings.control(f"{key}.image_size", "Size", "×", "1 just fits.", (0.05, 4), size),
        Control(
            "image_across",
            "Across",
            "",
            placed,
            -0.5,
            0.5,
            across,
            lambda scene, new: moved(scene, (new, up)),
        ),
        Control(
            "image_up",
            "Up",
            "",
            placed,
            -0.5,
            0.5,
            up,
            lambda scene, new: moved(scene, (across, new)),
        ),
        settings.control(
            f"{key}.image_rotate", "Rotation", "°", "Anticlockwise.", (-180, 180), look.image_rotate
        ),
    ]
    settings.draw_sliders(session, controls)
    if is_removed:
        names = [name for name in Appearance.model_fields if name.startswith("image")]
        session.edit(with_values(session.scene, {f"{key}.{name}": None for name in names}))


def draw_view(workspace: Workspace) -> None:
    view, preferences = workspace.view, workspace.preferences
    if mode := widgets.segments("Show", _MODES, view.mode, prefix="show "):
        view.set_mode(mode)
    levels = (
        widgets.Option("auto", "Auto", f"The best that keeps up. Now: {view.quality}."),
        widgets.Option("low", "Low", "For software rendering."),
        widgets.Option("medium", "Medium", "Adds multisampling, yarn and grain."),
        widgets.Option("high", "High", "Adds softer shadows and dark contacts."),
    )
    if quality := widgets.segments("Quality", levels, preferences.quality):
        preferences.quality = quality  # type: ignore[assignment]
    help = "Videos and screenshots use the high quality, whatever the window does."
    if widgets.switch("Record at high quality", preferences.record_best, help):
        preferences.record_best = not preferences.record_best
