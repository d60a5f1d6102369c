"""Our own kernels, in native code: see `designs` and the `native` folder. No library multiplies."""

# Warp takes array types from variables, and `wp.tid()` is typed as an integer or a tuple.
# mypy: disable-error-code="misc, operator"

import contextlib
import ctypes
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any

import numpy as np
import warp as wp

from clothsim.backends.hardware import usable_cores
from clothsim.bench.gemm.case import TYPES, Case, Problem
from clothsim.bench.gemm.driver import call
from clothsim.bench.gemm.operands import Operands
from clothsim.bench.gemm.providers import Kernel, Product, designs
from clothsim.bench.gemm.providers.designs import Design
from clothsim.bench.gemm.providers.warp_arrays import (
    DeviceOperands,
    fill_cache,
    own_kernel,
    started,
)

_MAP_BYTES = 128


def precompile(case: Case) -> None:
    problem, device = case.problem, started(case.device)
    design = _design(problem, device)
    kernel = native_kernel(design, problem.dtype, problem.a_along_k, problem.b_along_k)
    with instruction_set(design):
        fill_cache(kernel, device)


def build(case: Case) -> Kernel:
    device = started(case.device)
    return build_design(_design(case.problem, device), case.problem, device)


def _design(problem: Problem, device: Any) -> Design:
    if device.is_cpu:
        return designs.cpu_design(problem.dtype)
    offered = designs.cuda_designs(problem.dtype, device.arch, device.max_shared_memory_per_block)
    return designs.choose(offered, problem, device.sm_count)


def build_design(design: Design, problem: Problem, device: Any) -> Kernel:
    kernel = native_kernel(design, problem.dtype, problem.a_along_k, problem.b_along_k)
    with instruction_set(design):
        kernel.module.load(device, design.threads)
    bind = _bind_cpu if device.is_cpu else _bind_cuda
    return Kernel(str(design), partial(bind, kernel, design, device))


@contextlib.contextmanager
def instruction_set(design: Design) -> Iterator[None]:
    """`wgmma` exists only in sm_90a, and Warp takes that suffix from a global setting."""
    before = wp.config.cuda_arch_suffix
    wp.config.cuda_arch_suffix = "a" if design.method == "wgmma" else before
    try:
        yield
    finally:
        wp.config.cuda_arch_suffix = before


@cache
def native_kernel(design: Design, dtype: str, a_along_k: bool, b_along_k: bool) -> Any:
    inputs, outputs = (wp.array2d[getattr(wp, name)] for name in (dtype, TYPES[dtype].output))
    native = wp.func_native(designs.source(design, dtype, a_along_k, b_along_k))
    if design.method == "cpu":

        @native
        def multiply_tile(a: inputs, b: inputs, c: outputs, depth: int, tile: int): ...

        def tuned_cpu(a: inputs, b: inputs, c: outputs, depth: int, first: int, stride: int):
            multiply_tile(a, b, c, depth, first + stride * wp.tid())

        return own_kernel(tuned_cpu, 1)

    words = design.shared_bytes(dtype) // 4

    @native
    def multiply(
        a: inputs,
        b: inputs,
        c: outputs,
        depth: int,
        maps: wp.array[wp.uint8],
        shared: wp.tile[wp.int32, words],
    ): ...

    def tuned_cuda(a: inputs, b: inputs, c: outputs, depth: int, maps: wp.array[wp.uint8]):
        # A tile is how a Warp kernel asks for more than 48 KiB of shared memory.
        shared = wp.tile_empty(shape=words, dtype=wp.int32, storage="shared")
        multiply(a, b, c, depth, maps, shared)

    bounds = design.threads, design.occupancy
    return own_kernel(tuned_cuda, design.threads, launch_bounds=bounds)


def _bind_cuda(kernel: Any, design: Design, device: Any, operands: Operands) -> Product:
    arrays = DeviceOperands(operands, device)
    blocks, maps = design.tiles(operands.problem), None
    if design.method == "wgmma":
        blocks = min(blocks, device.sm_count)
        described = _tensor_map(arrays.a) + _tensor_map(arrays.b)
        maps = wp.array(np.frombuffer(described, np.uint8), device=device)
    launch: Any = wp.launch(
        kernel,
        dim=blocks * design.threads,
        inputs=[arrays.a, arrays.b, arrays.c, operands.problem.k, maps],
        block_dim=design.threads,
        device=device,
        record_cmd=True,
    )
    launch.maps = maps  # A recorded launch holds only the address.
    return arrays.product(launch.launch)


def _bind_cpu(kernel: Any, design: Design, device: Any, operands: Operands) -> Product:
    """Warp runs a launch on one core without the GIL, so each core is given one."""
    arrays, tiles = DeviceOperands(operands, device), design.tiles(operands.problem)
    cores = min(usable_cores(), tiles)
    launches: list[Any] = [
        wp.launch(
            kernel,
            dim=len(range(first, tiles, cores)),
            inputs=[arrays.a, arrays.b, arrays.c, operands.problem.k, first, cores],
            device=device,
            record_cmd=True,
        )
        for first in range(cores)
    ]
    return arrays.product(lambda: list(_threads().map(lambda each: each.launch(), launches)))


@cache
def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(usable_cores())


def _tensor_map(matrix: Any) -> bytes:
    """Describes a float16 matrix to Hopper's copy engine, in boxes of 64 × 64."""
    room = ctypes.create_string_buffer(2 * _MAP_BYTES)
    aligned = -(-ctypes.addressof(room) // _MAP_BYTES) * _MAP_BYTES
    float16, not_interleaved, swizzle_128_bytes, promote_128_bytes, fill_with_zeros = 6, 0, 3, 2, 0
    call(
        "cuTensorMapEncodeTiled",
        ctypes.c_void_p(aligned),
        float16,
        matrix.ndim,
        ctypes.c_void_p(matrix.ptr),
        (ctypes.c_uint64 * 2)(*reversed(matrix.shape)),
        (ctypes.c_uint64 * 1)(matrix.strides[0]),
        (ctypes.c_uint32 * 2)(64, 64),
        (ctypes.c_uint32 * 2)(1, 1),
        not_interleaved,
        swizzle_128_bytes,
        promote_128_bytes,
        fill_with_zeros,
    )
    return ctypes.string_at(aligned, _MAP_BYTES)
