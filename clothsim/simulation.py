"""The public object: one scene, stepped on one backend."""

import time
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clothsim.backends import table
from clothsim.backends.hardware import memory_bytes
from clothsim.backends.protocol import TABLE_TYPES, Engine
from clothsim.errors import ClothsimError
from clothsim.model.assembly import Assembly
from clothsim.model.editing import with_values
from clothsim.model.scene import FRAME_SECONDS, Scene
from clothsim.physics.grab import grab_table
from clothsim.physics.plan import plan_frame
from clothsim.physics.stages import layout
from clothsim.physics.system import Delivery, System, Tables, needed_substeps, structure_of

__all__ = ["Delivery", "Simulation", "Snapshot"]

Vectors = NDArray[np.float32]


@dataclass(frozen=True)
class Snapshot:
    """A moment of a simulation, which any backend can resume."""

    frame: int
    positions: Vectors  # (vertices, 3), m
    velocities: Vectors  # (vertices, 3), m/s
    hidden: dict[str, NDArray[Any]] | None = None  # the rest of the state, for the same bits


class Simulation:
    """A scene in motion. Creating one compiles its kernels.

    Args:
        scene: From `load_scene`.
        backend: "warp", "taichi", "numpy", or "auto" for the fastest that works.
        device: "cuda", "metal", "vulkan", "cpu" or "auto". A named one is used or refused.
    """

    def __init__(self, scene: Scene, backend: str = "auto", device: str = "auto") -> None:
        if not isinstance(scene, Scene):
            raise ClothsimError(f"expected a scene, not {scene!r:.60}; use clothsim.load_scene")
        self.backend, self.device = table.resolve(backend, device)
        self.device_name = table.availability(self.backend, self.device).description
        self.compile_seconds = 0.0
        self.frame = 0
        self._substep_limit: int | None = None
        self._build(scene)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Free the device's memory now, rather than when the object is collected."""
        self._open_engine = None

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
            self._upload(self._tune())

    def step(self) -> None:
        """Advance by one frame, 1/60 s, and wait for it."""
        self._step(with_positions=False)

    def step_and_read(self) -> Vectors:
        """`step`, then `read_positions`, with one wait for the device instead of two."""
        self._step(with_positions=True)
        return self._host_positions

    def read_positions(self) -> Vectors:
        """The positions without a copy: read-only, and overwritten by the next read."""
        self._engine.fetch_positions()
        return self._host_positions

    def reset(self) -> None:
        """Go back to frame 0, keeping the current settings."""
        start = self.assembly.positions
        self.restore(Snapshot(0, start, np.zeros_like(start)))
        self.release()

    def set(self, key: str, value: Any) -> None:
        """Change one scene key, such as `world.wind` or `cloth.0.fabric`, and carry on."""
        self.update(with_values(self._scene, {key: value}))

    def update(self, scene: Scene) -> None:
        """Carry on under an edited scene. It restarts only if the starting shape has changed."""
        if structure_of(scene) == structure_of(self._scene):
            self._scene, self._bodies = scene, self._system.bodies(scene)
            self._upload(self._tune())
            return
        moment, start = self.snapshot(), self.assembly.positions
        self._build(scene)
        self.frame = 0
        if np.array_equal(start, self.assembly.positions):
            self.restore(moment)

    def grab(self, vertex: int) -> None:
        """Take hold of the cloth around a vertex, until `release`."""
        if not 0 <= vertex < len(self.assembly.positions):
            raise ClothsimError(
                f"cannot grab vertex {vertex}; choose 0 to {len(self.assembly.positions) - 1}"
            )
        positions = self.read_positions()
        masses = self._bodies[self.assembly.vertex_cloth[vertex]].masses
        self._upload({"grab": grab_table(self.assembly, masses, positions, vertex)})
        self._set_hand(positions[vertex])

    def drag(self, target: ArrayLike) -> None:
        """Pull what `grab` holds towards a point, m. With nothing held it does nothing."""
        point = np.asarray(target, np.float64)
        if point.shape != (3,) or not np.isfinite(point).all():
            raise ClothsimError(f"drag needs a point of three finite numbers, not {target!r:.60}")
        if self._hand is not None:
            self._set_hand(point.clip(-1e6, 1e6))

    def release(self) -> None:
        self._set_hand(None)

    def snapshot(self) -> Snapshot:
        state = self._engine.read("current")
        positions, velocities, remainders = (
            state[row : row + 3].T.copy()
            for row in (layout.POSITION, layout.VELOCITY, layout.REMAINDER)
        )
        return Snapshot(self.frame, positions, velocities, {"remainders": remainders})

    def restore(self, snapshot: Snapshot) -> None:
        """Resume from a snapshot of the same cloth, taken on any backend."""
        shape = self.assembly.positions.shape
        state = np.zeros((layout.STATE_ROWS, shape[0]), np.float32)
        remainders = (snapshot.hidden or {}).get("remainders", np.zeros(shape))
        for row, values in (
            (layout.POSITION, snapshot.positions),
            (layout.VELOCITY, snapshot.velocities),
            (layout.REMAINDER, remainders),
        ):
            if np.shape(values) != shape or not np.isfinite(values).all():
                raise ClothsimError(
                    f"this scene needs a snapshot of finite arrays of shape {shape}"
                )
            state[row : row + 3] = np.transpose(values)
        # Only its script moves a pin; one that has just been pinned must not keep its speed.
        state[layout.VELOCITY : layout.VELOCITY + 3, self.assembly.pinned] = 0
        self._upload({"current": state, "following": state})
        self.frame = snapshot.frame

    @property
    def _engine(self) -> Engine:
        if self._open_engine is None:
            raise ClothsimError("this simulation is closed; create a new one")
        return self._open_engine

    def _build(self, scene: Scene) -> None:
        _check_memory(scene)
        system = System(scene)
        self._scene, self._system, self._bodies = scene, system, system.bodies(scene)
        self._hand: Vectors | None = None
        tables = system.constant_tables() | self._tune() | system.frame_tables(scene, 0)
        typed = {
            name: np.ascontiguousarray(tables.get(name, [[0]]), kind)
            for name, kind in TABLE_TYPES.items()
        }
        engine = table.load(self.backend).create_engine(self.device, typed, system.sizes())
        self._open_engine: Engine | None = engine
        started = time.perf_counter()
        engine.prepare(self._plan)
        self.compile_seconds += time.perf_counter() - started
        self._host_positions = engine.positions.view()
        self._host_positions.flags.writeable = False

    def _substeps(self) -> int:
        if self._scene.world.substeps != "auto":
            return self._scene.world.substeps
        needed = needed_substeps(self._bodies)
        return min(needed, self._substep_limit or needed)

    def _tune(self) -> Tables:
        """Choose the substeps, and return the tables that follow from them."""
        substeps = self._substeps()
        tables, self._delivery = self._system.material_tables(self._scene, self._bodies, substeps)
        self._settings = tables["settings"]
        self._apply_hand()
        return tables

    def _set_hand(self, point: ArrayLike | None) -> None:
        self._hand = None if point is None else np.array(point, np.float32)
        self._apply_hand()
        self._upload({"settings": self._settings})

    def _apply_hand(self) -> None:
        if self._hand is not None:
            self._settings[layout.GRAB_TARGET : layout.GRAB_TARGET + 3, 0] = self._hand
        self._plan = plan_frame(
            self._system.contents,
            self._delivery.substeps,
            grabbed=self._hand is not None,
            tethered=self._system.is_tethered(self._delivery),
        )

    def _upload(self, tables: Tables) -> None:
        for name, values in tables.items():
            self._engine.write(name, np.ascontiguousarray(values, TABLE_TYPES[name]))

    def _step(self, with_positions: bool) -> None:
        self._upload(self._system.frame_tables(self._scene, self.frame))
        self._engine.run(self._plan, with_positions)
        self.frame += 1


def _check_memory(scene: Scene) -> None:
    """Refuse a scene whose set-up would send the machine into swap."""
    is_plain_grid = (
        len(scene.cloth) == 1 and scene.cloth[0].grid and scene.cloth[0].model == "springs"
    )
    bytes_a_vertex = 400 if is_plain_grid and not scene.world.air_density else 4000
    needed, memory = (
        bytes_a_vertex * sum(cloth.vertex_count for cloth in scene.cloth),
        memory_bytes(),
    )
    if memory is not None and needed > memory:
        raise ClothsimError(
            f"this scene needs about {needed / 2**30:.0f} GiB of memory and the machine has "
            f"{memory / 2**30:.0f}; lower the resolution"
        )
