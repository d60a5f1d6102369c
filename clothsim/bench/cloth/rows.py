"""A cloth result. The field names are the keys of the JSON and the columns of the CSV."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from clothsim.bench.cloth.plan import OURS, UPSTREAM


@dataclass(frozen=True, kw_only=True)
class ClothRow:
    benchmark: str = "cloth"
    provider: str
    backend: str
    device: str
    device_name: str = ""
    size: int
    status: Literal["ok", "skipped", "failed"]
    reason: str = ""
    median_ms: float | None = None
    spread_ms: float | None = None
    timed_frames: int | None = None
    compile_seconds: float | None = None
    max_error: float | None = None
    tolerance: float | None = None
    checked_frame: int | None = None
    speedup: float | None = None


def with_speedups(rows: Sequence[ClothRow]) -> list[ClothRow]:
    """Give each of our rows upstream's time over ours, where both results were right."""
    medians = {
        (row.provider, row.backend, row.device, row.size): row.median_ms
        for row in rows
        if row.status == "ok"
    }

    def speedup(row: ClothRow) -> float | None:
        ours = medians.get((OURS, row.backend, row.device, row.size))
        theirs = medians.get((UPSTREAM, row.backend, row.device, row.size))
        return theirs / ours if row.provider == OURS and ours and theirs else None

    return [replace(row, speedup=speedup(row)) for row in rows]
