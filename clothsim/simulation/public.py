"""The public object: one scene, stepped on one backend."""

import time
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clothsim.backends.admission import check_backend
from clothsim.errors import ClothsimError
from clothsim.model.assembly import Assembly
from clothsim.model.cuts import checked_cuts
from clothsim.model.editing import with_values
from clothsim.model.scene import FRAME_SECONDS, Scene
from clothsim.physics.cutting.severing import edges_under_stroke
from clothsim.physics.snapshots import carried_over, drags_of, snapshot_of, state_of
from clothsim.physics.stages import layout
from clothsim.physics.state import Snapshot, Vectors
from clothsim.physics.system import Delivery, System
from clothsim.physics.tables.grab import grab_table
from clothsim.simulation.driver import Driver


class Simulation(Driver):
    """A scene in motion. Creating one compiles its kernels.

    Args:
        scene: From `load_scene`.
        backend: "warp", "taichi", "numpy", "torch", "paddle", or "auto" for the fastest.
        device: "cuda", "metal", "vulkan", "cpu" or "auto". A named one is used or refused.
    """

    def __init__(self, scene: Scene, backend: str = "auto", device: str = "auto") -> None:
        _expect(scene, Scene, "clothsim.load_scene")
        check_backend(backend, scene)
        super().__init__(scene, backend, device)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Free the device's memory now, rather than when the object is collected."""
        self._open_stepper = None

    @property
    def scene(self) -> Scene:
        return self._scene

    @property
    def assembly(self) -> Assembly:
        return self._system.assembly

    @property
    def triangles(self) -> NDArray[np.int32]:
        """(faces, 3) vertex indices."""
        return self.assembly.triangles

    @property
    def time(self) -> float:
        """Simulated seconds."""
        return self.frame * FRAME_SECONDS

    @property
    def positions(self) -> Vectors:
        """(vertices, 3), m; a copy."""
        return self.read_positions().copy()

    @property
    def velocities(self) -> Vectors:
        """(vertices, 3), m/s; a copy."""
        return self.snapshot().velocities

    @property
    def collider_poses(self) -> NDArray[np.float64]:
        """(colliders, 3, 4): the affine map from each one's own frame to the world."""
        script = self._system.script
        poses = script.collider_poses(self.frame)
        if script.balls:
            poses[script.balls, :, 3] = self._stepper.ball_places
        return poses

    @property
    def contact_count(self) -> int:
        """The vertices that rest on a solid, and the pairs of cloth or mesh parts that push."""
        return self._stepper.contact_count

    @property
    def delivery(self) -> Delivery:
        """The substeps in use, and how much of the stated material they carry."""
        return self._delivery

    @property
    def substep_limit(self) -> int | None:
        """A cap on `substeps = "auto"`, for holding real time."""
        return self._substep_limit

    @substep_limit.setter
    def substep_limit(self, limit: int | None) -> None:
        self._substep_limit = None if limit is None else max(int(limit), 1)
        if self._substeps() != self._delivery.substeps:
            self._stepper.upload(self._tune())

    def step(self) -> None:
        """Advance by one frame, 1/60 s, and wait for it."""
        self._step(with_positions=False)
        self._tear(fetched=False)

    def step_and_read(self) -> Vectors:
        """`step`, then `read_positions`, with one wait for the device instead of two."""
        self._step(with_positions=True)
        self._tear(fetched=True)
        return self._stepper.positions

    def read_positions(self) -> Vectors:
        """The positions without a copy: read-only, and overwritten by the next read."""
        self._stepper.engine.fetch_positions()
        return self._stepper.positions

    def reset(self) -> None:
        """Go back to frame 0, uncut, keeping the current settings."""
        start = self._system.whole.assembly.positions
        self.restore(Snapshot(0, start, np.zeros_like(start)))
        self.release()

    def set(self, key: str, value: Any) -> None:
        """Change one scene key, such as `world.wind` or `cloth.0.fabric`, and carry on."""
        self.update(with_values(self._scene, {key: value}))

    def update(self, scene: Scene) -> None:
        """Carry on under an edited scene. It restarts only if the starting shape has changed."""
        _expect(scene, Scene, "clothsim.load_scene")
        if self._system.serves(scene):
            self._take_materials(scene)
            self._stepper.upload(self._tune())
            return
        moment, old_scene, old = self.snapshot(), self._scene, self._system.whole.assembly
        self._build(scene)
        self.frame = 0
        keeps_cuts = "cuts" not in (moment.hidden or {}) or np.array_equal(
            old.triangles, self.triangles
        )
        if keeps_cuts and np.array_equal(old.positions, self.assembly.positions):
            self.restore(carried_over(moment, old_scene, scene, self._system))

    def grab(self, vertex: int) -> None:
        """Take hold of the cloth around a vertex, until `release`."""
        if not _is_index(vertex, len(self.assembly.positions)):
            raise ClothsimError(
                f"cannot grab vertex {vertex}; choose 0 to {len(self.assembly.positions) - 1}"
            )
        positions = self.read_positions()
        masses = self._system.bodies(self._scene)[self.assembly.vertex_cloth[vertex]].masses
        self._grip = grab_table(self.assembly, masses, positions, vertex)
        self._stepper.upload({"grab": self._grip})
        self._set_hand(positions[vertex])

    def drag(self, target: ArrayLike) -> None:
        """Pull what `grab` holds towards a point, m. With nothing held it does nothing."""
        point = _point("drag", target)
        if self._hand is not None:
            self._set_hand(point)

    def release(self) -> None:
        self._set_hand(None)

    def move_pin(self, index: int, offset: ArrayLike) -> None:
        """Send a pin, counted through all the cloths, to an offset, m, from its scripted path."""
        script, target = self._system.script, _point("move_pin", offset)
        if not _is_index(index, script.pin_count):
            raise ClothsimError(f"there is no pin {index}; the scene has {script.pin_count}")
        drags = script.pin_drags
        if drags is None:
            drags = script.start_dragging_pins(self.read_positions())
            self._replan()
        drags[1, index] = target

    def move_collider(self, index: int, offset: ArrayLike) -> None:
        """Send a collider to an offset, m, from its scripted path. It goes at up to 3 m/s."""
        if not _is_index(index, len(self._scene.collider)):
            count = len(self._scene.collider)
            raise ClothsimError(f"there is no collider {index}; the scene has {count}")
        if self._scene.collider[index].mass:
            raise ClothsimError(f"collider {index} is a free ball; set its position instead")
        self._system.script.targets[index] = _point("move_collider", offset)
        self._colliders_move = True
        self._replan()

    def set_fan(
        self, origin: ArrayLike, direction: ArrayLike, speed: float, radius: float = 0.2
    ) -> None:
        """Blow a jet of `speed`, m/s, and `radius`, m, from a point. A speed of 0 stops it."""
        start, axis = _point("set_fan", origin), _point("set_fan", direction)
        if not (axis.any() and 0 <= speed <= 1000 and 0 < radius <= 1e6):
            raise ClothsimError("set_fan needs a direction, 0 to 1000 m/s and a radius above 0")
        if speed and not self._scene.world.air_density:
            raise ClothsimError("a fan needs air; set world.air_density to 1.2")
        axis /= np.abs(axis).max()
        self._fan = np.array([*start, *axis / np.linalg.norm(axis), speed, radius])
        self._settings[layout.FAN_ORIGIN :, 0] = self._fan
        self._stepper.upload({"settings": self._settings})

    def cut(self, eye: ArrayLike, stroke: ArrayLike) -> bool:
        """Cut all cloth under the line through `stroke`, (points, 3), as seen from `eye`, in m.

        Returns whether anything came apart.
        """
        points = np.array([_point("cut", point) for point in np.atleast_2d(stroke)])
        mesh = self.read_positions(), self.triangles, self._system.facing
        return self._sever(edges_under_stroke(*mesh, _point("cut", eye), points))

    def snapshot(self) -> Snapshot:
        return snapshot_of(self._system, self._stepper.state(), self.frame, self._colliders_move)

    def restore(self, snapshot: Snapshot) -> None:
        """Resume from a snapshot of the same cloth, taken on any backend."""
        _expect(snapshot, Snapshot, "Simulation.snapshot")
        system = self._system
        cuts = checked_cuts(system.whole.assembly, (snapshot.hidden or {}).get("cuts", ()))
        if not np.array_equal(cuts, system.cuts):
            system = System(self._scene, cuts, system)
        drags = drags_of(snapshot, "collider_drags", len(self._scene.collider))
        offsets, targets = np.zeros((2, *system.script.offsets.shape)) if drags is None else drags
        state = state_of(system, snapshot, offsets)
        if system is not self._system:
            self._hand = None
            self._change_system(system)
        self._stepper.set_state(state)
        system.script.offsets, system.script.targets = offsets, targets
        system.script.pin_drags = drags_of(snapshot, "pin_drags", system.script.pin_count)
        self._colliders_move = drags is not None or any(each.moves for each in self._scene.collider)
        self.frame = snapshot.frame
        self._replan()

    def profile(self) -> dict[str, float]:
        """The next frame's ms by stage. It takes a few frames' time, and changes nothing."""
        moment, contacts = self.snapshot(), self.contact_count
        self._step(with_positions=False)  # It may have to compile or to grow the lists of contacts.
        self.restore(moment)
        started = time.perf_counter()
        self._step(with_positions=False)
        total = time.perf_counter() - started
        self.restore(moment)
        self._begin_frame()
        seconds = self._stepper.engine.time_launches(self._plan)
        self.restore(moment)
        self._stepper.contact_count = contacts
        # Timing a launch alone adds to it, so these only share out the real frame's time.
        parts: dict[str, float] = {}
        for (launch, _), taken in zip(self._plan.launches(), seconds, strict=True):
            part = self._plan.part_of(launch)
            parts[part] = parts.get(part, 0) + 1000 * total * taken / sum(seconds)
        return parts


def _expect(value: object, kind: type, source: str) -> None:
    if not isinstance(value, kind):
        raise ClothsimError(f"expected a {kind.__name__.lower()}, not {value!r:.60}; use {source}")


def _is_index(value: object, count: int) -> bool:
    return isinstance(value, int | np.integer) and 0 <= int(value) < count


def _point(caller: str, value: ArrayLike) -> NDArray[np.float64]:
    try:
        point = np.asarray(value, np.float64)
    except (TypeError, ValueError):
        point = np.empty(0)
    if point.shape != (3,) or not np.isfinite(point).all():
        raise ClothsimError(f"{caller} needs a point of three finite numbers, not {value!r:.60}")
    return point.clip(-1e6, 1e6)
