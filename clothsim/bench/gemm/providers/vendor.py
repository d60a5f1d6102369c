"""The library to beat: cuBLAS with TF32 off on CUDA, and NumPy's BLAS on the CPU.

Neither multiplies integers in floating point, and BLAS has no float16. Those inputs are converted
first, as a user would have to, and the conversion is timed.
"""

import importlib
import os
from typing import Any

import numpy as np

from clothsim.bench.gemm.case import Case
from clothsim.bench.gemm.operands import Operands
from clothsim.bench.gemm.providers import Kernel, Product, Unsupported
from clothsim.extras import install_command


def build(case: Case) -> Kernel:
    if case.device == "cpu":
        return Kernel("NumPy's BLAS", _bind_numpy)
    if case.device != "cuda":
        raise Unsupported(f"there is no vendor library for {case.device}")
    os.environ["NVIDIA_TF32_OVERRIDE"] = "0"
    for library in (through_cupy, through_torch):
        try:
            return library()
        except (ImportError, OSError, RuntimeError):
            continue
    raise Unsupported(
        f"cuBLAS needs CuPy or a CUDA build of PyTorch; run {install_command('cublas')}"
    )


def through_cupy() -> Kernel:
    importlib.import_module("cupy").cuda.device.get_cublas_handle()
    return Kernel("cuBLAS (CuPy)", _bind_cupy, splits_k=True)


def through_torch() -> Kernel:
    torch = importlib.import_module("torch")
    if not torch.cuda.is_available():
        raise ImportError("this PyTorch has no CUDA")
    torch.set_float32_matmul_precision("highest")
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    return Kernel("cuBLAS (PyTorch)", _bind_torch, splits_k=True)


def _bind_numpy(operands: Operands) -> Product:
    left, right = operands.factors(operands.a.buffer, operands.b.buffer)
    c, summed = operands.c.buffer.copy(), operands.problem.types.accumulator

    def start() -> None:
        factors = left.astype(summed, copy=False), right.astype(summed, copy=False)
        np.matmul(*factors, out=c[operands.c.extent])

    return Product(start, lambda: c)


def _bind_torch(operands: Operands) -> Product:
    torch = importlib.import_module("torch")
    a, b, c = (
        torch.from_numpy(each.buffer).cuda() for each in (operands.a, operands.b, operands.c)
    )
    left, right = operands.factors(a, b)
    out = c[operands.c.extent]
    return Product(
        lambda: torch.mm(left.to(c.dtype), right.to(c.dtype), out=out),
        lambda: c.cpu().numpy(),
        torch.cuda.current_stream().cuda_stream,
    )


def _bind_cupy(operands: Operands) -> Product:
    """Calls cuBLAS itself, because `cupy.matmul` would copy a matrix that has a margin."""
    cupy = importlib.import_module("cupy")
    cublas = importlib.import_module("cupy_backends.cuda.libs.cublas")
    problem, handle = operands.problem, cupy.cuda.device.get_cublas_handle()
    a, b, c = (cupy.asarray(each.buffer) for each in (operands.a, operands.b, operands.c))
    element = {"float32": 0, "float64": 1, "float16": 2}[problem.types.output]  # cudaDataType
    double = problem.dtype == "float64"
    compute = cublas.CUBLAS_COMPUTE_64F if double else cublas.CUBLAS_COMPUTE_32F
    scalars = np.array([1, 0], problem.types.accumulator)
    turns = [cublas.CUBLAS_OP_T if each == "t" else cublas.CUBLAS_OP_N for each in problem.layout]

    def described(matrix: Any) -> tuple[int, int, int]:
        return matrix.data.ptr, element, matrix.shape[1]

    def start() -> None:
        x, y = (a, b) if a.dtype == c.dtype else (a.astype(c.dtype), b.astype(c.dtype))
        one = scalars.ctypes.data
        cublas.gemmEx(
            *(handle, *turns, problem.m, problem.n, problem.k),
            *(one, *described(x), *described(y), one + scalars.itemsize, *described(c)),
            *(compute, cublas.CUBLAS_GEMM_DEFAULT),
        )

    return Product(start, c.get, cupy.cuda.get_current_stream().ptr)
