"""Timing, verdicts and reports, on made-up providers whose right answers are known."""

import os
import time
from dataclasses import replace

import numpy as np
import pytest

from clothsim.backends.registry import Availability
from clothsim.bench import report, survey
from clothsim.bench.cloth import plan, runner, workload
from clothsim.bench.cloth.measure import Measurement, time_frames
from clothsim.bench.cloth.plan import Provider
from clothsim.bench.cloth.reference import Reference
from clothsim.bench.cloth.rows import ClothRow, with_speedups
from clothsim.bench.timing import Timing, summarise
from clothsim.errors import ClothsimError

NUMPY = Provider("clothsim", "numpy", "cpu", (4, 5, 6))
NO_GPU = [
    Availability("warp", "cuda", False, "no driver", "", False),
    Availability("warp", "cpu", True, "", "a CPU", False),
    Availability("numpy", "cpu", True, "", "a CPU", False),
]


def measurement(size, frame=10, gravity=9.81):
    positions = Reference().positions(size, frame, gravity).astype(np.float32)
    return Measurement(Timing(1.0, 0.1, 8), 0.5, frame, positions, True)


class FakeIntegrator:
    """Owns the clock, and reuses one buffer as the real ones do. It holds the frame's number."""

    def __init__(self, frame_seconds):
        self.frame_seconds, self.now, self.buffer = frame_seconds, 0.0, np.zeros(1)

    def step(self):
        self.buffer += 1
        self.now += {1: 7.0, 2: 3.0}.get(self.buffer[0], self.frame_seconds)
        return self.buffer


@pytest.mark.parametrize(
    ("frame_seconds", "last_checkable", "checked", "frames"),
    [(0.01, 60, 60, 60), (0.01, 10, 10, 60), (1.0, 60, 5, 5), (0.001, 60, 60, 255)],
)
def test_compile_and_warm_up_are_not_timed(frame_seconds, last_checkable, checked, frames):
    fake = FakeIntegrator(frame_seconds)
    result = time_frames(fake.step, last_checkable, 0.0, lambda: fake.now)
    assert result.compile_seconds == 7
    assert result.timing.median_ms == pytest.approx(1000 * frame_seconds)
    assert result.timing.samples == frames - 2
    assert result.checked_frame == result.positions[0] == checked


def test_an_outlier_moves_neither_median_nor_spread():
    assert summarise([0.001, 0.002, 0.003, 0.004, 9.0]) == Timing(3, 1, 5)


def test_a_right_result_passes():
    row = runner.judge(NUMPY, 8, measurement(8), Reference())
    assert (row.status, row.median_ms, row.checked_frame) == ("ok", 1.0, 10)
    assert row.max_error < 1e-6


@pytest.mark.parametrize("fault", ["one vertex", "nan", "late nan", "shape", "frame", "stiffness"])
def test_a_wrong_result_fails(fault, monkeypatch):
    result = measurement(8)
    if fault in ("one vertex", "nan"):
        result.positions[37, 2] += 2e-4 if fault == "one vertex" else np.nan
    elif fault == "late nan":
        result = replace(result, stayed_finite=False)
    elif fault == "shape":
        result = measurement(9)
    elif fault == "frame":
        result = replace(result, checked_frame=11)
    else:
        with monkeypatch.context() as patch:
            patch.setattr(workload, "STIFFNESS", 950.0)
            result = measurement(8)
    row = runner.judge(NUMPY, 8, result, Reference())
    assert row.status == "failed"
    assert row.reason
    assert "NaN" not in report.as_json(report.new_report([row], complete=True))


def test_only_upstream_numpy_is_allowed_its_gravity():
    result = measurement(32, 60, gravity=9.8)
    assert runner.judge(replace(NUMPY, name="upstream"), 32, result, Reference()).status == "ok"
    assert runner.judge(NUMPY, 32, result, Reference()).status == "failed"


def crash_at_five(provider, size):
    return os._exit(3) if size == 5 else measurement(size)


def hang_at_five(provider, size):
    return time.sleep(600) if size == 5 else measurement(size)


def statuses_with(fault, monkeypatch, announce=lambda provider, size: None):
    """Runs with a function of this file in place of the real measurement."""
    monkeypatch.setattr(runner, "measure", fault)
    rows = runner.run_providers([NUMPY, replace(NUMPY, device="other", sizes=(4,))], announce)
    return [row.status for row in rows]


def test_a_crash_costs_one_row(monkeypatch):
    assert statuses_with(crash_at_five, monkeypatch) == ["ok", "failed", "ok", "ok"]


def test_a_hang_costs_the_rest_of_one_provider(monkeypatch):
    def announce(provider, size):
        monkeypatch.setattr(runner, "_PATIENCE_SECONDS", 0.2 if size == 5 else 120)

    assert statuses_with(hang_at_five, monkeypatch, announce) == ["ok", "failed", "skipped", "ok"]


def test_a_speedup_needs_two_right_results_of_the_same_work():
    def row(provider, size, median_ms, status="ok"):
        common = {"backend": "warp", "device": "cpu", "size": size, "status": status}
        return ClothRow(provider=provider, median_ms=median_ms, **common)

    rows = [row("clothsim", 32, 2), row("clothsim", 64, 2, "failed"), row("clothsim", 128, 2)]
    rows += [row("upstream", 32, 9), row("upstream", 64, 9), row("upstream", 128, 9, "failed")]
    assert [row.speedup for row in with_speedups(rows)] == [4.5, *[None] * 5]


def test_only_a_real_gpu_gets_the_large_sizes():
    gpu = Availability("warp", "cuda", True, "", "a GPU", True)
    software = Availability("taichi", "vulkan", True, "", "llvmpipe", False)
    assert [p.sizes[-1] for p in plan.plan([gpu, software], [], False)] == [2048, 128]
    assert [p.sizes for p in plan.plan([gpu, software], [48], False)] == [(48,), (48,)]


@pytest.mark.parametrize(
    ("backends", "devices", "cause"),
    [
        (["wrap"], [], "unknown backend 'wrap'"),
        ([], ["tpu"], "unknown device 'tpu'"),
        ([], ["cuda"], "no driver"),
        (["warp"], ["cpu", "cuda"], "no driver"),
        (["numpy"], ["cuda"], "numpy has no cuda"),
    ],
)
def test_what_is_named_runs_or_is_refused(monkeypatch, backends, devices, cause):
    monkeypatch.setattr(survey, "_probe_apart", lambda _: NO_GPU)
    with pytest.raises(ClothsimError, match=cause):
        survey.survey(backends, devices)


def test_what_is_not_named_is_skipped_with_its_reason(monkeypatch):
    monkeypatch.setattr(survey, "_probe_apart", lambda _: NO_GPU)
    providers = plan.plan(survey.survey(["warp"], []), [32], False)
    (row,) = runner.run_providers(providers[:1], print)
    assert (row.device, row.status, row.reason) == ("cuda", "skipped", "no driver")
