"""Keeps a scene, its tables, its plan and its engine in step. `Simulation` is its public face."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clothsim.backends import registry
from clothsim.backends.admission import check_backend, check_memory
from clothsim.errors import ClothsimError
from clothsim.model.cuts import parents_of, with_severed
from clothsim.model.scene import Scene
from clothsim.physics.cutting.severing import edges_overstrained
from clothsim.physics.plan import plan_frame
from clothsim.physics.snapshots import split_state
from clothsim.physics.stages import layout
from clothsim.physics.state import Arrays, Vectors
from clothsim.physics.system import Delivery, System, needed_substeps
from clothsim.physics.tables.contact.colliders import ball_substeps
from clothsim.simulation.stepper import Stepper


class Driver:
    def __init__(self, scene: Scene, backend: str, device: str) -> None:
        self.backend, self.device = registry.resolve(backend, device)
        self.device_name = registry.availability(self.backend, self.device).description
        self.compile_seconds = 0.0
        self.frame = 0
        self.topology_changes = 0
        """Rises whenever `triangles` and the number of vertices may have changed."""
        self._fan = np.zeros(layout.SETTING_ROWS - layout.FAN_ORIGIN)
        self._substep_limit: int | None = None
        self._hand: Vectors | None = None
        self._open_stepper: Stepper | None = None
        self._grip = np.empty((layout.GRAB_ROWS, 0), np.float32)
        self._build(scene)
        self.topology_changes = 0

    @property
    def _stepper(self) -> Stepper:
        if self._open_stepper is None:
            raise ClothsimError("this simulation is closed; create a new one")
        return self._open_stepper

    def _build(self, scene: Scene) -> None:
        check_backend(self.backend, scene)
        check_memory(scene)
        system = System(scene)
        self._system: System = system
        self._take_materials(scene)
        self.topology_changes += 1
        self._hand = None
        self._colliders_move = any(collider.moves for collider in scene.collider)
        tables = system.constant_tables() | self._tune()
        self._open_stepper = Stepper(registry.load(self.backend), self.device, system, tables)
        self.compile_seconds += self._stepper.prepare(self._plan)

    def _take_materials(self, scene: Scene) -> None:
        system = self._system
        self._scene: Scene = scene
        # Cuts do not count: other substeps would mean another plan at every tear.
        uncut = system.whole.bodies(scene)
        self._needed_substeps = max(needed_substeps(uncut), ball_substeps(scene))
        self._can_tear = scene.can_tear

    def _change_system(self, system: System) -> None:
        self._system = system
        self._stepper.change_system(system, system.constant_tables() | self._tune())
        self.topology_changes += 1

    def _tear(self, fetched: bool) -> None:
        if not self._can_tear:
            return
        if not fetched:
            self._stepper.engine.fetch_positions()
        positions, system = self._stepper.positions, self._system
        strains = [cloth.fabric.breaking_strain or np.inf for cloth in self._scene.cloth]
        # Softened cloth stretches further, and must still break under the same load.
        mesh = system.assembly
        limits = np.repeat(
            strains, [part.triangles.stop - part.triangles.start for part in mesh.parts]
        )
        limits /= max(self._delivery.stiffness_share, 1e-9)
        self._sever(edges_overstrained(positions, mesh, system.facing, system.whole.weave, limits))

    def _sever(self, edges: NDArray[np.int32]) -> bool:
        if not len(edges):
            return False
        earlier = self._system
        cuts = with_severed(earlier.whole.assembly, earlier.cuts, earlier.facing, edges)
        if np.array_equal(cuts, earlier.cuts):
            return False
        later = System(self._scene, cuts, earlier)
        state = split_state(self._stepper.state(), earlier, later)
        self._change_system(later)
        self._stepper.set_state(state)
        if self._hand is not None:
            self._grip = self._grip[:, parents_of(later.assembly, earlier.assembly)]
            self._stepper.upload({"grab": self._grip})
        self._stepper.engine.fetch_positions()
        return True

    def _substeps(self) -> int:
        if self._scene.world.substeps != "auto":
            return self._scene.world.substeps
        return min(self._needed_substeps, self._substep_limit or self._needed_substeps)

    def _tune(self) -> Arrays:
        """Choose the substeps, and return the tables that follow from them."""
        substeps = self._substeps()
        tables, delivery = self._system.material_tables(
            self._scene, substeps, self._needed_substeps
        )
        self._delivery: Delivery = delivery
        self._settings = tables["settings"]
        self._settings[layout.FAN_ORIGIN :, 0] = self._fan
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
            dragged_pins=range(0) if system.script.pin_drags is None else system.script.still_pins,
        )

    def _begin_frame(self) -> None:
        tables = self._system.frame_tables(self._scene, self.frame, self._settings)
        script = self._system.script
        if self._colliders_move or script.moving_pins or script.pin_drags is not None:
            tables["pin_motions"] = script.advance(self.frame)
        self._stepper.upload(tables)

    def _step(self, with_positions: bool) -> None:
        self._begin_frame()
        while not self._stepper.run(self._plan, with_positions):
            self._replan()
        self.frame += 1


def crowding(driver: Driver) -> float:
    """The most pairs that the last frame listed, for each vertex."""
    return driver._stepper.pair_count / len(driver._stepper.positions)
