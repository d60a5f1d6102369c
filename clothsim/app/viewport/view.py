"""The picture of the cloth and the camera that takes it."""

import math
import time
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from pyglet import gl

from clothsim.app.documents.preferences import Preferences
from clothsim.app.editing.items import Item
from clothsim.app.editing.layout import Layout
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
_CLEAR_VIEW = 0.42  # of the view's size, from its middle to where the toolbars begin
_EYE_HEIGHT = 0.02  # above the floor at the least, over the camera's distance


class View:
    """Draws the session's latest frame, and only when the picture would differ from the last."""

    def __init__(self, session: Session, preferences: Preferences, notices: Notices) -> None:
        self.camera = Camera()
        self.wireframe = False
        self.mode = "fabric"
        self.handle: Vector | None = None
        """Where a tool holds something, (3,) m."""
        self._selection: Item | None = None
        self.preview: tuple[Item, Vector] | None = None
        """Something that is being dragged, and the (3, 4) map that the scene has yet to take in."""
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
        self._layout: tuple[messages.Topology, Layout] | None = None
        self._openings = session.openings
        self._arrived = 0.0
        self._moment: tuple[messages.Frame, object, Moment] | None = None
        self._still: tuple[Scene, Moment | None] | None = None

    @property
    def selection(self) -> Item | None:
        """What the inspector and the gizmo act on, while the scene has it."""
        item = self._selection
        return item if item and item.table(self._session.scene) is not None else None

    @selection.setter
    def selection(self, item: Item | None) -> None:
        self._selection = item

    @property
    def selected_collider(self) -> int | None:
        item = self.selection
        return item.number if item and item.kind == "collider" else None

    @property
    def layout(self) -> Layout | None:
        """Of the frame on show."""
        if self._mesh and not (self._layout and self._layout[0] is self._mesh):
            self._layout = self._mesh, Layout(self._mesh.scene, self._mesh.assembly)
        return self._layout[1] if self._layout else None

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
        if self._openings != self._session.openings:
            self._openings, earlier, same_mesh = self._session.openings, None, False
        if earlier and scene is self._scene and not same_mesh:  # A tear may come in every frame.
            self.scenery, self._gauge = recut_scenery(earlier, scene, mesh.assembly), None
        elif not (same_mesh and self._scene and _drawn_alike(scene, self._scene)):
            aspect = self.size[0] / self.size[1]
            scenery, camera = build_scenery(
                scene, mesh.assembly, aspect, earlier if same_mesh else None
            )
            if earlier is None or self._mesh is None:
                self.camera, self.tracker = camera, Tracker()
            else:  # An edit or a new backend leaves the user's camera alone.
                scenery = _in_studio(scenery, earlier)
                if self._scene and self._scene.studio == scene.studio:  # Saving turns the camera.
                    scenery = replace(scenery, lamps=earlier.lamps)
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
        if (
            self.preview
            and (item := self.preview[0]).kind == "collider"
            and item.number < len(poses)
        ):
            poses[item.number] = self.preview[1] @ np.vstack([poses[item.number], (0, 0, 0, 1)])
        return poses

    def positions(self) -> NDArray[np.float32]:
        """(vertices, 3) of `layout`, as they are drawn."""
        frame, layout = self._session.frame, self.layout
        assert frame is not None and layout is not None
        if not (self.preview and self.preview[0].kind in ("cloth", "panel")):
            return frame.positions[layout.originals] if layout.is_cut else frame.positions
        positions, vertices = layout.assembly.start.copy(), layout.vertices(self.preview[0])
        positions[vertices] = transformed(positions[vertices], self.preview[1])
        return positions

    def previewed(self, item: Item, points: Vector) -> Vector:
        """(..., 3) points of an item, where a drag of it has taken them."""
        is_dragged = self.preview and self.preview[0] == item
        return transformed(points, self.preview[1]) if self.preview and is_dragged else points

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

    def bring_into_view(self, new: Vector, everything: Vector) -> None:
        """If some of the `new` (points, 3) are out of sight, frame `everything`."""
        screen = self.camera.project(new + self.tracker.travel, self.size)
        shares = screen[:, :2] / self.size
        if screen[:, 2].min() <= 0 or np.abs(shares - 0.5).max() > _CLEAR_VIEW:
            self.camera.frame(everything, self.size[0] / self.size[1], fill=0.7)
            self.camera.target = self.camera.target + self.tracker.travel

    def keep_above_floor(self) -> None:
        """Tilt the camera just enough, if its eye has gone under the floor."""
        if self.scenery:
            camera = self.camera
            rise = (self.scenery.floor_height - camera.target[1]) / camera.distance + _EYE_HEIGHT
            camera.orbit(
                0, max(math.degrees(math.asin(min(max(rise, -1), 1))) - camera.elevation, 0)
            )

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
            self.selected_collider,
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
        key = (share, self.mode, poses.tobytes(), self.preview and self.preview[1].tobytes())
        if self._moment is None or self._moment[0] is not frame or self._moment[1] != key:
            shapes, travel = dict(self.shapes), self.tracker.travel
            if share < 1 and earlier:
                travel = travel - (1 - share) * self._last_step
                for number, before in self._earlier_shapes.items():
                    if number in shapes and len(before) == len(shapes[number]):
                        shapes[number] = before + share * (shapes[number] - before)
                positions = earlier.positions + np.float32(share) * (positions - earlier.positions)
                poses = earlier.poses + share * (poses - earlier.poses)
            if self.preview and self._mesh:
                positions = self.positions()[self._mesh.assembly.origins]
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


def _in_studio(scenery: Scenery, earlier: Scenery) -> Scenery:
    """With the same floor and pool of light, if the cloth starts about where it did."""
    before, after = (
        np.array([each.positions.min(axis=0), each.positions.max(axis=0)])
        for each in (earlier, scenery)
    )
    if np.abs(after - before).max() > 0.05 * np.ptp(before, axis=0).max():
        return scenery
    floor = (scenery if scenery.solid_floor else earlier).floor_height
    return replace(scenery, reach=earlier.reach, floor_height=floor)
