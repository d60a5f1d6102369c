"""The keyframes and the spin of the selected pin or collider."""

from imgui_bundle import ImVec2, imgui

from clothsim.app.editing import keyframes
from clothsim.app.editing.items import Item
from clothsim.app.panels import fields, theme, widgets
from clothsim.app.panels.theme import Icon, em
from clothsim.app.workspace import Workspace
from clothsim.model.scene import FRAME_SECONDS

_CHIP = 3.6  # lines of text
_MOST_CHIPS = 40


def draw_motion(workspace: Workspace, item: Item) -> None:
    session, editor = workspace.session, workspace.editor
    table, now = item.table(session.scene), session.frame.number if session.frame else 0
    widgets.section("Motion")
    imgui.begin_disabled(not now or editor.present_key is not None)
    label = f"Set a keyframe at {now * FRAME_SECONDS:.2f} s" if now else "Run it to set a keyframe"
    is_set = widgets.button(f"{Icon.KEYFRAME}  {label}###keyframe", ImVec2(-1, 0))
    imgui.end_disabled()
    widgets.tooltip(
        "Run the scene up to some moment and set a keyframe (K). Then drag the gizmo to where it "
        "should be by then."
    )
    if is_set:
        editor.set_keyframe()
    if table.keyframes:
        _draw_key(workspace, item, _draw_chips(workspace, item))
        table = item.table(session.scene)
    if table.keyframes:
        widgets.row_label("")
        for key, label, help in (
            ("ease", "Ease", "Start and stop gently at each keyframe."),
            ("loop", "Repeat", "Start over after the last keyframe."),
        ):
            if widgets.switch(label, getattr(table, key), help):
                editor.rescript(item.set(session.scene, {key: not getattr(table, key)}))
            imgui.same_line(spacing=em(1))
        imgui.new_line()
    if spin := fields.vector("Spin", table.spin, "degrees a second."):
        editor.rescript(item.set(session.scene, {"spin": spin}))


def _draw_chips(workspace: Workspace, item: Item) -> int:
    """Returns the keyframe that is chosen."""
    editor, keys = workspace.editor, item.table(workspace.session.scene).keyframes
    chosen = editor.present_key if editor.chosen_key is None else editor.chosen_key
    chosen = len(keys) - 1 if chosen is None else min(chosen, len(keys) - 1)
    gap, first = em(0.2), max(chosen - _MOST_CHIPS // 2, 0)
    columns = max(int((imgui.get_content_region_avail().x + gap) / (em(_CHIP) + gap)), 1)
    width = (imgui.get_content_region_avail().x + gap) / columns - gap
    for number, key in list(enumerate(keys))[first : first + _MOST_CHIPS]:
        if (number - first) % columns:
            imgui.same_line(spacing=gap)
        fill = theme.FILL if number == chosen else None
        if widgets.button(f"{key.time:.2f} s###key {number}", ImVec2(width, 0), fill):
            editor.chosen_key = number
    return chosen


def _draw_key(workspace: Workspace, item: Item, number: int) -> None:
    editor, scene = workspace.editor, workspace.session.scene
    key, values = item.table(scene).keyframes[number], dict[str, object]()
    widgets.row_label("At second")
    if (time := fields.number("key time", key.time, -em(2.2))) is not None:
        values["time"] = time
    imgui.same_line(spacing=em(0.2))
    is_removed = widgets.button(f"{Icon.REMOVE}###no key", ImVec2(-1, 0))
    widgets.tooltip("Delete this keyframe.")
    rows = [
        ("move", "Move", "metres from its start."),
        ("rotate", "Turn", "degrees from its start."),
    ]
    if item.kind == "pin" or item.table(scene).mesh:
        rows.append(("scale", "Stretch", "times its size at the start."))
    for name, label, help in rows:
        if typed := fields.vector(label, getattr(key, name), help):
            values[name] = typed
    if is_removed:
        editor.rescript(keyframes.without_key(scene, item, number))
    elif values:
        editor.rescript(keyframes.with_key_changed(scene, item, number, values))
        keys = item.table(workspace.session.scene).keyframes
        editor.chosen_key = [each.time for each in keys].index(values.get("time", key.time))
