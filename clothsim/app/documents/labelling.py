"""What saving does to a scene: it takes its file's name, and the view's camera."""

from clothsim.app.viewport.view import View
from clothsim.model.scene import Scene

_FARTHEST = 1e5  # m, the schema's limit


def labelled(scene: Scene, name: str, view: View) -> Scene:
    """A camera that has keyframes is left as it is."""
    if name != scene.name:
        scene = scene.model_copy(update={"name": name, "description": ""})
    if view.scenery is None or scene.camera.keyframes:
        return scene
    target = (view.camera.target - view.tracker.travel).clip(-_FARTHEST, _FARTHEST)
    seen = {
        "azimuth": round(view.camera.azimuth, 2),
        "elevation": round(view.camera.elevation, 2),
        "target": tuple((target.round(4) + 0).tolist()),
        "distance": min(float(f"{view.camera.distance:.5g}"), _FARTHEST),
    }
    return scene.model_copy(update={"camera": scene.camera.model_copy(update=seen)})
