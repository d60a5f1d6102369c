"""The scene's camera in the window: its lens, and its keyframes."""

from dataclasses import replace
from typing import Any

import numpy as np

from clothsim.app.session import Session
from clothsim.app.viewport.view import View
from clothsim.model import studio
from clothsim.model.editing import with_values
from clothsim.model.scene import FRAME_SECONDS
from clothsim.render.camera import Camera, Vector
from clothsim.render.moves import keyed_camera, settings_of
from clothsim.render.scenery.building import build_scenery

_FARTHEST = 1e5  # m, as for any length in a scene


class Director:
    """Moves the view through the keyframes, until the user moves it."""

    def __init__(self, session: Session, view: View) -> None:
        self.follows = True
        self._session, self._view = session, view
        self._seen: tuple[studio.Camera, Camera] | None = None
        """The scene's camera and the view's, which is replaced when a scene is opened."""
        self._start: Camera | None = None
        self._left_at: Vector | None = None

    @property
    def time(self) -> float:
        """Of the frame on show, s."""
        return round(self._session.frame.number * FRAME_SECONDS, 4) if self._session.frame else 0.0

    def poll(self) -> None:
        """Call this before each picture."""
        keyed, camera = self._session.shown_scene.camera, self._view.camera
        if self._view.scenery is None:
            return
        if self._seen is None or self._seen[1] is not camera:
            self.follow()
        elif keyed.field_of_view != self._seen[0].field_of_view:
            camera.field_of_view = keyed.field_of_view or Camera().field_of_view
        if self._seen is None or self._seen[1] is not camera or self._seen[0] != keyed:
            self._seen, self._start = (keyed, camera), None
        if self._left_at is not None and not np.allclose(self._left_at, settings_of(self._here())):
            self.follows = False
        self._left_at = None
        if self.follows and keyed.keyframes:
            vars(camera).update(vars(keyed_camera(keyed, self._start_camera(), self.time)))
            self._left_at = settings_of(camera)
            camera.target = camera.target + self._view.tracker.travel

    def follow(self, follows: bool = True) -> None:
        self.follows, self._left_at = follows, None

    def add_keyframe(self) -> None:
        """The view as it is, at the time on show. The first one also holds it until then."""
        keyframes = {key.time: key.model_dump() for key in self._session.scene.camera.keyframes}
        view, now = self._keys() | {"field_of_view": self._view.camera.field_of_view}, self.time
        # The view's azimuth wraps round, and the camera should take the short way from the last.
        earlier = [key["azimuth"] for time, key in keyframes.items() if time < now]
        if known := [azimuth for azimuth in earlier if azimuth is not None]:
            view["azimuth"] += 360 * round((known[-1] - view["azimuth"]) / 360)
        self._set(keyframes | dict.fromkeys([now] if keyframes else [0.0, now], view))

    def retime(self, number: int, time: float | None) -> None:
        """Move a keyframe to a time that has none, or with None remove it."""
        keyframes = {key.time: key.model_dump() for key in self._session.scene.camera.keyframes}
        if time not in keyframes:
            moved = keyframes.pop(list(keyframes)[number])
            self._set(keyframes if time is None else keyframes | {time: moved})

    def camera_values(self, choice: str) -> dict[str, Any]:
        """The keys to set for a rendering from the "view", "framed" from its side, or as keyed."""
        scene, scenery = self._session.scene, self._view.scenery
        if scenery is None or (choice == "keyframes" and scene.camera.keyframes):
            return {}
        keys = self._keys() | {"field_of_view": scene.camera.field_of_view}
        if choice == "framed":
            keys |= {"target": None, "distance": None}
        elif scene.camera.keyframes:
            keys["field_of_view"] = self._view.camera.field_of_view
        return {"camera": keys, "studio.light_azimuth": scenery.lamps.azimuth}

    def _set(self, keyframes: dict[float, dict[str, Any]]) -> None:
        listed = [keyframes[time] | {"time": time} for time in sorted(keyframes)]
        self._session.edit(with_values(self._session.scene, {"camera.keyframes": listed}))
        self.follow()

    def _here(self) -> Camera:
        """The view, without the way that it has followed a body."""
        camera = self._view.camera
        return replace(camera, target=camera.target - self._view.tracker.travel)

    def _keys(self) -> dict[str, Any]:
        here = self._here()
        return {
            "azimuth": round(here.azimuth, 2),
            "elevation": round(here.elevation, 2),
            "target": (here.target.round(4).clip(-_FARTHEST, _FARTHEST) + 0).tolist(),
            "distance": min(float(f"{here.distance:.5g}"), _FARTHEST),
        }

    def _start_camera(self) -> Camera:
        if self._start is None:
            session, (width, height) = self._session, self._view.size
            assert session.mesh
            scene, assembly = session.shown_scene, session.mesh.assembly
            self._start = build_scenery(scene, assembly, width / height, self._view.scenery)[1]
        return self._start
