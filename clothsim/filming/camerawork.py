"""Where the camera of a clip or an export is at each moment."""

import math
from dataclasses import replace

import numpy as np

from clothsim.filming.shots import Shot
from clothsim.filming.takes import FRAME_RATE, Take
from clothsim.model.scene import Scene
from clothsim.render.camera import Camera, Vector
from clothsim.render.follow import Follower
from clothsim.render.moves import camera_with, keyed_camera, settings_of
from clothsim.render.scenery.building import subject_of
from clothsim.render.scenery.parts import Scenery

_USUAL_ASPECT = 16 / 9  # for which a scene's own camera is taken to have been placed
_FILL = 0.88
_WIDEST = 150.0  # degrees


class Operator:
    """Frames what a take's rehearsal shows, as far as the scene leaves that open."""

    def __init__(self, scene: Scene, scenery: Scenery, aspect: float, turntable: bool) -> None:
        self._scene, self._scenery = scene, scenery
        self.aspect, self._turntable = aspect, turntable
        self._keyed = keyed = scene.camera
        # A keyframe at 0 s overrides the camera's own keys.
        self._own = keyed.model_dump(exclude_none=True)
        for keyframe in keyed.keyframes[:1]:
            self._own |= {} if keyframe.time else keyframe.model_dump(exclude_none=True)
        self._is_placed = "target" in self._own and "distance" in self._own
        self._may_widen = "field_of_view" not in self._own and aspect < 0.99 * _USUAL_ASPECT
        self._follower: Follower | None = None

    @property
    def needs_rehearsal(self) -> bool:
        return self._may_widen or not self._is_placed

    def set_up(self, take: Take) -> None:
        """Once the take is prepared."""
        self._take, own = take, self._own
        keys = ("azimuth", "elevation", "distance", "field_of_view")
        self._camera = Camera(**{key: own[key] for key in keys if key in own})
        self._camera.target = np.array(own.get("target", (0, 0, 0)), np.float64)
        if not self.needs_rehearsal:
            return
        subjects = {moment: self._subject(take.at(moment)) for moment in take.rehearsal}
        if not self._is_placed:
            self._frame(np.concatenate(list(subjects.values())))
        if self._may_widen and "distance" in own:
            self._widen(subjects)
        if not (take.is_rehearsed or "target" in own or "distance" in own or self._keyed.keyframes):
            self._follower = Follower(self._camera, self.aspect, FRAME_RATE / take.fps)

    def follow(self, moment: int, shot: Shot) -> None:
        """Call this once for each picture, to ease back if the cloth outgrows the rehearsal."""
        if self._follower:
            self._follower.follow(self._subject(shot), self._view(moment).azimuth)

    def camera(self, moment: float, shot: Shot) -> Camera:
        view = self._view(moment)
        return replace(view, target=view.target + shot.travel)

    def _view(self, moment: float) -> Camera:
        """Without the travel."""
        times, weights = zip(*self._take.clocks(moment), strict=True)
        views = [settings_of(keyed_camera(self._keyed, self._camera, time)) for time in times]
        views[-1][0] += 360 * round((views[0][0] - views[-1][0]) / 360)  # A whole turn is none.
        camera = camera_with(np.dot(weights, views))
        camera.orbit(self._turntable * 360 * moment / max(self._take.frames, 1), 0)
        return camera

    def _subject(self, shot: Shot) -> Vector:
        points = subject_of(self._scene, self._scenery, shot.positions, shot.poses, shot.shapes)
        return points - shot.travel

    def _frame(self, points: Vector) -> None:
        """Choose the target or the distance or both, so that (N, 3) fit from every side shown."""
        camera, own = self._camera, self._own
        moments = np.linspace(0, self._take.frames, 49).tolist()
        sides = {(view.azimuth, view.elevation) for view in map(self._view, moments)}
        views = [replace(camera, azimuth=azimuth, elevation=rise) for azimuth, rise in sides]
        if "target" not in own and len(views) == 1:
            views[0].frame(points, self.aspect, _FILL)
            camera.target = views[0].target
        elif "target" not in own:
            camera.target = (points.min(axis=0) + points.max(axis=0)) / 2
        if "distance" not in own:
            aimed = (replace(view, target=camera.target) for view in views)
            camera.distance = max(
                view.distance_to_see(points, self.aspect, _FILL) for view in aimed
            )

    def _widen(self, subjects: dict[float, Vector]) -> None:
        """Until a narrow picture has all of the subject that one of the usual shape would."""
        for moment, points in subjects.items():
            view = replace(self._view(moment), field_of_view=Camera().field_of_view)
            local = (points - view.eye) @ view.axes.T
            slopes = np.abs(local[:, :2]) / np.maximum(-local[:, 2:], 1e-12)
            usual = view.slopes(_USUAL_ASPECT)
            seen = slopes[(slopes <= usual).all(axis=1), 0].max(initial=0)
            needed = math.degrees(2 * math.atan(min(seen / _FILL, usual[0]) / self.aspect))
            self._camera.field_of_view = min(max(self._camera.field_of_view, needed), _WIDEST)
