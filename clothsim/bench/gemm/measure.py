"""What happens to one case in a child process."""

import time
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from clothsim.bench.gemm import providers
from clothsim.bench.gemm.case import Case, Problem
from clothsim.bench.gemm.providers import Kernel, Unsupported
from clothsim.bench.gemm.timer import iterations, time_product
from clothsim.bench.gemm.verification import Expectation, Fault, footprint_checks
from clothsim.bench.timing import Timing


@dataclass(frozen=True)
class Measurement:
    kernel: str = ""
    compile_seconds: float = 0.0
    timing: Timing | None = None
    """Only a right result has one."""
    max_error: float | None = None
    fault: Fault | None = None
    skip_reason: str = ""


def precompile(case: Case) -> float:
    """Fill the kernel cache, and return the seconds that it took."""
    began = time.perf_counter()
    with suppress(Unsupported):  # Measuring gives the reason.
        providers.precompile(case)
    return time.perf_counter() - began


def measure(case: Case) -> Measurement:
    began = time.perf_counter()
    try:
        kernel = providers.build(case)
    except Unsupported as reason:
        return Measurement(skip_reason=str(reason))
    return measure_kernel(kernel, case, time.perf_counter() - began)


def measure_kernel(kernel: Kernel, case: Case, compile_seconds: float) -> Measurement:
    """Check the footprints, time the product, and check the output that the timed runs left."""
    for index, expectation in enumerate(footprint_checks(case.problem)):
        began = time.perf_counter()
        product = kernel.bind(expectation.operands)
        product.start()
        if index == 0:  # Taichi and cuBLAS prepare a kernel at its first launch.
            compile_seconds += time.perf_counter() - began
        verdict = expectation.judge(product.read(), kernel.splits_k)
        if verdict.fault:
            return Measurement(
                kernel.description, compile_seconds, None, verdict.max_error, verdict.fault
            )
    expectation = _expectation(case.problem)
    product = kernel.bind(expectation.operands)
    timing = time_product(product, iterations(case.problem, case.device))
    verdict = expectation.judge(product.read(), kernel.splits_k)
    kept = None if verdict.fault else timing
    return Measurement(kernel.description, compile_seconds, kept, verdict.max_error, verdict.fault)


@lru_cache(maxsize=1)
def _expectation(problem: Problem) -> Expectation:
    """The cases of one problem follow each other, and share its float64 product."""
    return Expectation(problem)
