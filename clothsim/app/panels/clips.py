"""What each animated body plays."""

from imgui_bundle import imgui

from clothsim.app.naming import printable
from clothsim.app.panels import widgets
from clothsim.app.workspace import Workspace
from clothsim.model.editing import with_values
from clothsim.model.scene import Scene

_REST = "Rest pose"


def animated_bodies(scene: Scene) -> list[int]:
    """The numbers of the colliders that have clips to play."""
    return [number for number, each in enumerate(scene.collider) if each.mesh and each.mesh.clips]


def draw_clips(workspace: Workspace, bodies: list[int] | None = None) -> None:
    """Of some colliders, or else of all that have clips."""
    session = workspace.session
    bodies = bodies or animated_bodies(session.scene)
    for body in bodies:
        collider, key = session.scene.collider[body], f"collider.{body}"
        assert collider.mesh and collider.mesh.rig
        clips = collider.mesh.clips
        # Names may repeat, and ImGui gives # a meaning.
        names = [f"{printable(name).replace('#', '')}###clip {n}" for n, name in enumerate(clips)]
        playing = (
            name
            for name, clip in zip(names, collider.mesh.rig.clips, strict=True)
            if clip is collider.clip
        )
        current = next(playing, _REST)
        label = "Clip" if len(bodies) == 1 else f"Clip of {body + 1}"
        help = "The body blends into it from where it is, over its `lead_in`."
        if (name := widgets.dropdown(label, [_REST, *names], current, help)) not in (None, current):
            changes: dict[str, object] = {f"{key}.animation": None}
            if name in names:
                clip = clips[number := names.index(name)]
                changes[f"{key}.animation"] = clip if clips.index(clip) == number else number
            if current == _REST and not collider.keyframes:
                changes[f"{key}.loop"] = True
            session.edit(with_values(session.scene, changes))
        if current != _REST:
            imgui.push_id(body)
            is_clicked = widgets.switch(
                "Loop", collider.loop, "Play it again each time that it ends."
            )
            imgui.pop_id()
            if is_clicked:
                session.edit(with_values(session.scene, {f"{key}.loop": not collider.loop}))
