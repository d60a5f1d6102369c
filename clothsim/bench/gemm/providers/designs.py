"""The tuned kernels' shapes, which one suits a device, and their source text."""

from dataclasses import dataclass, replace
from importlib import resources

import numpy as np

from clothsim.bench.gemm.case import TYPES, Problem

_FILES = {"cpu": "cpu.h", "FMA": "cores.cuh", "mma.sync": "mma.cuh", "wgmma": "wgmma.cuh"}
_FMA_SKEW = 4  # spreads the turned stores over the banks
_RESERVED_BYTES = 2048  # Warp's and the driver's own shared memory


@dataclass(frozen=True)
class Design:
    """Rows run along n and columns along m, as C lies in memory."""

    method: str
    rows: int
    columns: int
    depth: int
    part: tuple[int, int]
    """The rows and columns that one thread sums, or one warp on tensor cores."""
    stages: int = 2
    occupancy: int = 1
    """Blocks that must fit on a multiprocessor."""
    slice_depth: int = 16
    """The depth of one `mma.sync`."""
    speed: float = 1.0
    """Of a full device, beside the largest tile of the same method."""

    @property
    def threads(self) -> int:
        parts = self.rows * self.columns // (self.part[0] * self.part[1])
        return {"cpu": 1, "FMA": parts, "mma.sync": 32 * parts, "wgmma": 32 * parts + 32}[
            self.method
        ]

    def tiles(self, problem: Problem) -> int:
        return -(-problem.n // self.rows) * -(-problem.m // self.columns)

    def shared_bytes(self, dtype: str) -> int:
        """Of the ring of tiles, which is larger than a kernel may declare for itself."""
        line = (self.depth + _skew(dtype)) * np.dtype(dtype).itemsize
        if self.method == "mma.sync":
            return self.stages * (self.rows + self.columns) * line
        if self.method == "wgmma":
            return self.stages * (self.rows + self.columns) * 128 + 1024
        skewed = self.rows + self.columns + 2 * _FMA_SKEW
        return self.stages * self.depth * skewed * np.dtype(TYPES[dtype].accumulator).itemsize

    def __str__(self) -> str:
        method = "SIMD" if self.method == "cpu" else self.method
        return f"{method} {self.columns}×{self.rows}×{self.depth}"


def cpu_design(dtype: str) -> Design:
    """Twelve sums of 32 bytes fill AVX2's registers. The panels fit on a thread's stack."""
    lanes = 32 // np.dtype(TYPES[dtype].accumulator).itemsize
    return Design("cpu", 96, 16 * lanes, 128, (6, 2 * lanes))


def cuda_designs(dtype: str, architecture: int, shared_limit: int) -> list[Design]:
    """What runs on such a device, the largest tile first."""
    if dtype == "float16" and architecture == 90:
        return [
            Design("wgmma", 128, 256, 64, (16, 256), stages=4),
            Design("wgmma", 128, 128, 64, (16, 128), stages=5, speed=0.94),
            Design("wgmma", 128, 64, 64, (16, 64), stages=6, speed=0.67),
            Design("wgmma", 64, 64, 64, (16, 64), stages=6, speed=0.45),
        ]
    if dtype == "float16" and architecture >= 80:
        designs = [
            Design("mma.sync", 128, 128, 64, (64, 64), stages=3, occupancy=2),
            Design("mma.sync", 64, 64, 64, (32, 32), stages=3, occupancy=2, speed=0.55),
        ]
    elif dtype == "float64" and architecture >= 80:
        designs = [
            Design("mma.sync", 128, 128, 16, (32, 64), stages=4),
            Design("mma.sync", 64, 64, 16, (32, 32), stages=3, occupancy=2, speed=0.88),
            Design("mma.sync", 32, 64, 16, (16, 32), stages=4, occupancy=2, speed=0.65),
        ]
        designs = [replace(each, slice_depth=8 if architecture >= 90 else 4) for each in designs]
    elif dtype == "float64":
        return [Design("FMA", 64, 64, 8, (8, 4), occupancy=2)]
    else:
        return [
            Design("FMA", 128, 128, 8, (8, 16), occupancy=2),
            Design("FMA", 64, 64, 16, (8, 4), occupancy=4, speed=0.83),
            Design("FMA", 32, 64, 16, (4, 4), occupancy=4, speed=0.7),
        ]
    room = shared_limit - _RESERVED_BYTES
    return [
        each if each.shared_bytes(dtype) <= room else replace(each, stages=2) for each in designs
    ]


def choose(designs: list[Design], problem: Problem, multiprocessors: int) -> Design:
    """The one whose busiest multiprocessor finishes first: large tiles can leave some idle."""

    def duration(design: Design) -> float:
        turns = -(-design.tiles(problem) // multiprocessors)
        return turns * design.rows * design.columns / design.speed

    return min(designs, key=duration)


def source(design: Design, dtype: str, a_along_k: bool, b_along_k: bool) -> str:
    """The body of the native function."""
    types = zip(("Input", "Sum", "Output"), (dtype, *TYPES[dtype]), strict=True)
    constants = {
        "TILE_ROWS": design.rows,
        "TILE_COLUMNS": design.columns,
        "TILE_K": design.depth,
        "PART_ROWS": design.part[0],
        "PART_COLUMNS": design.part[1],
        "STAGES": design.stages,
        "THREADS": design.threads,
        "SHARED_BYTES": design.shared_bytes(dtype),
        "LEFT_ALONG_K": b_along_k,
        "RIGHT_ALONG_K": a_along_k,
        "SKEW": _skew(dtype) if design.method == "mma.sync" else _FMA_SKEW,
    }
    lines = [
        *(f"using {alias} = wp::{name};" for alias, name in types),
        *(f"constexpr int {name} = {value:d};" for name, value in constants.items()),
        f"#define SLICE_K {design.slice_depth}",
        f"#define HALF_PRECISION {dtype == 'float16':d}",
    ]
    if design.method == "wgmma":
        lines.append(_wgmma_macro(design.columns, a_along_k, b_along_k))
    folder = resources.files("clothsim.bench.gemm") / "native"
    parts = [(folder / name).read_text("utf-8") for name in ("common.h", _FILES[design.method])]
    return "\n".join([*lines, *parts])


def _skew(dtype: str) -> int:
    """Elements added to a line in shared memory, so that a fragment's loads hit every bank."""
    return 8 if dtype == "float16" else 4


def _wgmma_macro(columns: int, a_along_k: bool, b_along_k: bool) -> str:
    """The instruction names each of a thread's sums, which is too many to write out."""
    count = columns // 2
    registers = ", ".join(f"%{index}" for index in range(count))
    sums = ", ".join(f'"+f"(sums[{index}])' for index in range(count))
    return (
        f'#define WGMMA(x, y, add) asm volatile("{{ .reg .pred p; setp.ne.b32 p, %{count + 2}, 0; '
        f"wgmma.mma_async.sync.aligned.m64n{columns}k16.f32.f16.f16 {{{registers}}}, "
        f'%{count}, %{count + 1}, p, 1, 1, {not b_along_k:d}, {not a_along_k:d}; }}" '
        f': {sums} : "l"(x), "l"(y), "r"(add))'
    )
