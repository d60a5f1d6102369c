"""Decides what to run: which scenes, at which sizes, on which solvers."""

import importlib.util
import sysconfig
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from clothsim.backends.registry import (
    BACKENDS,
    DEVICES,
    Availability,
    availability,
    refusal,
)
from clothsim.bench.scenes.peers import PEERS
from clothsim.bench.scenes.workloads import WORKLOADS, Workload, build_scene
from clothsim.bench.survey import refuse_unknown, survey
from clothsim.errors import ClothsimError
from clothsim.extras import install_command
from clothsim.processes.isolation import CallFailed, IsolatedProcess
from clothsim.simulation.speeds import choose

OURS = "clothsim"
ROW_SECONDS = 60.0
_PROBE_SECONDS = 900  # "auto" may have to time the devices


@dataclass(frozen=True)
class Request:
    scenes: Sequence[str] = ()
    sizes: Sequence[int] = ()
    frames: int | None = None
    substeps: int | None = None
    with_peers: bool = False
    spacing: float | None = None

    def check(self) -> None:
        refuse_unknown("scene", self.scenes, list(WORKLOADS))
        for size in self.sizes:
            build_scene("hang", size, self.substeps)


@dataclass(frozen=True)
class Job:
    scene: str
    size: int | None
    provider: str
    backend: str
    device: str
    frames: int
    substeps: int | None = None  # None for as many as the fabric needs
    most_seconds: float | None = None  # of stepping, after which it stops short of `frames`
    device_name: str = ""
    skip_reason: str = ""
    spacing: float | None = None


def targets(backends: Sequence[str], devices: Sequence[str]) -> list[Availability]:
    """Scenes are long, so where no backend or no device is named, only the fastest is used."""
    if backends and devices:
        return [entry for entry in survey(backends, devices) if entry.available]
    refuse_unknown("backend", backends, list(BACKENDS))
    refuse_unknown("device", devices, DEVICES)
    found = []
    for backend in backends or ["auto"]:
        for device in devices or ["auto"]:
            with IsolatedProcess() as process:
                try:
                    found.append(process.submit(_fastest, backend, device)(_PROBE_SECONDS))
                except CallFailed as failure:
                    raise ClothsimError(str(failure)) from None
    return found


def plan(found: Sequence[Availability], request: Request) -> list[Job]:
    """Each scene and size on our backends, then on the peers for the same devices."""
    jobs: list[Job] = []
    for name in request.scenes or WORKLOADS:
        workload, scene = WORKLOADS[name], build_scene(name, None, None)
        ours = [
            Job(
                name,
                size,
                OURS,
                entry.backend,
                entry.device,
                request.frames or workload.frames,
                request.substeps,
                None if request.frames else ROW_SECONDS,
                entry.description,
                _lack(entry.backend) if refusal(entry.backend, scene) else "",
                _spacing(workload, entry, request.spacing),
            )
            for entry in found
            for size in _sizes(workload, entry, request.sizes)
        ]
        for size in dict.fromkeys((job.size, job.spacing) for job in ours):
            alike = [job for job in ours if (job.size, job.spacing) == size]
            jobs += alike
            if request.with_peers:
                jobs += _peer_jobs(alike)
    if all(job.skip_reason for job in jobs):
        raise ClothsimError(f"{jobs[0].skip_reason}; choose another backend, or --scenes hang")
    return jobs


def _sizes(workload: Workload, target: Availability, asked: Sequence[int]) -> Sequence[int | None]:
    usual = workload.gpu_size if target.accelerated else workload.cpu_size
    return asked if asked and usual else (usual,)


def _spacing(workload: Workload, target: Availability, asked: float | None) -> float | None:
    usual = workload.gpu_spacing if target.accelerated else None
    return None if workload.cpu_size else asked or usual


def _peer_jobs(ours: Sequence[Job]) -> Iterator[Job]:
    for job in {job.device: job for job in ours}.values():
        for name, peer in PEERS.items():
            if job.scene not in peer.scenes:
                continue
            reason = ""
            if job.device not in peer.devices:
                reason = f"it needs --device {' or '.join(peer.devices)}"
            elif importlib.util.find_spec(peer.package) is None:
                reason = f"{peer.package} is not installed; run {install_command(peer.extra)}"
                if peer.python not in (None, sysconfig.get_python_version()):
                    reason = f"{peer.package} runs only on Python {peer.python}"
            yield replace(job, provider=name, backend=peer.package, skip_reason=reason)


def _lack(backend: str) -> str:
    return f"{BACKENDS[backend].label} has no contact"


def _fastest(backend: str, device: str) -> Availability:
    return availability(*choose(backend, device))
