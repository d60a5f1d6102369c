"""The picture of the cloth and the camera that takes it."""

import math
import time
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from pyglet import gl

from clothsim.app.documents.preferences import Preferences
from clothsim.app.notices import Notices
from clothsim.app.session import Session
from clothsim.app.viewport.canvas import AutomaticQuality, Canvas, Moment
from clothsim.app.viewport.still import still_of
from clothsim.app.worker import messages
from clothsim.model.motion import transformed
from clothsim.model.playback import shapes_of
from clothsim.model.scene import FRAME_SECONDS, Scene
from clothsim.render.camera import Camera, Vector
from clothsim.render.maps import MAPS, StrainGauge, speeds
from clothsim.render.renderer import in_software
from clothsim.render.scenery.building import (
    build_scenery,
    floor_collider,
    recut_scenery,
    with_floor_as_prop,
)
from clothsim.render.scenery.looks import look_of
from clothsim.render.scenery.parts import Scenery, Shapes, outline_indices
from clothsim.render.travel import Tracker

MODES = ("fabric", *MAPS)

_MOST_CARRIED = 10_000  # vertices that are drawn in motion at low quality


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
        """A collider to draw at another pose, and that pose: it is dragged while paused."""
        self.size = (16, 16)
        """Pixels."""
        self.scenery: Scenery | None = None
        self.shapes: Shapes = {}
        self._earlier_shapes: Shapes = {}
        self.tracker = Tracker()
        self._last_step = np.zeros(3)
        """By which the camera followed a body into this frame, (3,) m."""
        self._session, self._preferences, self._notices = session, preferences, notices
        # Anti-aliasing triples the cost of software rendering, on cores the cloth needs.
        self._automatic = AutomaticQuality("low" if in_software() else "high")
        self._canvases: dict[str, Canvas] = {}
        self._mesh: messages.Topology | None = None
        self._scene: Scene | None = None
        self._gauge: StrainGauge | None = None
        self._lifted: tuple[Scenery, Scenery] | None = None
        """A scenery, and the same with its floor as a prop."""
        self._arrived = 0.0
        self._moment: tuple[messages.Frame, object, Moment] | None = None
        self._still: tuple[Scene, Moment | None] | None = None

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

    @property
    def _fine(self) -> bool:
        """Whether there is time to draw the meshes that stand-ins carry."""
        carried = self.scenery.carried if self.scenery else None
        is_heavy = carried and len(carried[0].assembly.positions) > _MOST_CARRIED
        return not (is_heavy and self.quality == "low" and not self._session.paused)

    def set_mode(self, mode: str) -> None:
        self.mode = mode
        self._session.set_pace(contacts=mode == "contacts")

    def take_frame(self) -> None:
        """Catch up with the session's new frame, its mesh and its scene."""
        mesh, scene, earlier = self._session.mesh, self._session.shown_scene, self.scenery
        assert mesh is not None
        self._arrived = time.perf_counter()
        same_mesh = mesh is self._mesh
        if earlier and scene is self._scene and not same_mesh:  # A tear may come in every frame.
            self.scenery, self._gauge = recut_scenery(earlier, scene, mesh.assembly), None
        elif not (same_mesh and self._scene and _drawn_alike(scene, self._scene)):
            aspect = self.size[0] / self.size[1]
            scenery, camera = build_scenery(
                scene, mesh.assembly, aspect, earlier if same_mesh else None
            )
            # A new backend, a finer mesh or a pin leaves the user's camera and the floor alone.
            if earlier is None or self._mesh is None or not _same_place(mesh, self._mesh):
                self.camera, self.tracker = camera, Tracker()
            elif scenery.solid_floor:
                scenery = replace(scenery, reach=earlier.reach)
            else:
                scenery = replace(scenery, reach=earlier.reach, floor_height=earlier.floor_height)
            self.scenery, self._gauge = scenery, self._gauge if same_mesh else None
        self._mesh, self._scene = mesh, scene
        self._follow_bodies(scene)

    def _follow_bodies(self, scene: Scene) -> None:
        frame, scenery = self._session.frame, self.scenery
        assert frame is not None and scenery is not None
        self._earlier_shapes, self.shapes = self.shapes, shapes_of(scene.collider, frame.postures)
        self._last_step = self.tracker.follow(
            frame.number, scenery, frame.positions, frame.poses, self.shapes
        )
        self.camera.target = self.camera.target + self._last_step

    def poses(self) -> Vector:
        """(colliders, 3, 4) as they are drawn."""
        frame = self._session.frame
        poses = frame.poses.copy() if frame else np.empty((0, 3, 4))
        if self.displaced and self.displaced[0] < len(poses):
            poses[self.displaced[0]] = self.displaced[1]
        return poses

    def outline(self) -> Vector:
        """(points, 3) that stand for the cloth and the colliders as they are now."""
        frame, scenery = self._session.frame, self.scenery
        assert frame is not None and scenery is not None
        points: list[NDArray[np.floating]] = [frame.positions[outline_indices(frame.positions)]]
        for prop in scenery.props:
            if not (prop.endless or self._session.shown_scene.collider[prop.collider].mass):
                own = prop.points(self.shapes)[outline_indices(prop.shape.positions)]
                points.append(transformed(own, frame.poses[prop.collider]))
        joined = np.concatenate(points, dtype=np.float64)
        return joined if np.isfinite(joined).all() else scenery.reach

    def frame_cloth(self) -> None:
        """Move the camera, without turning it, so that the cloth and colliders fill the view."""
        if self.scenery:
            self.camera.frame(self.outline(), self.size[0] / self.size[1], fill=0.75)

    def prepare(self) -> None:
        """Set up the renderer and a still of the scene, while there is no frame yet."""
        self._canvas(self.quality)
        scene = self._session.scene
        if self._still is None or self._still[0] is not scene:
            moment, camera = still_of(scene, self.size[0] / self.size[1]) or (None, self.camera)
            self._still, self.camera = (scene, moment), camera

    def show(self) -> None:
        """Put the picture in the bottom left corner of the window."""
        if self.scenery is None:
            if still := self._still and self._still[1]:
                canvas = self._canvas(self.quality)
                canvas.draw(still, self.camera, self.size, self.wireframe, None, None)
                canvas.renderer.blit()
            return
        self._still = None
        pace, share = self._session.pace, 1.0
        if pace.running and pace.speed < 1:
            share = min((time.perf_counter() - self._arrived) * pace.speed / FRAME_SECONDS, 1.0)
        canvas, moment = self._canvas(self.quality), self._moment_at(share)
        started = time.perf_counter()
        drawn = canvas.draw(
            moment,
            self._camera_at(moment),
            self.size,
            self.wireframe,
            self.handle,
            self.selected,
            self._fine,
        )
        if drawn and self._preferences.quality == "auto" and self.quality != "low":
            gl.glFinish()
            self._automatic.observe(time.perf_counter() - started)
        canvas.renderer.blit()
        while canvas.problems:
            self._notices.warn(canvas.problems.pop())

    def picture(self, size: tuple[int, int], share: float = 1.0) -> NDArray[np.uint8]:
        """The view without the panels, (height, width, 4), `share` of the way through the step."""
        canvas = self._canvas("high" if self._preferences.record_best else self.quality)
        moment = self._moment_at(share)
        canvas.draw(moment, self._camera_at(moment), size, self.wireframe, self.handle, None)
        return canvas.renderer.read_pixels()

    def close(self) -> None:
        while self._canvases:
            self._canvases.popitem()[1].renderer.close()

    def _canvas(self, quality: str) -> Canvas:
        wanted = {self.quality, "high"} if self._preferences.record_best else {self.quality}
        for unused in self._canvases.keys() - wanted:
            self._canvases.pop(unused).renderer.close()
        if quality not in self._canvases:
            self._canvases[quality] = Canvas(quality)
        return self._canvases[quality]

    def _camera_at(self, moment: Moment) -> Camera:
        """Between two frames, it has gone only part of its way."""
        return replace(
            self.camera, target=self.camera.target + (moment.travel - self.tracker.travel)
        )

    def _moment_at(self, share: float) -> Moment:
        frame, earlier, scenery = self._session.frame, self._session.previous_frame, self.scenery
        assert frame is not None and scenery is not None
        positions, poses = frame.positions, self.poses()
        key = (share, self.mode, poses.tobytes())
        if self._moment is None or self._moment[0] is not frame or self._moment[1] != key:
            shapes, travel = dict(self.shapes), self.tracker.travel
            if share < 1 and earlier:
                travel = travel - (1 - share) * self._last_step
                for number, before in self._earlier_shapes.items():
                    if number in shapes and len(before) == len(shapes[number]):
                        shapes[number] = before + share * (shapes[number] - before)
                positions = earlier.positions + np.float32(share) * (positions - earlier.positions)
                poses = earlier.poses + share * (poses - earlier.poses)
            values: NDArray[np.float32] | NDArray[np.int8] | float = 0.0
            if self.mode == "strain":
                self._gauge = self._gauge or StrainGauge(scenery)
                values = self._gauge.read(positions)
            elif self.mode == "speed" and earlier:
                values = speeds(frame.positions, earlier.positions, FRAME_SECONDS)
            elif self.mode == "contacts" and frame.contacts is not None:
                values = frame.contacts
            scenery = self._showing(scenery, poses)
            moment = Moment(scenery, positions, poses, shapes, travel, MAPS.get(self.mode), values)
            self._moment = frame, key, moment
        return self._moment[2]

    def _showing(self, scenery: Scenery, poses: Vector) -> Scenery:
        """The studio's floor has no pose, so one that is being dragged is drawn as a prop too."""
        scene = self._session.shown_scene
        floor = floor_collider(scene)
        if floor is None or np.allclose(poses[floor], scene.collider[floor].pose()):
            return scenery
        if self._lifted is None or self._lifted[0] is not scenery:
            self._lifted = scenery, with_floor_as_prop(scenery, scene, floor)
        return self._lifted[1]


def _drawn_alike(first: Scene, second: Scene) -> bool:
    return first is second or (
        first.collider == second.collider
        and first.studio == second.studio
        and list(map(look_of, first.cloth)) == list(map(look_of, second.cloth))
    )


def _same_place(first: messages.Topology, second: messages.Topology) -> bool:
    extents = [np.ptp(mesh.assembly.positions, axis=0).max() for mesh in (first, second)]
    return first.scene.name == second.scene.name and math.isclose(*extents, rel_tol=0.05)
