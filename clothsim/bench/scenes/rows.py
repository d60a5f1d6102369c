"""A scene's result. The field names are the keys of the JSON and the columns of the CSV."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class SceneRow:
    benchmark: str = "scenes"
    scene: str
    provider: str
    backend: str
    device: str
    device_name: str = ""
    size: int | None
    spacing: float | None = None  # m, of a garment, if it is not its scene's own
    vertices: int | None = None
    status: Literal["ok", "skipped", "failed"]
    reason: str = ""
    settings: str = ""
    frames: int
    median_ms: float | None = None
    spread_ms: float | None = None
    mean_ms: float | None = None
    p95_ms: float | None = None
    worst_ms: float | None = None
    stage_ms: dict[str, float] = field(default_factory=dict)
    compile_seconds: float | None = None
    extension: float | None = None  # m, of `hang`
    stretch_error: float | None = None  # the extension over the right one, less 1
    strain_p99: float | None = None
    strain_max: float | None = None
    crossings: int | None = None
    crossed_frames: int | None = None  # by clothsim's own count, after every frame
    host_mebibytes: float | None = None
    gpu_mebibytes: float | None = None
    time_ratio: float | None = None  # a peer's median over ours, on the frames that both ran
    mean_ratio: float | None = None  # the same of the means
