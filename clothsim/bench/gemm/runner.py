"""Compiles the cases on every core, then measures them one at a time."""

import contextlib
import queue
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace

from clothsim.backends.hardware import memory_bytes, usable_cores
from clothsim.bench.gemm.case import Case, Problem
from clothsim.bench.gemm.measure import Measurement, measure, precompile
from clothsim.bench.gemm.providers import PROVIDERS
from clothsim.bench.gemm.rows import GemmRow, skipped_row
from clothsim.bench.gemm.verification import Fault
from clothsim.processes.isolation import CallFailed, IsolatedProcess

Announce = Callable[[str, int, int], None]
"""Takes what is happening, and which step of how many it is."""

_PATIENCE_SECONDS = 600  # A large tile compiles for minutes.
_PATIENCE_SECONDS_PER_OPERATION = 1e-8  # five products at 0.5 GFLOP/s
_COMPILER_BYTES = 2 * 2**30


def run_cases(
    cases: Sequence[Case], announce: Announce
) -> Generator[tuple[GemmRow, Fault | None], None, None]:
    """Yield each row as it finishes. Close the generator to stop early."""
    runnable = [case for case in cases if not case.skip_reason]
    compiled = _compile_all(runnable, announce)
    process, step = None, 0
    with contextlib.ExitStack() as processes:
        for case in cases:
            if case.skip_reason:
                yield skipped_row(case, case.skip_reason), None
                continue
            step += 1
            announce(str(case), step, len(runnable))
            if process is None or not process.alive:
                process = processes.enter_context(IsolatedProcess())
            row, fault = _run_case(case, process, compiled.get(_variant(case), 0.0))
            if row.status == "failed":
                # A wrong kernel may have damaged the device's memory, so the next starts afresh.
                process.close()
            yield row, fault


def _run_case(
    case: Case, process: IsolatedProcess, compiled: float | CallFailed
) -> tuple[GemmRow, Fault | None]:
    if isinstance(compiled, CallFailed):
        return replace(skipped_row(case, f"it did not compile: {compiled}"), status="failed"), None
    patience = _PATIENCE_SECONDS + _PATIENCE_SECONDS_PER_OPERATION * case.problem.operations
    try:
        measurement = process.submit(measure, case)(patience)
    except CallFailed as failure:
        return replace(skipped_row(case, str(failure)), status="failed"), None
    return as_row(case, measurement, compiled), measurement.fault


def as_row(case: Case, measurement: Measurement, precompile_seconds: float = 0.0) -> GemmRow:
    row = skipped_row(case, measurement.skip_reason)
    if measurement.skip_reason:
        return row
    row = replace(
        row,
        kernel=measurement.kernel,
        max_error=measurement.max_error,
        compile_seconds=measurement.compile_seconds + precompile_seconds,
    )
    if measurement.fault:
        return replace(row, status="failed", reason=measurement.fault.reason)
    timing = measurement.timing
    assert timing
    return replace(
        row,
        status="ok",
        median_ms=timing.median_ms,
        spread_ms=timing.spread_ms,
        samples=timing.samples,
        gflops=case.problem.operations / timing.median_ms / 1e6,
    )


def _variant(case: Case) -> Case:
    """The same for cases that share a kernel: a tile's serves every size."""
    if not case.tile:
        return case
    return replace(case, problem=Problem(1, 1, 1, case.problem.dtype, case.problem.layout))


def _compile_all(cases: Sequence[Case], announce: Announce) -> dict[Case, float | CallFailed]:
    """The seconds that each variant took, or why it failed. Nothing is timed meanwhile."""
    variants = [*dict.fromkeys(_variant(c) for c in cases if PROVIDERS[c.provider].precompiles)]
    if len(variants) < 2:
        return {}
    # The slowest first, so that no core is left with one at the end.
    variants.sort(key=lambda case: -_work_per_thread(case))
    affordable = (memory_bytes() or 4 * _COMPILER_BYTES) // _COMPILER_BYTES
    idle: queue.SimpleQueue[IsolatedProcess] = queue.SimpleQueue()
    workers = max(1, min(usable_cores(), affordable, len(variants)))
    threads = ThreadPoolExecutor(workers)

    def compile_one(case: Case) -> float | CallFailed:
        process = idle.get()
        if not process.alive:
            process = processes.enter_context(IsolatedProcess())
        try:
            return process.submit(precompile, case)(_PATIENCE_SECONDS)
        except CallFailed as failure:
            return failure
        finally:
            idle.put(process)

    results = {}
    with contextlib.ExitStack() as processes:
        try:
            for _ in range(workers):
                idle.put(processes.enter_context(IsolatedProcess()))
            announce("compiling", 0, len(variants))
            pending = {threads.submit(compile_one, case): case for case in variants}
            for done in as_completed(pending):
                results[pending[done]] = done.result()
                announce("compiling", len(results), len(variants))
        finally:
            # Ending the processes, as the stack does next, is what frees the waiting threads.
            threads.shutdown(wait=False, cancel_futures=True)
    return results


def _work_per_thread(case: Case) -> float:
    return case.tile.m * case.tile.n * case.tile.k / case.tile.block if case.tile else 0
