"""The public object: one scene, stepped on one backend."""

import time
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clothsim.backends import table
from clothsim.backends.hardware import memory_bytes
from clothsim.backends.stepper import Stepper
from clothsim.errors import ClothsimError
from clothsim.model.assembly import Assembly
from clothsim.model.editing import with_values
from clothsim.model.scene import FRAME_SECONDS, Scene
from clothsim.physics.bodies import Body
from clothsim.physics.grab import grab_table
from clothsim.physics.plan import plan_frame
from clothsim.physics.stages import layout
from clothsim.physics.state import Snapshot, State, Vectors
from clothsim.physics.system import Delivery, System, Tables, needed_substeps

__all__ = ["Delivery", "Simulation", "Snapshot"]


class Simulation:
    """A scene in motion. Creating one compiles its kernels.

    Args:
        scene: From `load_scene`.
        backend: "warp", "taichi", "numpy", "torch", "paddle", or "auto" for the fastest.
        device: "cuda", "metal", "vulkan", "cpu" or "auto". A named one is used or refused.
    """

    def __init__(self, scene: Scene, backend: str = "auto", device: str = "auto") -> None:
        if not isinstance(scene, Scene):
            raise ClothsimError(f"expected a scene, not {scene!r:.60}; use clothsim.load_scene")
        _check_backend(backend, scene)
        self.backend, self.device = table.resolve(backend, device)
        self.device_name = table.availability(self.backend, self.device).description
        self.compile_seconds = 0.0
        self.frame = 0
        self._substep_limit: int | None = None
        self._hand: Vectors | None = None
        self._open_stepper: Stepper | None = None
        self._build(scene)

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
        return self._system.script.collider_poses(self.frame)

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

    def step_and_read(self) -> Vectors:
        """`step`, then `read_positions`, with one wait for the device instead of two."""
        self._step(with_positions=True)
        return self._stepper.positions

    def read_positions(self) -> Vectors:
        """The positions without a copy: read-only, and overwritten by the next read."""
        self._stepper.engine.fetch_positions()
        return self._stepper.positions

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
        if self._system.serves(scene):
            self._scene, self._bodies = scene, self._system.bodies(scene)
            self._stepper.upload(self._tune())
            return
        moment, start, colliders = self.snapshot(), self.assembly.positions, self._scene.collider
        self._build(scene)
        self.frame = 0
        if np.array_equal(start, self.assembly.positions):
            # A dragged collider stays where it is, unless the edit has put it somewhere.
            places = [[each.position for each in some] for some in (colliders, scene.collider)]
            if moment.hidden and places[0] != places[1]:
                moment.hidden.pop("collider_drags", None)
            self.restore(moment)

    def grab(self, vertex: int) -> None:
        """Take hold of the cloth around a vertex, until `release`."""
        if not 0 <= vertex < len(self.assembly.positions):
            raise ClothsimError(
                f"cannot grab vertex {vertex}; choose 0 to {len(self.assembly.positions) - 1}"
            )
        positions = self.read_positions()
        masses = self._bodies[self.assembly.vertex_cloth[vertex]].masses
        self._stepper.upload({"grab": grab_table(self.assembly, masses, positions, vertex)})
        self._set_hand(positions[vertex])

    def drag(self, target: ArrayLike) -> None:
        """Pull what `grab` holds towards a point, m. With nothing held it does nothing."""
        point = _point("drag", target)
        if self._hand is not None:
            self._set_hand(point)

    def release(self) -> None:
        self._set_hand(None)

    def move_collider(self, index: int, offset: ArrayLike) -> None:
        """Send a collider to an offset, m, from its scripted path. It goes at up to 3 m/s."""
        if not 0 <= index < len(self._scene.collider):
            count = len(self._scene.collider)
            raise ClothsimError(f"there is no collider {index}; the scene has {count}")
        self._system.script.targets[index] = _point("move_collider", offset)
        self._colliders_move = True
        self._replan()

    def snapshot(self) -> Snapshot:
        script = self._system.script
        drags = np.array([script.offsets, script.targets])
        extras = {"collider_drags": drags} if self._colliders_move else {}
        return self._stepper.state().snapshot(self.frame, len(self.assembly.positions), extras)

    def restore(self, snapshot: Snapshot) -> None:
        """Resume from a snapshot of the same cloth, taken on any backend."""
        script, vertices = self._system.script, len(self.assembly.positions)
        drags = (snapshot.hidden or {}).get("collider_drags", np.empty(0))
        dragged = drags.shape == (2, *script.offsets.shape) and bool(np.isfinite(drags).all())
        offsets, targets = (
            drags.astype(np.float64) if dragged else np.zeros((2, *script.offsets.shape))
        )
        state = State.of(snapshot, vertices, script.collider_positions(snapshot.frame, offsets))
        # Only a script moves these; a vertex that has just been pinned must not keep its speed.
        velocities = state.nodes[layout.VELOCITY : layout.VELOCITY + 3]
        velocities[:, self.assembly.pinned] = velocities[:, vertices:] = 0
        self._stepper.set_state(state)
        script.offsets, script.targets = offsets, targets
        self._colliders_move = dragged or any(each.moves for each in self._scene.collider)
        self.frame = snapshot.frame
        self._replan()

    def profile(self) -> dict[str, float]:
        """The next frame's ms by stage. It takes a few frames' time, and changes nothing."""
        moment = self.snapshot()
        self.step()  # It may have to compile or to grow the lists of contacts.
        self.restore(moment)
        started = time.perf_counter()
        self.step()
        total = time.perf_counter() - started
        self.restore(moment)
        self._begin_frame()
        seconds = self._stepper.engine.time_launches(self._plan)
        self.restore(moment)
        # Timing a launch alone adds to it, so these only share out the real frame's time.
        parts: dict[str, float] = {}
        for (launch, _), taken in zip(self._plan.launches(), seconds, strict=True):
            part = self._plan.part_of(launch)
            parts[part] = parts.get(part, 0) + 1000 * total * taken / sum(seconds)
        return parts

    @property
    def _stepper(self) -> Stepper:
        if self._open_stepper is None:
            raise ClothsimError("this simulation is closed; create a new one")
        return self._open_stepper

    def _build(self, scene: Scene) -> None:
        _check_backend(self.backend, scene)
        _check_memory(scene)
        system = System(scene)
        self._scene: Scene = scene
        self._system: System = system
        self._bodies: list[Body] = system.bodies(scene)
        self._hand = None
        self._colliders_move = any(collider.moves for collider in scene.collider)
        tables = system.constant_tables() | self._tune()
        self._open_stepper = Stepper(table.load(self.backend), self.device, system, tables)
        self.compile_seconds += self._stepper.prepare(self._plan)

    def _substeps(self) -> int:
        if self._scene.world.substeps != "auto":
            return self._scene.world.substeps
        needed = needed_substeps(self._bodies)
        return min(needed, self._substep_limit or needed)

    def _tune(self) -> Tables:
        """Choose the substeps, and return the tables that follow from them."""
        substeps = self._substeps()
        tables, delivery = self._system.material_tables(self._scene, self._bodies, substeps)
        self._delivery: Delivery = delivery
        self._settings = tables["settings"]
        self._replan()
        return tables

    def _set_hand(self, point: ArrayLike | None) -> None:
        self._hand = None if point is None else np.array(point, np.float32)
        self._replan()
        self._stepper.upload({"settings": self._settings})

    def _replan(self) -> None:
        if self._hand is not None:
            self._settings[layout.GRAB_TARGET : layout.GRAB_TARGET + 3, 0] = self._hand
        system = self._system
        self._plan = plan_frame(
            system.contents,
            system.contact.contents if system.contact else None,
            self._delivery.substeps,
            grabbed=self._hand is not None,
            tethered=system.is_tethered(self._delivery),
            colliders_move=self._colliders_move,
        )

    def _begin_frame(self) -> None:
        tables = self._system.frame_tables(self._scene, self.frame, self._settings)
        if self._colliders_move or self._system.script.moving_pins:
            tables["pin_motions"] = self._system.script.advance(self.frame)
        self._stepper.upload(tables)

    def _step(self, with_positions: bool) -> None:
        self._begin_frame()
        while not self._stepper.run(self._plan, with_positions):
            self._replan()
        self.frame += 1


def _point(caller: str, value: ArrayLike) -> NDArray[np.float64]:
    point = np.asarray(value, np.float64)
    if point.shape != (3,) or not np.isfinite(point).all():
        raise ClothsimError(f"{caller} needs a point of three finite numbers, not {value!r:.60}")
    return point.clip(-1e6, 1e6)


def _check_backend(backend: str, scene: Scene) -> None:
    if refusal := table.refusal(backend, scene):
        raise ClothsimError(refusal)


def _check_memory(scene: Scene) -> None:
    """Refuse a scene whose set-up would send the machine into swap."""
    is_plain_grid = (
        len(scene.cloth) == 1 and scene.cloth[0].grid and scene.cloth[0].model == "springs"
    )
    bytes_a_vertex = 400 if is_plain_grid and not scene.world.air_density else 4000
    if scene.world.self_collision or scene.collider:
        bytes_a_vertex = 10_000
    needed, memory = (
        bytes_a_vertex * sum(cloth.vertex_count for cloth in scene.cloth),
        memory_bytes(),
    )
    if memory is not None and needed > memory:
        raise ClothsimError(
            f"this scene needs about {needed / 2**30:.0f} GiB of memory and the machine has "
            f"{memory / 2**30:.0f}; lower the resolution"
        )
