"""A loop over `wp.tile_matmul`. Warp loads the part of a tile that is past an edge as zeros."""

# Warp's stubs cannot describe tiles whose shapes are closure variables.
# mypy: disable-error-code="arg-type, call-overload, misc, no-untyped-call"

from functools import cache
from typing import Any

import numpy as np
import warp as wp

from clothsim.bench.gemm.case import TYPES, Case, Tile
from clothsim.bench.gemm.operands import Operands
from clothsim.bench.gemm.providers import Kernel, Product
from clothsim.bench.gemm.providers.warp_arrays import (
    DeviceOperands,
    fill_cache,
    own_kernel,
    require_shared_memory,
    started,
)

_CPU_SHARED_BYTES = 256 * 1024  # Warp's fixed arena, which it overruns with an abort.


def precompile(case: Case) -> None:
    device = started(case.device)
    fill_cache(_fitting_kernel(case, device), device)


def build(case: Case) -> Kernel:
    device, tile = started(case.device), case.tile
    assert tile
    kernel = _fitting_kernel(case, device)
    kernel.module.load(device, tile.block)

    def bind(operands: Operands) -> Product:
        arrays, size = DeviceOperands(operands, device), operands.problem
        launch = wp.launch_tiled(
            kernel,
            dim=(-(-size.n // tile.n), -(-size.m // tile.m)),
            inputs=[arrays.a, arrays.b, arrays.c, -(-size.k // tile.k)],
            block_dim=tile.block,
            device=device,
            record_cmd=True,
        )
        return arrays.product(launch.launch)

    return Kernel("wp.tile_matmul", bind)


def _fitting_kernel(case: Case, device: Any) -> Any:
    problem = case.problem
    assert case.tile
    limit = device.max_shared_memory_per_block if device.is_cuda else _CPU_SHARED_BYTES
    require_shared_memory(shared_bytes(problem.dtype, case.tile), limit)
    return tile_kernel(problem.dtype, problem.a_along_k, problem.b_along_k, case.tile)


def shared_bytes(dtype: str, tile: Tile) -> int:
    """The two factors and the sum, and a word for each thread that Warp keeps for itself."""
    factor, total = np.dtype(_factor_type(dtype)), np.dtype(TYPES[dtype].accumulator)
    factors = (tile.m + tile.n) * tile.k * factor.itemsize
    return factors + tile.m * tile.n * total.itemsize + 4 * tile.block


def _factor_type(dtype: str) -> str:
    return dtype if dtype.startswith("float") else TYPES[dtype].accumulator


@cache
def tile_kernel(dtype: str, a_along_k: bool, b_along_k: bool, tile: Tile) -> Any:
    names = (dtype, _factor_type(dtype), *TYPES[dtype])
    stored, factor, accumulator, output = (getattr(wp, name) for name in names)
    tile_m, tile_n, tile_k = tile.m, tile.n, tile.k
    a_lines, a_length = (tile_m, tile_k) if a_along_k else (tile_k, tile_m)
    b_lines, b_length = (tile_n, tile_k) if b_along_k else (tile_k, tile_n)
    converts, rounds = stored is not factor, output is not accumulator

    def tile_product(
        a: wp.array2d[stored], b: wp.array2d[stored], c: wp.array2d[output], steps: int
    ):
        tile_column, tile_row = wp.tid()
        row, column = tile_row * tile_m, tile_column * tile_n
        total = wp.tile_zeros(shape=(tile_n, tile_m), dtype=accumulator)
        for step in range(steps):
            depth = step * tile_k
            if wp.static(a_along_k):
                a_line, a_place = row, depth
            else:
                a_line, a_place = depth, row
            if wp.static(b_along_k):
                b_line, b_place = column, depth
            else:
                b_line, b_place = depth, column
            a_stored = wp.tile_load(a, shape=(a_lines, a_length), offset=(a_line, a_place))
            b_stored = wp.tile_load(b, shape=(b_lines, b_length), offset=(b_line, b_place))
            if wp.static(converts):
                a_tile = wp.tile_astype(a_stored, dtype=factor)
                b_tile = wp.tile_astype(b_stored, dtype=factor)
            else:
                a_tile, b_tile = a_stored, b_stored
            # C is column-major, so its lines are those of Bᵀ·Aᵀ. A transpose is only a view.
            if wp.static(a_along_k and b_along_k):
                wp.tile_matmul(b_tile, wp.tile_transpose(a_tile), total)
            elif wp.static(a_along_k):
                wp.tile_matmul(wp.tile_transpose(b_tile), wp.tile_transpose(a_tile), total)
            elif wp.static(b_along_k):
                wp.tile_matmul(b_tile, a_tile, total)
            else:
                wp.tile_matmul(wp.tile_transpose(b_tile), a_tile, total)
        if wp.static(rounds):
            wp.tile_store(c, wp.tile_astype(total, dtype=output), offset=(column, row))
        else:
            wp.tile_store(c, total, offset=(column, row))

    return own_kernel(tile_product, tile.block)
