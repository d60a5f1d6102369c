"""The public object: one scene, stepped on one backend."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clothsim.backends import registry
from clothsim.backends.admission import check_backend
from clothsim.errors import ClothsimError
from clothsim.model.assembly import Assembly
from clothsim.model.editing import with_values
from clothsim.model.scene import FRAME_SECONDS, Scene
from clothsim.physics.state import Snapshot, Vectors
from clothsim.physics.system import Delivery
from clothsim.simulation.driver import Driver


class Simulation:
    """A scene in motion. Creating one compiles its kernels.

    Args:
        scene: From `load_scene`.
        backend: "warp", "taichi", "numpy", "torch", "paddle", or "auto" for the fastest.
        device: "cuda", "metal", "vulkan", "cpu" or "auto". A named one is used or refused.
    """

    def __init__(self, scene: Scene, backend: str = "auto", device: str = "auto") -> None:
        _expect(scene, Scene, "clothsim.load_scene")
        check_backend(backend, scene)
        self.backend, self.device = registry.resolve(backend, device)
        self.device_name = registry.availability(self.backend, self.device).description
        self._driver = Driver(scene, self.backend, self.device)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Free the device's memory now, rather than when the object is collected."""
        self._driver.close()

    @property
    def frame(self) -> int:
        """The steps taken so far, which is the clock of keyframes, wind and sewing."""
        return self._driver.frame

    @frame.setter
    def frame(self, frame: int) -> None:
        self._driver.frame = frame

    @property
    def topology_changes(self) -> int:
        """Rises whenever `triangles` and the number of vertices may have changed."""
        return self._driver.topology_changes

    @topology_changes.setter
    def topology_changes(self, count: int) -> None:
        self._driver.topology_changes = count

    @property
    def compile_seconds(self) -> float:
        return self._driver.compile_seconds

    @compile_seconds.setter
    def compile_seconds(self, seconds: float) -> None:
        self._driver.compile_seconds = seconds

    @property
    def scene(self) -> Scene:
        return self._driver.scene

    @property
    def assembly(self) -> Assembly:
        return self._driver.system.assembly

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
        return self._driver.collider_poses()

    @property
    def contact_count(self) -> int:
        """The vertices that rest on a solid, and the pairs of cloth or mesh parts that push."""
        return self._driver.stepper.contact_count

    @property
    def pair_count(self) -> int:
        """The most pairs of parts that the last frame watched for contact, which sets its cost."""
        return self._driver.stepper.pair_count

    @property
    def delivery(self) -> Delivery:
        """The substeps in use, and how much of the stated material they carry."""
        return self._driver.delivery

    @property
    def substep_limit(self) -> int | None:
        """A cap on `substeps = "auto"`, for holding real time."""
        return self._driver.substep_limit

    @substep_limit.setter
    def substep_limit(self, limit: int | None) -> None:
        self._driver.limit_substeps(None if limit is None else max(int(limit), 1))

    def step(self) -> None:
        """Advance by one frame, 1/60 s, and wait for it."""
        self._driver.step(with_positions=False)

    def step_and_read(self) -> Vectors:
        """`step`, then `read_positions`, with one wait for the device instead of two."""
        self._driver.step(with_positions=True)
        return self._driver.stepper.positions

    def read_positions(self) -> Vectors:
        """The positions without a copy: read-only, and overwritten by the next read."""
        return self._driver.read_positions()

    def reset(self) -> None:
        """Go back to frame 0, uncut, keeping the current settings."""
        start = self._driver.system.whole.assembly.positions
        self.restore(Snapshot(0, start, np.zeros_like(start)))
        self.release()

    def set(self, key: str, value: Any) -> None:
        """Change one scene key, such as `world.wind` or `cloth.0.fabric`, and carry on."""
        self.update(with_values(self.scene, {key: value}))

    def update(self, scene: Scene) -> None:
        """Carry on under an edited scene. It restarts only if the starting shape has changed."""
        _expect(scene, Scene, "clothsim.load_scene")
        self._driver.update(scene)

    def grab(self, vertex: int) -> None:
        """Take hold of the cloth around a vertex, until `release`."""
        if not _is_index(vertex, len(self.assembly.positions)):
            raise ClothsimError(
                f"cannot grab vertex {vertex}; choose 0 to {len(self.assembly.positions) - 1}"
            )
        self._driver.grab(vertex)

    def drag(self, target: ArrayLike) -> None:
        """Pull what `grab` holds towards a point, m. With nothing held it does nothing."""
        self._driver.drag(_point("drag", target))

    def release(self) -> None:
        self._driver.release()

    def move_pin(self, index: int, offset: ArrayLike) -> None:
        """Send a pin, counted through all the cloths, to an offset, m, from its scripted path."""
        script, target = self._driver.system.script, _point("move_pin", offset)
        if not _is_index(index, script.pin_count):
            raise ClothsimError(f"there is no pin {index}; the scene has {script.pin_count}")
        self._driver.move_pin(index, target)

    def move_collider(self, index: int, offset: ArrayLike) -> None:
        """Send a collider to an offset, m, from its scripted path. It goes at up to 3 m/s."""
        if not _is_index(index, len(self.scene.collider)):
            count = len(self.scene.collider)
            raise ClothsimError(f"there is no collider {index}; the scene has {count}")
        if self.scene.collider[index].mass:
            raise ClothsimError(f"collider {index} is a free ball; set its position instead")
        self._driver.move_collider(index, _point("move_collider", offset))

    def set_fan(
        self, origin: ArrayLike, direction: ArrayLike, speed: float, radius: float = 0.2
    ) -> None:
        """Blow a jet of `speed`, m/s, and `radius`, m, from a point. A speed of 0 stops it."""
        start, axis = _point("set_fan", origin), _point("set_fan", direction)
        if not (axis.any() and 0 <= speed <= 1000 and 0 < radius <= 1e6):
            raise ClothsimError("set_fan needs a direction, 0 to 1000 m/s and a radius above 0")
        if speed and not self.scene.world.air_density:
            raise ClothsimError("a fan needs air; set world.air_density to 1.2")
        axis /= np.abs(axis).max()
        self._driver.set_fan(start, axis / np.linalg.norm(axis), speed, radius)

    def cut(self, eye: ArrayLike, stroke: ArrayLike) -> bool:
        """Cut all cloth under the line through `stroke`, (points, 3), as seen from `eye`, in m.

        Returns whether anything came apart.
        """
        points = np.array([_point("cut", point) for point in np.atleast_2d(stroke)])
        return self._driver.cut(_point("cut", eye), points)

    def snapshot(self) -> Snapshot:
        return self._driver.snapshot()

    def restore(self, snapshot: Snapshot) -> None:
        """Resume from a snapshot of the same cloth, taken on any backend."""
        _expect(snapshot, Snapshot, "Simulation.snapshot")
        self._driver.restore(snapshot)

    def profile(self) -> dict[str, float]:
        """The next frame's ms by stage. It takes a few frames' time, and changes nothing."""
        return self._driver.profile()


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
