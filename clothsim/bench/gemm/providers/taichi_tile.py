"""A tiled product in Taichi: through shared memory on a GPU, and in registers on the CPU."""

from functools import cache
from typing import Any

from clothsim.backends.taichi.runtime import start, ti
from clothsim.bench.gemm.case import TYPES, Case
from clothsim.bench.gemm.operands import Operands
from clothsim.bench.gemm.providers import Kernel, Product, Unsupported

_SIDE, _DEPTH = 64, 16  # of a tile
_PART = 4  # A thread sums a square of this side.
_ACROSS = _SIDE // _PART
_THREADS = _ACROSS**2


def build(case: Case) -> Kernel:
    problem = case.problem
    if case.device == "metal" and problem.dtype == "float64":
        raise Unsupported("Metal has no float64")
    session = start(case.device, optimises=True)
    kernel = _kernel(session, problem.dtype, problem.a_along_k, problem.b_along_k)

    def bind(operands: Operands) -> Product:
        a, b, c = (_upload(each.buffer) for each in (operands.a, operands.b, operands.c))
        size = operands.problem
        return Product(
            lambda: kernel(a, b, c, size.m, size.n, size.k),
            c.to_numpy,
            0 if case.device == "cuda" else None,
            ti.sync,
        )

    tile = f"{_SIDE}×{_SIDE}"
    return Kernel(f"registers {tile}" if case.device == "cpu" else f"shared {tile}×{_DEPTH}", bind)


def _upload(buffer: Any) -> Any:
    array = ti.ndarray(getattr(ti, buffer.dtype.name), buffer.shape)
    array.from_numpy(buffer)
    return array


@cache
def _kernel(session: Any, dtype: str, a_along_k: bool, b_along_k: bool) -> Any:
    summed, output = (getattr(ti, name) for name in TYPES[dtype])
    inputs, outputs = ti.types.ndarray(getattr(ti, dtype), 2), ti.types.ndarray(output, 2)

    @ti.func
    def element(matrix: ti.template(), along_k: ti.template(), across, k):
        value = ti.cast(0, summed)
        if ti.static(along_k):
            value = ti.cast(matrix[across, k], summed)
        else:
            value = ti.cast(matrix[k, across], summed)
        return value

    @ti.func
    def store(c: ti.template(), sums, row, column, stride: ti.template(), m, n):
        for j, i in ti.static(ti.ndrange(_PART, _PART)):
            if row + i * stride < m and column + j * stride < n:
                c[column + j * stride, row + i * stride] = ti.cast(sums[j, i], output)

    @ti.func
    def load(tile: ti.template(), matrix: ti.template(), along_k: ti.template(), item, first, size):
        """`first` and `size` are each (across, k). Neighbouring threads read along memory."""
        across, k = item % _SIDE, item // _SIDE
        if ti.static(along_k):
            across, k = item // _DEPTH, item % _DEPTH
        value = ti.cast(0, summed)
        if first[0] + across < size[0] and first[1] + k < size[1]:
            value = element(matrix, along_k, first[0] + across, first[1] + k)
        tile[k, across] = value

    @ti.kernel
    def on_gpu(a: inputs, b: inputs, c: outputs, m: ti.i32, n: ti.i32, k: ti.i32):
        ti.loop_config(block_dim=_THREADS)
        for index in range((m + _SIDE - 1) // _SIDE * ((n + _SIDE - 1) // _SIDE) * _THREADS):
            a_tile = ti.simt.block.SharedArray((_DEPTH, _SIDE + 1), summed)
            b_tile = ti.simt.block.SharedArray((_DEPTH, _SIDE + 1), summed)
            tile, thread, down = index // _THREADS, index % _THREADS, (m + _SIDE - 1) // _SIDE
            row, column = tile % down * _SIDE, tile // down * _SIDE
            own_row, own_column = thread % _ACROSS, thread // _ACROSS
            sums = ti.Matrix.zero(summed, _PART, _PART)
            for step in range((k + _DEPTH - 1) // _DEPTH):
                for turn in ti.static(range(_SIDE * _DEPTH // _THREADS)):
                    item, first_k = thread + turn * _THREADS, step * _DEPTH
                    load(a_tile, a, a_along_k, item, ti.Vector([row, first_k]), ti.Vector([m, k]))
                    load(
                        b_tile, b, b_along_k, item, ti.Vector([column, first_k]), ti.Vector([n, k])
                    )
                ti.simt.block.sync()
                for depth in range(_DEPTH):
                    of_a = ti.Vector(
                        [a_tile[depth, own_row + i * _ACROSS] for i in ti.static(range(_PART))]
                    )
                    of_b = ti.Vector(
                        [b_tile[depth, own_column + j * _ACROSS] for j in ti.static(range(_PART))]
                    )
                    sums += of_b.outer_product(of_a)
                ti.simt.block.sync()
            store(c, sums, row + own_row, column + own_column, _ACROSS, m, n)

    @ti.kernel
    def on_cpu(a: inputs, b: inputs, c: outputs, m: ti.i32, n: ti.i32, k: ti.i32):
        ti.loop_config(block_dim=1)
        for across, down in ti.ndrange((n + _SIDE - 1) // _SIDE, (m + _SIDE - 1) // _SIDE):
            for part in range(_THREADS):
                row = down * _SIDE + part % _ACROSS * _PART
                column = across * _SIDE + part // _ACROSS * _PART
                if row >= m or column >= n:
                    continue
                sums = ti.Matrix.zero(summed, _PART, _PART)
                for depth in range(k):
                    # Past an edge the last line is read again, for sums that are never stored.
                    of_a = ti.Vector(
                        [
                            element(a, a_along_k, ti.min(row + i, m - 1), depth)
                            for i in ti.static(range(_PART))
                        ]
                    )
                    of_b = ti.Vector(
                        [
                            element(b, b_along_k, ti.min(column + j, n - 1), depth)
                            for j in ti.static(range(_PART))
                        ]
                    )
                    sums += of_b.outer_product(of_a)
                store(c, sums, row, column, 1, m, n)

    return on_cpu if session.device == "cpu" else on_gpu
