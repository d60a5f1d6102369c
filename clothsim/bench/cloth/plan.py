"""Decides what to run: which providers, on which devices, at which sizes."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from clothsim.backends.table import BACKENDS, DEVICES, Availability, probe
from clothsim.bench.cloth import peers
from clothsim.bench.isolation import CallFailed, IsolatedProcess
from clothsim.errors import ClothsimError
from clothsim.model.validation import suggest

OURS = "clothsim"
UPSTREAM = "upstream"
CPU_SIZES = (32, 64, 128)
GPU_SIZES = (*CPU_SIZES, 256, 512, 1024, 2048)
_PROBE_SECONDS = 120


@dataclass(frozen=True)
class Provider:
    """One integrator on one device."""

    name: str
    backend: str
    device: str
    sizes: tuple[int, ...]
    device_name: str = ""
    skip_reason: str = ""

    @property
    def is_peer(self) -> bool:
        return self.name != OURS


def survey(backends: Sequence[str], devices: Sequence[str]) -> list[Availability]:
    """What runs here, of the named backends and devices; naming none means all.

    Anything named must run: it is refused with its cause, never skipped.
    """
    _refuse_unknown("backend", backends, list(BACKENDS))
    _refuse_unknown("device", devices, DEVICES)
    found = [
        entry
        for entry in _probe_apart(backends or list(BACKENDS))
        if not devices or entry.device in devices
    ]
    for backend in backends:
        entries = [entry for entry in found if entry.backend == backend]
        if not entries:
            offered = ", ".join(BACKENDS[backend].devices)
            raise ClothsimError(f"{backend} has no {' or '.join(devices)} device; it has {offered}")
        _refuse_unavailable(backend, entries)
    for device in devices:
        _refuse_unavailable(device, [entry for entry in found if entry.device == device])
    return found


def plan(found: Sequence[Availability], sizes: Sequence[int], with_peers: bool) -> list[Provider]:
    """Each of ours, followed by its peer, so that the two are timed close together."""
    providers = []
    for entry in found:
        ours = Provider(
            OURS,
            entry.backend,
            entry.device,
            tuple(sizes) or (GPU_SIZES if entry.available and entry.accelerated else CPU_SIZES),
            entry.description,
            "" if entry.available else entry.reason or "not available",
        )
        providers.append(ours)
        if with_peers:
            missing = f"needs the {entry.backend} integrator of the warp-lang wheel"
            reason = ours.skip_reason or ("" if peers.source_file(entry.backend) else missing)
            providers.append(replace(ours, name=UPSTREAM, skip_reason=reason))
    return providers


def _probe_apart(backends: Sequence[str]) -> list[Availability]:
    """Probe each backend in a process of its own: a broken driver can abort the one that asks."""
    found: list[Availability] = []
    with contextlib.ExitStack() as processes:
        waits = [processes.enter_context(IsolatedProcess()).submit(probe, b) for b in backends]
        for backend, wait in zip(backends, waits, strict=True):
            try:
                found += wait(_PROBE_SECONDS)
            except CallFailed as failure:
                found += [
                    Availability(backend, device, False, str(failure), "", False)
                    for device in BACKENDS[backend].devices
                ]
    return found


def _refuse_unknown(kind: str, names: Sequence[str], known: Sequence[str]) -> None:
    for name in names:
        if name not in known:
            raise ClothsimError(f"unknown {kind} {name!r}; {suggest(name, list(known))}")


def _refuse_unavailable(name: str, entries: Sequence[Availability]) -> None:
    if not any(entry.available for entry in entries):
        causes = "; ".join(f"{e.backend} on {e.device}: {e.reason}" for e in entries)
        raise ClothsimError(f"cannot run {name}: {causes or 'no chosen backend has that device'}")
