"""Runs each job in a process of its own, and judges the cloth that it returns."""

import statistics
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from clothsim.bench.scenes.measure import Measurement, measure
from clothsim.bench.scenes.plan import OURS, ROW_SECONDS, Job
from clothsim.bench.scenes.rows import SceneRow
from clothsim.bench.scenes.workloads import (
    HANG_EXTENSION,
    STRETCH_TOLERANCE,
    WORKLOADS,
    build_scene,
    hem_extension,
)
from clothsim.bench.timing import summarise
from clothsim.geometry.measures import crossings, edge_strains
from clothsim.geometry.topology import components
from clothsim.model.assembly import Assembly, assemble
from clothsim.processes.isolation import CallFailed, IsolatedProcess

_TORN = 10.0  # A strain past this is an explosion, whose crossings would take minutes to count.
_PATIENCE_SECONDS = 1800  # for compiling, and for profiling a slow backend


def run_jobs(
    jobs: Sequence[Job], announce: Callable[[Job], None]
) -> Generator[SceneRow, None, None]:
    """Yield each job's row as it finishes. Close the generator to stop early."""
    ours: dict[tuple[str, int | None, str], list[list[float]]] = {}
    for job in jobs:
        if job.skip_reason:
            yield _row(job, job.skip_reason)
            continue
        announce(job)
        patience = _PATIENCE_SECONDS + (job.most_seconds or ROW_SECONDS * job.frames)
        try:
            with IsolatedProcess() as process:
                measurement = process.submit(measure, job)(patience)
        except CallFailed as failure:
            yield replace(_row(job, str(failure)), status="failed")
            continue
        row = judge(job, measurement)
        rivals = ours.setdefault((job.scene, job.size, job.device), [])
        if row.status == "ok" and job.provider == OURS:
            rivals.append(measurement.seconds)
        elif row.status == "ok" and rivals:
            row = replace(
                row,
                time_ratio=_ratio(measurement.seconds, rivals, statistics.median),
                mean_ratio=_ratio(measurement.seconds, rivals, statistics.fmean),
            )
        yield row


def _ratio(
    peer: list[float], ours: list[list[float]], average: Callable[[list[float]], float]
) -> float:
    """The peer's time over our fastest backend's, on the frames that both ran."""
    return max(average(peer[: len(each)]) / average(each[: len(peer)]) for each in ours)


def judge(job: Job, measurement: Measurement) -> SceneRow:
    """Anyone fails by blowing up. At its own substeps, clothsim also fails by being wrong."""
    scene = build_scene(job.scene, job.size, job.substeps, job.spacing)
    timing = summarise(measurement.seconds)
    assembly, samples = assemble(scene), measurement.samples
    rest, triangles = assembly.positions, assembly.triangles
    cut_short = f"; stopped short of {job.frames} frames" * (timing.samples + 1 < job.frames)
    row = replace(
        _row(job, ""),
        status="ok",
        vertices=len(rest),
        settings=measurement.settings + cut_short,
        frames=timing.samples + 1,
        median_ms=timing.median_ms,
        spread_ms=timing.spread_ms,
        mean_ms=1000 * statistics.fmean(measurement.seconds),
        p95_ms=1000 * float(np.percentile(measurement.seconds, 95)),
        worst_ms=1000 * max(measurement.seconds),
        crossed_frames=measurement.crossed_frames,
        stage_ms={key: share * timing.median_ms for key, share in measurement.stage_shares.items()},
        compile_seconds=measurement.compile_seconds,
        host_mebibytes=measurement.host_mebibytes,
        gpu_mebibytes=measurement.gpu_mebibytes,
    )
    if not np.isfinite(samples).all():
        return replace(row, status="failed", reason="positions are not finite")
    strains = np.abs([edge_strains(positions, rest, triangles) for positions in samples])
    row = replace(
        row,
        strain_p99=float(np.quantile(strains, 0.99, axis=1).max()),
        strain_max=float(strains.max()),
    )
    if strains.max() > _TORN:
        return replace(row, status="failed", reason=f"an edge stretched by {strains.max():.0%}")
    if scene.world.self_collision:
        row = replace(row, crossings=max(_crossing_count(each, assembly) for each in samples))
    if job.scene == "hang" and row.frames >= WORKLOADS["hang"].frames:
        extension = hem_extension(rest, samples[-1])
        row = replace(row, extension=extension, stretch_error=extension / HANG_EXTENSION - 1)
    fault = _fault(row) if job.provider == OURS and job.substeps is None else ""
    return replace(row, status="failed", reason=fault) if fault else row


def _crossing_count(positions: NDArray[np.float32], assembly: Assembly) -> int:
    """Stitched vertices count as one, so the triangles on a seam's two sides are neighbours."""
    found = components(len(positions), assembly.seams)[crossings(positions, assembly.triangles)]
    return int((found[:, :2, None] != found[:, None, 2:]).all(axis=(1, 2)).sum())


def _fault(row: SceneRow) -> str:
    if abs(row.stretch_error or 0) > STRETCH_TOLERANCE:
        return f"the stretch is {row.stretch_error:+.1%} off; the limit is {STRETCH_TOLERANCE:.0%}"
    return f"{row.crossings} edges pass through the cloth" if row.crossings else ""


def _row(job: Job, reason: str) -> SceneRow:
    """A row with no figures, skipped until the caller says otherwise."""
    return SceneRow(
        scene=job.scene,
        provider=job.provider,
        backend=job.backend,
        device=job.device,
        device_name=job.device_name,
        size=job.size,
        spacing=job.spacing,
        frames=job.frames,
        status="skipped",
        reason=reason,
    )
