"""Decides what to run: which providers, on which devices, at which sizes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from clothsim.backends.registry import Availability
from clothsim.bench.cloth import peers

OURS = "clothsim"
UPSTREAM = "upstream"
CPU_SIZES = (32, 64, 128)
GPU_SIZES = (*CPU_SIZES, 256, 512, 1024, 2048)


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
