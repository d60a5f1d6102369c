"""Kernels that are wrong on purpose must fail, and the timer must time what it says."""

import csv

import numpy as np
import pytest

from clothsim.bench.gemm import timer
from clothsim.bench.gemm.case import Case, Problem
from clothsim.bench.gemm.dump import dump_output
from clothsim.bench.gemm.measure import measure_kernel
from clothsim.bench.gemm.providers import Kernel, Product
from clothsim.bench.gemm.runner import as_row


def measured(spoil=lambda c, left, right: None, dtype="float32"):
    """Of a right product, after which `spoil` may change C's whole buffer."""

    def bind(operands):
        c = operands.c.buffer.copy()
        factors = operands.factors(operands.a.buffer, operands.b.buffer)
        left, right = (each.astype(operands.problem.types.accumulator) for each in factors)

        def start():
            c[operands.c.extent] = left @ right
            spoil(c, left, right)

        return Product(start, lambda: c)

    case = Case("tuned", "cpu", Problem(40, 30, 600, dtype))
    measurement = measure_kernel(Kernel("made up", bind), case, 0.0)
    return as_row(case, measurement), measurement.fault


def write(c, product):
    c[: product.shape[0], : product.shape[1]] = product


def drops_the_last_term(c, left, right):
    write(c, left[:, :-1] @ right[:-1])


def rounds_like_tf32(c, left, right):
    write(c, left.astype(np.float16).astype(np.float32) @ right)


def sums_in_float32(c, left, right):
    write(c, left.astype(np.float32) @ right.astype(np.float32))


def sums_in_float16(c, left, right):
    terms = (left[:, :, None] * right).astype(np.float16)
    write(c, np.cumsum(terms, axis=1)[:, -1])


def truncates_to_float16(c, left, right):
    write(c, ((left @ right).view(np.uint32) >> 13 << 13).view(np.float32))


def reads_signed_bytes(c, left, right):
    write(c, np.where(left > 127, left - 256, left) @ right)


def skips_a_corner(c, left, right):
    c.view(np.uint32)[left.shape[0] - 1, right.shape[1] - 1] = 2**32 - 1


def writes_a_row_too_many(c, left, right):
    c[: left.shape[0], right.shape[1]] = 0


def writes_a_column_too_many(c, left, right):
    c[left.shape[0], 0] = 0


def makes_a_nan(c, left, right):
    c[2, 3] = np.nan


def is_wrong_only_at_the_timed_size(c, left, right):
    c[7, 11] += left.shape[1] == 600


@pytest.mark.parametrize(
    ("spoil", "dtype", "reason"),
    [
        (drops_the_last_term, "float32", "times the limit"),
        (drops_the_last_term, "float16", "times the limit"),
        (drops_the_last_term, "uint16", "times the limit"),
        (rounds_like_tf32, "float32", "times the limit"),
        (sums_in_float32, "float64", "times the limit"),
        (sums_in_float16, "float16", "times the limit"),
        (truncates_to_float16, "float16", "times the limit"),
        (reads_signed_bytes, "uint8", "times the limit"),
        (skips_a_corner, "float32", "not written, the first at C[61, 55]"),
        (writes_a_row_too_many, "float32", "outside C, the first at C[62, 0]"),
        (writes_a_column_too_many, "float16", "outside C, the first at C[0, 56]"),
        (makes_a_nan, "float32", "C[3, 2]"),
        (is_wrong_only_at_the_timed_size, "float32", "C[11, 7] of 40×30×600"),
    ],
)
def test_a_wrong_kernel_fails_and_gets_no_time(spoil, dtype, reason):
    row, _ = measured(spoil, dtype)
    assert (row.status, row.median_ms, row.gflops) == ("failed", None, None)
    assert reason in row.reason


def test_a_right_kernel_passes():
    row, fault = measured()
    assert (row.status, fault) == ("ok", None)
    assert 0 < row.max_error < 1e-6
    assert row.gflops == pytest.approx(2 * 40 * 30 * 600 / (row.median_ms / 1000) / 1e9)


def test_a_failure_shows_and_dumps_the_worst_element(tmp_path):
    def spoil(c, left, right):
        c[9, 4] = 1234.5

    _, fault = measured(spoil)
    assert "[1234.5]" in fault.excerpt
    earlier = dump_output(fault.output, tmp_path)
    path = dump_output(fault.output, tmp_path)
    assert path != earlier
    with path.open(newline="") as file:
        assert list(csv.DictReader(file))[4]["9"] == "1234.5"


def test_iterations_fall_with_the_cube_of_the_size():
    counts = [timer.iterations(Problem(n, n, n), "cuda") for n in (512, 1024, 2048, 8192)]
    assert counts == [2560, 320, 40, 10]


@pytest.mark.parametrize(("seconds", "samples"), [(0.001, 20), (0.4, 5), (5.0, 3)])
def test_the_timer_waits_for_queued_work_and_stops_a_slow_provider(seconds, samples, monkeypatch):
    now, queued = [0.0], []

    def wait():
        now[0] += sum(queued)
        queued.clear()

    monkeypatch.setattr(timer.time, "perf_counter", lambda: now[0])
    timing = timer.time_product(Product(lambda: queued.append(seconds), None, wait=wait), 100)
    assert (timing.median_ms, timing.samples) == (pytest.approx(1000 * seconds), samples)
