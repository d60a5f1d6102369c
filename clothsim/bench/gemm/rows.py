"""A GEMM result. The field names are the keys of the JSON and the columns of the CSV."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Literal

from clothsim.bench.gemm.case import Case
from clothsim.bench.gemm.providers import VENDOR


@dataclass(frozen=True, kw_only=True)
class GemmRow:
    benchmark: str = "gemm"
    provider: str
    kernel: str = ""
    device: str
    device_name: str = ""
    m: int
    n: int
    k: int
    dtype: str
    layout: str
    tile_m: int | None = None
    tile_n: int | None = None
    tile_k: int | None = None
    block: int | None = None
    status: Literal["ok", "skipped", "failed"]
    reason: str = ""
    median_ms: float | None = None
    spread_ms: float | None = None
    samples: int | None = None
    gflops: float | None = None
    vendor_ratio: float | None = None
    max_error: float | None = None
    compile_seconds: float | None = None


def skipped_row(case: Case, reason: str) -> GemmRow:
    """A row with no figures, skipped until the caller says otherwise."""
    row = GemmRow(
        provider=case.provider,
        device=case.device,
        device_name=case.device_name,
        **asdict(case.problem),
        status="skipped",
        reason=reason,
    )
    if tile := case.tile:
        block = tile.block if case.device == "cuda" else None
        return replace(row, tile_m=tile.m, tile_n=tile.n, tile_k=tile.k, block=block)
    return row


def with_ratios(rows: Sequence[GemmRow]) -> list[GemmRow]:
    """Give each row its speed over the vendor library's, where both results were right."""

    def problem(row: GemmRow) -> tuple[object, ...]:
        return row.device, row.m, row.n, row.k, row.dtype, row.layout

    vendors = {problem(row): row.gflops for row in rows if row.provider == VENDOR}
    return [
        replace(row, vendor_ratio=row.gflops / vendor)
        if row.gflops and (vendor := vendors.get(problem(row)))
        else row
        for row in rows
    ]
