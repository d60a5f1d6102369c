"""`clothsim bench` from end to end."""

import csv
import importlib.util
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from clothsim.bench.cloth import peers, runner, workload
from clothsim.cli import main

COMMAND = [sys.executable, "-c", "import sys, clothsim.cli as c; sys.exit(c.main())", "bench"]
NUMPY = ["bench", "--backend", "numpy", "--sizes", "8"]


@pytest.mark.skipif(not peers.source_file("warp"), reason="warp-lang is not installed")
def test_every_cpu_backend_and_its_peer_is_timed_and_right(tmp_path, capsys):
    import warp

    warp.init()
    marker = Path(warp.config.kernel_cache_dir) / f"wp_marker_{os.getpid()}"
    marker.mkdir()
    files = ["--json", str(tmp_path / "a.json"), "--csv", str(tmp_path / "a.csv")]
    backends = list(filter(importlib.util.find_spec, ["warp", "numpy", "taichi"]))
    chosen = ["--backend", ",".join(backends), "--device", "cpu", "--sizes", "32"]
    code = main(["bench", "cloth", "--peers", *chosen, *files])
    marker.rmdir()  # raises if upstream emptied the user's kernel cache
    table = capsys.readouterr().out
    assert code == 0, table

    report = json.loads((tmp_path / "a.json").read_text())
    assert (report["version"], report["complete"]) == (1, True)
    assert report["machine"]["cores"] >= 1
    assert report["versions"]["numpy"] == np.__version__
    rows = {(row["provider"], row["backend"]): row for row in report["results"]}
    for backend in backends:
        ours, theirs = rows["clothsim", backend], rows["upstream", backend]
        for row in (ours, theirs):
            assert row["status"] == "ok"
            assert 0 < row["max_error"] < 1e-4
        assert ours["speedup"] == theirs["median_ms"] / ours["median_ms"]
        assert f"{theirs['max_error']:.1e}" in table
    with (tmp_path / "a.csv").open(newline="", encoding="utf-8") as file:
        saved = [line["median_ms"] for line in csv.DictReader(file)]
    assert saved == [str(row["median_ms"] or "") for row in report["results"]]


def test_a_wrong_result_is_a_failed_row_and_a_failed_command(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(workload, "STIFFNESS", 900.0)  # only the reference, in this process, moves
    new, old = tmp_path / "new.json", tmp_path / "old.csv"
    old.write_text("earlier results")
    assert main([*NUMPY, "--json", str(new), "--csv", str(old)]) == 1
    assert "failed: numpy cpu at 8²" in capsys.readouterr().out
    assert [row["status"] for row in json.loads(new.read_text())["results"]] == ["failed"]
    assert old.read_text() == "earlier results"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--backend", "wrap"], "unknown backend"),
        (["--backend", ","], "empty"),
        (["--device", "cuda"], "numpy has no cuda"),
        (["--sizes", "big"], "32,64"),
        (["--sizes", "1"], "out of range"),
        (["--sizes", "100000"], "out of range"),
        (["--json", "nowhere/a.json"], "no folder"),
        (["--json", "a", "--csv", "./a"], "same file"),
    ],
)
def test_bad_input_is_refused_before_any_work(words, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(runner, "run_providers", lambda *_: pytest.fail("the work began"))
    assert main([*NUMPY, *words]) == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_keeps_finished_rows_and_leaves_no_process(tmp_path):
    words = ["--backend", "numpy", "--sizes", "8,700", "--json", tmp_path / "a.json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, *words], **pipes) as bench:
        assert any("700x700" in line for line in bench.stderr)
        children = psutil.Process(bench.pid).children(recursive=True)
        # Python's own helper holds the pipes, so `communicate` is what waits for its end.
        children = [each for each in children if "resource_tracker" not in each.cmdline()[-1]]
        bench.send_signal(signal.SIGINT)
        table, errors = bench.communicate(timeout=60)
    assert bench.returncode == 130
    assert "8²" in table
    assert "Traceback" not in errors
    assert children
    assert not any(child.is_running() for child in children)
    report = json.loads((tmp_path / "a.json").read_text())
    assert not report["complete"]
    assert [(row["size"], row["status"]) for row in report["results"]] == [(8, "ok")]
