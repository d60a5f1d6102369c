"""`clothsim bench gemm`: what it plans, and what it keeps when something goes wrong."""

import json
import os
import signal
import sys
from dataclasses import replace
from multiprocessing import resource_tracker
from pathlib import Path

import psutil
import pytest

from clothsim.backends.registry import Availability
from clothsim.bench import survey
from clothsim.bench.gemm import measure, providers, runner
from clothsim.bench.gemm.case import Case, Problem, Tile
from clothsim.bench.gemm.plan import Request, plan
from clothsim.cli import main

VENDOR = ["bench", "gemm", "--backend", "numpy"]


def pretend(monkeypatch, gpu):
    def probe(backends):
        entries = [Availability(name, "cpu", True, "", "a CPU") for name in backends]
        on_gpu = [name for name in backends if name != "numpy"]
        return entries + [Availability(name, "cuda", gpu, "no driver", "a GPU") for name in on_gpu]

    monkeypatch.setattr(survey, "_probe_apart", probe)


@pytest.fixture(autouse=True)
def _no_gpu(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    pretend(monkeypatch, gpu=False)


def results():
    return json.loads(Path("a.json").read_text())["results"]


def test_tiles_are_ranked_against_the_vendor(tmp_path, monkeypatch, capsys):
    pytest.importorskip("warp")
    monkeypatch.setattr(runner, "usable_cores", lambda: 1)  # Each compiler takes seconds to start.
    tiles = ["--tile-m", "16,512", "--tile-n", "128", "--tile-k", "8"]
    files = ["--json", "a.json", "--html", "a.html", "--plot", "a.png"]
    assert (
        main(["bench", "gemm", "--providers", "tile", "--sizes", "70x50x33", *tiles, *files]) == 0
    )
    vendor, tile, too_large = rows = results()
    assert [row["provider"] for row in rows] == ["vendor", "tile", "tile"]
    assert too_large["status"] == "skipped"
    assert "shared memory" in too_large["reason"]
    for row in (vendor, tile):
        assert (row["status"], row["m"], row["n"], row["k"]) == ("ok", 70, 50, 33)
        assert row["vendor_ratio"] == pytest.approx(vendor["median_ms"] / row["median_ms"])
    lines = capsys.readouterr().out.splitlines()
    shown = [line.split()[0].rstrip(":") for line in lines if "e-0" in line]
    assert shown == [row["provider"] for row in sorted(rows[:2], key=lambda r: r["median_ms"])]
    assert "tile 16×128×8" in (tmp_path / "a.html").read_text("utf-8")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def troubled(case):
    """Stands in for `measure` in the child process."""
    if case.problem.m == 2:
        os._exit(7)
    if case.problem.m == 4:
        os.kill(os.getppid(), signal.SIGINT)
        signal.pause()
    kernel = providers.build(case)
    if case.problem.m == 3:
        right = kernel.bind
        kernel = replace(kernel, bind=lambda given: replace(right(given), start=lambda: None))
    return measure.measure_kernel(kernel, case, 0.0)


def refuses_to_compile(case):
    if case.tile.m == 8:
        os._exit(7)
    return 1.5


@pytest.fixture
def _troubled(monkeypatch):
    monkeypatch.setattr(runner, "measure", troubled)


@pytest.mark.usefixtures("_troubled")
def test_a_crash_and_a_wrong_result_cost_only_their_rows(tmp_path, capsys):
    assert main([*VENDOR, "--sizes", "2,1,3", "--json", "a.json"]) == 1
    assert [row["status"] for row in results()] == ["failed", "ok", "failed"]
    printed = capsys.readouterr()
    assert "exit status 7" in printed.out
    assert "expected" in printed.err
    assert (tmp_path / "gemm-failure-1.csv").read_text().startswith("row,0,1,")


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.usefixtures("_troubled")
def test_ctrl_c_keeps_finished_rows_and_leaves_no_process(tmp_path):
    resource_tracker.ensure_running()  # Python's own helper, which ends with this process.
    before = set(psutil.Process().children())
    assert main([*VENDOR, "--sizes", "1,4,5", "--json", "a.json", "--html", "a.html"]) == 130
    assert [(row["m"], row["status"]) for row in results()] == [(1, "ok")]
    assert "interrupted" in (tmp_path / "a.html").read_text("utf-8")
    assert set(psutil.Process().children()) <= before


def test_a_compiler_that_dies_fails_only_its_variant(monkeypatch):
    monkeypatch.setattr(runner, "precompile", refuses_to_compile)
    monkeypatch.setattr(runner, "usable_cores", lambda: 1)
    cases = [Case("tile", "cpu", Problem(9, 9, 9), Tile(m, 4, 4, 1)) for m in (8, 4)]
    died, seconds = runner._compile_all(cases, lambda *_: None).values()
    assert "exit status 7" in str(died)
    assert seconds == 1.5


def test_the_full_sweep_has_144_tiles_on_a_gpu_and_48_where_there_are_no_blocks(monkeypatch):
    assert len({case.tile for case in plan(Request(full=True)) if case.tile}) == 48
    pretend(monkeypatch, gpu=True)
    cases = plan(Request(full=True))
    assert {(case.device, case.problem) for case in cases} == {("cuda", Problem(1024, 1024, 1024))}
    tiles = [case.tile for case in cases if case.tile]
    assert len(tiles) == len(set(tiles)) == 144
    assert [set(values) for values in zip(*tiles, strict=True)] == [
        *[{8, 16, 32, 64}] * 2,
        {8, 16, 64},
        {32, 64, 128},
    ]


def test_the_size_sweep_has_both_tile_widths_beside_the_vendor(monkeypatch):
    pretend(monkeypatch, gpu=True)
    cases = plan(Request(size_sweep=True))
    assert [c.problem.m for c in cases if c.provider == "vendor"] == [512, 1024, 2048, 4096, 8192]
    assert {case.tile[:2] for case in cases if case.tile} == {(64, 64), (128, 128)}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("gemm --types float8", "unknown type"),
        ("gemm --layouts xy", "unknown layout"),
        ("gemm --providers tiled", "'tile'"),
        ("gemm --providers taichi --backend warp", "runs on taichi"),
        ("gemm --device cuda", "no driver"),
        ("gemm --sizes 10x10", "MxNxK"),
        ("gemm --sizes 0", "at least 1"),
        ("gemm --sizes 900000", "GiB"),
        ("gemm --tile-k 0", "at least 1"),
        ("gemm --tile-m wide", "32,64"),
        ("gemm --block 48", "multiple of 32"),
        ("gemm --plot a.txt", ".png"),
        ("gemm --json a --html a", "same file"),
        ("gemm a.json", "`bench compare` does"),
        ("cloth --full", "`bench gemm` does"),
    ],
)
def test_bad_input_is_refused_before_any_work(words, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(runner, "run_cases", lambda *_: pytest.fail("the work began"))
    assert main(["bench", *words.split()]) == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
