"""The picture of the cloth and the camera that takes it."""

import math
import time
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from pyglet import gl

from clothsim.app.easel import AutomaticQuality, Easel, Moment
from clothsim.app.notices import Notices
from clothsim.app.preferences import Preferences
from clothsim.app.session import Session
from clothsim.app.worker import messages
from clothsim.model.motion import transformed
from clothsim.model.scene import FRAME_SECONDS, Scene
from clothsim.render.camera import Camera, Vector
from clothsim.render.looks import look_of
from clothsim.render.maps import MAPS, StrainGauge, speeds
from clothsim.render.renderer import in_software
from clothsim.render.stage import Stage, outline_indices
from clothsim.render.staging import recut_stage, stage_scene

MODES = ("fabric", *MAPS)


class View:
    """Draws the session's latest frame, and only when the picture would differ from the last."""

    def __init__(self, session: Session, preferences: Preferences, notices: Notices) -> None:
        self.camera = Camera()
        self.wireframe = False
        self.mode = "fabric"
        self.handle: Vector | None = None
        """Where a tool holds something, (3,) m."""
        self._selected: int | None = None
        self.displaced: tuple[int, Vector] | None = None
        """A collider to draw away from its pose, and by how much: it is dragged while paused."""
        self.size = (16, 16)
        """Pixels."""
        self.stage: Stage | None = None
        self._session, self._preferences, self._notices = session, preferences, notices
        # Anti-aliasing triples the cost of software rendering, on cores the cloth needs.
        self._automatic = AutomaticQuality("low" if in_software() else "high")
        self._easels: dict[str, Easel] = {}
        self._mesh: messages.Mesh | None = None
        self._scene: Scene | None = None
        self._gauge: StrainGauge | None = None
        self._arrived = 0.0
        self._moment: tuple[messages.Frame, object, Moment] | None = None

    @property
    def selected(self) -> int | None:
        """The collider that the panel and the gizmo act on, while the scene has it."""
        count = len(self._session.scene.collider)
        return self._selected if (self._selected or 0) < count else None

    @selected.setter
    def selected(self, number: int | None) -> None:
        self._selected = number

    @property
    def quality(self) -> str:
        chosen = self._preferences.quality
        return self._automatic.level if chosen == "auto" else chosen

    def set_mode(self, mode: str) -> None:
        self.mode = mode
        self._session.set_pace(contacts=mode == "contacts")

    def take_frame(self) -> None:
        """Catch up with the session's new frame, its mesh and its scene."""
        mesh, scene, earlier = self._session.mesh, self._session.shown_scene, self.stage
        assert mesh is not None
        self._arrived = time.perf_counter()
        same_mesh = mesh is self._mesh
        if earlier and scene is self._scene and not same_mesh:  # A tear may come in every frame.
            self.stage, self._gauge = recut_stage(earlier, scene, mesh.assembly), None
        elif not (same_mesh and self._scene and _drawn_alike(scene, self._scene)):
            aspect = self.size[0] / self.size[1]
            stage, camera = stage_scene(
                scene, mesh.assembly, aspect, earlier if same_mesh else None
            )
            # A new backend, a finer mesh or a pin leaves the user's camera and the floor alone.
            if earlier is None or self._mesh is None or not _same_place(mesh, self._mesh):
                self.camera = camera
            elif stage.solid_floor:
                stage = replace(stage, reach=earlier.reach)
            else:
                stage = replace(stage, reach=earlier.reach, floor_height=earlier.floor_height)
            self.stage, self._gauge = stage, self._gauge if same_mesh else None
        self._mesh, self._scene = mesh, scene

    def poses(self) -> Vector:
        """(colliders, 3, 4) as they are drawn."""
        frame = self._session.frame
        poses = frame.poses.copy() if frame else np.empty((0, 3, 4))
        if self.displaced and self.displaced[0] < len(poses):
            poses[self.displaced[0], :, 3] += self.displaced[1]
        return poses

    def outline(self) -> Vector:
        """(points, 3) that stand for the cloth and the colliders as they are now."""
        frame, stage = self._session.frame, self.stage
        assert frame is not None and stage is not None
        points: list[NDArray[np.floating]] = [frame.positions[outline_indices(frame.positions)]]
        for prop in stage.props:
            if not (prop.endless or self._session.shown_scene.collider[prop.collider].mass):
                own = prop.shape.positions[outline_indices(prop.shape.positions)]
                points.append(transformed(own, frame.poses[prop.collider]))
        joined = np.concatenate(points, dtype=np.float64)
        return joined if np.isfinite(joined).all() else stage.reach

    def frame_cloth(self) -> None:
        """Move the camera, without turning it, so that the cloth and colliders fill the view."""
        if self.stage:
            self.camera.frame(self.outline(), self.size[0] / self.size[1], fill=0.75)

    def prepare(self) -> None:
        """Set up the renderer, while there is nothing to draw yet."""
        self._easel(self.quality)

    def show(self) -> None:
        """Put the picture in the bottom left corner of the window."""
        if self.stage is None:
            return
        pace, share = self._session.pace, 1.0
        if pace.running and pace.speed < 1:
            share = min((time.perf_counter() - self._arrived) * pace.speed / FRAME_SECONDS, 1.0)
        easel, moment = self._easel(self.quality), self._moment_at(share)
        started = time.perf_counter()
        drawn = easel.draw(
            moment, self.camera, self.size, self.wireframe, self.handle, self.selected
        )
        if drawn and self._preferences.quality == "auto" and self.quality != "low":
            gl.glFinish()
            self._automatic.observe(time.perf_counter() - started)
        easel.renderer.blit()
        while easel.problems:
            self._notices.warn(easel.problems.pop())

    def picture(self, size: tuple[int, int], share: float = 1.0) -> NDArray[np.uint8]:
        """The view without the panels, (height, width, 4), `share` of the way through the step."""
        easel = self._easel("high" if self._preferences.record_best else self.quality)
        easel.draw(self._moment_at(share), self.camera, size, self.wireframe, self.handle, None)
        return easel.renderer.read_pixels()

    def close(self) -> None:
        while self._easels:
            self._easels.popitem()[1].renderer.close()

    def _easel(self, quality: str) -> Easel:
        wanted = {self.quality, "high"} if self._preferences.record_best else {self.quality}
        for unused in self._easels.keys() - wanted:
            self._easels.pop(unused).renderer.close()
        if quality not in self._easels:
            self._easels[quality] = Easel(quality)
        return self._easels[quality]

    def _moment_at(self, share: float) -> Moment:
        frame, earlier, stage = self._session.frame, self._session.previous_frame, self.stage
        assert frame is not None and stage is not None
        positions, poses = frame.positions, self.poses()
        key = (share, self.mode, poses.tobytes())
        if self._moment is None or self._moment[0] is not frame or self._moment[1] != key:
            if share < 1 and earlier:
                positions = earlier.positions + np.float32(share) * (positions - earlier.positions)
                poses = earlier.poses + share * (poses - earlier.poses)
            values: NDArray[np.float32] | NDArray[np.int8] | float = 0.0
            if self.mode == "strain":
                self._gauge = self._gauge or StrainGauge(stage)
                values = self._gauge.read(positions)
            elif self.mode == "speed" and earlier:
                values = speeds(frame.positions, earlier.positions, FRAME_SECONDS)
            elif self.mode == "contacts" and frame.contacts is not None:
                values = frame.contacts
            self._moment = frame, key, Moment(stage, positions, poses, MAPS.get(self.mode), values)
        return self._moment[2]


def _drawn_alike(first: Scene, second: Scene) -> bool:
    return first is second or (
        first.collider == second.collider
        and list(map(look_of, first.cloth)) == list(map(look_of, second.cloth))
    )


def _same_place(first: messages.Mesh, second: messages.Mesh) -> bool:
    extents = [np.ptp(mesh.assembly.positions, axis=0).max() for mesh in (first, second)]
    return first.scene.name == second.scene.name and math.isclose(*extents, rel_tol=0.05)
