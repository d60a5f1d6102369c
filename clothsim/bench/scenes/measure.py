"""Times one solver on one scene. Ours and the peers go through the same loop."""

import time
from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clothsim.bench.scenes import peers
from clothsim.bench.scenes.memory import MemoryWatch
from clothsim.bench.scenes.plan import OURS, Job
from clothsim.bench.scenes.workloads import build_scene
from clothsim.simulation import Simulation, Snapshot

_SAMPLES = 6  # frames of a run, evenly spread, that are judged and profiled


@dataclass(frozen=True)
class Measurement:
    settings: str
    compile_seconds: float
    """Loading the solver, building the scene, compiling, and the first frame."""
    seconds: list[float]
    """Of every frame after the first."""
    samples: list[NDArray[np.float32]]
    """(vertices, 3), m, at a few frames and at the last."""
    stage_shares: dict[str, float]
    host_mebibytes: float | None
    gpu_mebibytes: float | None
    crossed_frames: int | None = None


def measure(job: Job) -> Measurement:
    scene = build_scene(job.scene, job.size, job.substeps, job.spacing)
    memory = MemoryWatch(job.device)
    started = time.perf_counter()
    simulation = Simulation(scene, job.backend, job.device) if job.provider == OURS else None
    if simulation:
        solver = peers.Solver(simulation.step_and_read, _settings(simulation))
    else:
        solver = peers.start(job.provider, scene, job.device)
    solver.step()
    compile_seconds = time.perf_counter() - started

    memory.forget_set_up()
    seconds: list[float] = []
    samples, moments, most_taken, crossed = [], [], 0, 0
    for frame in range(2, job.frames + 1):
        before = time.perf_counter()
        positions = solver.step()
        seconds.append(time.perf_counter() - before)
        memory.sample()
        if simulation:
            most_taken = max(most_taken, simulation.substeps_taken)
            crossed += simulation.crossing_count > 0
        is_last = frame == job.frames or sum(seconds) > (job.most_seconds or np.inf)
        if is_last or frame % -(-job.frames // _SAMPLES) == 0:
            samples.append(np.array(positions, np.float32))
            if not np.isfinite(positions).all():
                break
            if simulation:
                moments.append(simulation.snapshot())
        if is_last:
            break
    shares = _stage_shares(simulation, moments) if simulation else {}
    peaks = memory.host_mebibytes, memory.gpu_mebibytes
    settings = solver.settings
    if simulation and most_taken > simulation.delivery.substeps:
        settings += f"; up to {most_taken} substeps for contact"
    crossed_frames = crossed if simulation and scene.world.self_collision else None
    return Measurement(settings, compile_seconds, seconds, samples, shares, *peaks, crossed_frames)


def _settings(simulation: Simulation) -> str:
    delivery = simulation.delivery
    softened = f", {delivery.stiffness_share:.1%} of the stiffness" if delivery.softened else ""
    return f"{delivery.substeps} substeps{softened}"


def _stage_shares(simulation: Simulation, moments: list[Snapshot]) -> dict[str, float]:
    """Profiled after the run, so that it disturbs neither the times nor the memory."""
    totals: Counter[str] = Counter()
    for moment in moments:
        simulation.restore(moment)
        totals.update(simulation.profile())
    return {stage: spent / totals.total() for stage, spent in totals.items()}
