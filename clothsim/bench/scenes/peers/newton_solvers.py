"""Newton's VBD and Style3D solvers. Starting one sets its process's default Warp device."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import warp as wp
from numpy.typing import NDArray

from clothsim.bench.scenes.peers import Solver
from clothsim.bench.scenes.workloads import (
    HANG_EXTENSION,
    STRETCH_TOLERANCE,
    WORKLOADS,
    hem_extension,
)
from clothsim.errors import ClothsimError
from clothsim.model.assembly import Assembly, assemble
from clothsim.model.scene import FRAME_SECONDS, Scene

# Gradients are never asked for, and would be most of the compiling. A module reads this on import.
wp.config.enable_backward = False

import newton  # noqa: E402
from newton.solvers import SolverStyle3D, SolverVBD, style3d  # noqa: E402

_MOST_ITERATIONS = 20


def start_vbd(scene: Scene, device: str) -> Solver:
    wp.set_device(device)
    fabric, assembly = scene.cloth[0].fabric, assemble(scene)
    spacing = float(np.linalg.norm(assembly.positions[1] - assembly.positions[0]))
    builder = newton.ModelBuilder(up_axis=newton.Axis.Y)
    builder.add_cloth_mesh(
        **_cloth(scene, assembly),
        # Lamé's μ and λ. With no Poisson effect, the stretch stiffness is 2μ.
        tri_ke=fabric.stretch[0] / 2,
        tri_ka=0.0,
        # A hinge stores ke × length × angle² / 2, which on a grid is a rigidity of ke × spacing.
        edge_ke=fabric.bending / spacing,
    )
    _add_surroundings(builder, scene, assembly, stiffness=1e3, damping=0.1)
    builder.color(include_bending=True)
    model = _finish(builder, scene, stiffness=1e3, damping=0.1)
    substeps, iterations, margin = 10, 10, min(fabric.thickness, spacing / 2)
    solver = SolverVBD(
        model,
        iterations=iterations,
        particle_enable_self_contact=scene.world.self_collision,
        particle_self_contact_margin=margin,
        particle_self_contact_gap=margin,
    )
    settings = f"{substeps} substeps × {iterations} iterations"
    if scene.world.self_collision:
        settings += f"; self-contact margin and gap {1000 * margin:.1f} mm; contact 1000 N/m"
    frames = _Frames(scene, model, solver, substeps)
    return Solver(_captured(frames), settings)


def start_style3d(scene: Scene, device: str) -> Solver:
    wp.set_device(device)
    # What Newton's own examples use, with contact and without.
    substeps, iterations = (10, 4) if scene.world.self_collision else (2, 10)
    return _style3d(scene, _style3d_model(scene), substeps, iterations)


def start_tuned_style3d(scene: Scene, device: str) -> Solver:
    """For `hang`: the fewest iterations a frame, however divided, that end within the tolerance."""
    wp.set_device(device)
    model, rest = _style3d_model(scene), assemble(scene).positions
    choices = [
        (substeps, total // substeps)
        for total in range(1, _MOST_ITERATIONS + 1)
        for substeps in range(1, total + 1)
        if total % substeps == 0
    ]
    for choice in choices:
        trial = _style3d(scene, model, *choice)
        *_, end = (trial.step() for _ in range(WORKLOADS["hang"].frames))
        if abs(hem_extension(rest, end) / HANG_EXTENSION - 1) <= STRETCH_TOLERANCE:
            return _style3d(scene, model, *choice)
    raise ClothsimError(f"up to {_MOST_ITERATIONS} iterations a frame, none was accurate enough")


def _style3d_model(scene: Scene) -> Any:
    fabric, assembly = scene.cloth[0].fabric, assemble(scene)
    builder = newton.ModelBuilder(up_axis=newton.Axis.Y)
    SolverStyle3D.register_custom_attributes(builder)
    style3d.add_cloth_mesh(
        builder,
        **_cloth(scene, assembly),
        panel_verts=_anticlockwise_pattern(assembly).tolist(),
        tri_aniso_ke=wp.vec3(*fabric.stretch, fabric.shear),
        # A hinge stores 3 ke (length × angle)² / 2 area, which on a grid is a rigidity of 3 ke.
        edge_aniso_ke=wp.vec3(fabric.bending / 3),
    )
    # Its example's 10 N/m a vertex suits a fine mesh; a coarse one would sink centimetres in.
    stiffness = 10.0 * max(1, 128**2 / len(assembly.positions))
    _add_surroundings(builder, scene, assembly, stiffness, damping=1e-5)
    return _finish(builder, scene, stiffness, damping=1e-5)


def _style3d(scene: Scene, model: Any, substeps: int, iterations: int) -> Solver:
    solver = SolverStyle3D(model, config=SolverStyle3D.Config(iterations=iterations))
    settings = f"{substeps} substeps × {iterations} iterations × 10 of conjugate gradients"
    if scene.world.self_collision:
        settings += f"; its own 3 mm self-contact radius; contact {model.soft_contact_ke:.0f} N/m"
    else:
        solver.collision = None
    frames = _Frames(scene, model, solver, substeps)
    # On the CPU this solver calls the host, which a graph cannot record.
    return Solver(_captured(frames) if wp.get_device().is_cuda else frames.step, settings)


class _Frames:
    def __init__(self, scene: Scene, model: Any, solver: Any, substeps: int) -> None:
        self._solver, self._substeps, self._control = solver, substeps, model.control()
        self._states = model.state(), model.state()
        self._pipeline = newton.CollisionPipeline(model)
        self._contacts = self._pipeline.contacts()
        self._has_colliders = bool(scene.collider)
        self._rebuilds = scene.world.self_collision and isinstance(solver, SolverVBD)
        self._kept_speed = math.exp(-scene.world.drag * FRAME_SECONDS / substeps)

    def launch(self) -> None:
        now, following = self._states
        if self._rebuilds:
            self._solver.rebuild_bvh(now)
        for _ in range(self._substeps):
            now.clear_forces()
            if self._has_colliders:
                self._pipeline.collide(now, self._contacts)
            seconds = FRAME_SECONDS / self._substeps
            self._solver.step(now, following, self._control, self._contacts, seconds)
            if self._kept_speed < 1:
                following.particle_qd *= self._kept_speed
            now, following = following, now
        if self._substeps % 2:  # A captured frame must end in the state that it starts from.
            following.assign(now)

    def positions(self) -> NDArray[Any]:
        return np.asarray(self._states[0].particle_q.numpy())

    def step(self) -> NDArray[Any]:
        self.launch()
        return self.positions()


def _captured(frames: _Frames) -> Callable[[], NDArray[Any]]:
    """The first frame loads the kernels; the rest replay a graph, as Newton's examples do."""
    graphs: list[Any] = []

    def step() -> NDArray[Any]:
        if graphs:
            wp.capture_launch(graphs[0])
            return frames.positions()
        positions = frames.step()
        with wp.ScopedCapture() as capture:
            frames.launch()
        graphs.append(capture.graph)
        return positions

    return step


def _cloth(scene: Scene, assembly: Assembly) -> dict[str, Any]:
    """Both integrators damp by themselves, so the material is given no damping."""
    fabric = scene.cloth[0].fabric
    return {
        "pos": wp.vec3(),
        "rot": wp.quat_identity(),
        "scale": 1.0,
        "vel": wp.vec3(),
        "vertices": assembly.positions.tolist(),
        "indices": assembly.triangles.ravel().tolist(),
        "density": fabric.density,
        "particle_radius": fabric.thickness / 2,
        "tri_kd": 0.0,
        "edge_kd": 0.0,
    }


def _anticlockwise_pattern(assembly: Assembly) -> NDArray[Any]:
    """Style3D drops a triangle whose area in the flat pattern is negative."""
    corners = assembly.uvs[assembly.triangles[0]]
    return np.asarray(assembly.uvs * (1, np.sign(np.linalg.det(corners[1:] - corners[0]))))


def _add_surroundings(
    builder: Any, scene: Scene, assembly: Assembly, stiffness: float, damping: float
) -> None:
    for vertex in assembly.pinned:
        builder.particle_mass[vertex] = 0.0
        builder.particle_flags[vertex] &= ~newton.ParticleFlags.ACTIVE
    for collider in scene.collider:
        material = newton.ModelBuilder.ShapeConfig(ke=stiffness, kd=damping, mu=collider.friction)
        if collider.shape == "plane":
            builder.add_ground_plane(height=collider.position[1], cfg=material)
        else:
            place = wp.transform(wp.vec3(*collider.position), wp.quat_identity())
            builder.add_shape_sphere(-1, xform=place, radius=collider.radius, cfg=material)


def _finish(builder: Any, scene: Scene, stiffness: float, damping: float) -> Any:
    model = builder.finalize()
    model.set_gravity(scene.world.gravity)
    model.soft_contact_ke, model.soft_contact_kd = stiffness, damping
    model.soft_contact_mu = scene.cloth[0].fabric.friction
    return model
