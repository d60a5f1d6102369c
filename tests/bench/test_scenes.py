"""`bench scenes`: what it plans, measures, judges and reports."""

import csv
import importlib.util
import json
import re
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clothsim import ClothsimError, load_scene
from clothsim.backends.registry import Availability, availability
from clothsim.bench.scenes import runner
from clothsim.bench.scenes.measure import Measurement, measure
from clothsim.bench.scenes.memory import MemoryWatch
from clothsim.bench.scenes.peers import PEERS, start
from clothsim.bench.scenes.plan import Job, Request, plan
from clothsim.bench.scenes.view import KIND
from clothsim.bench.scenes.workloads import build_scene
from clothsim.cli import main
from clothsim.extras import install_command
from clothsim.model.assembly import assemble
from clothsim.processes.isolation import CallFailed

HANG = Job("hang", 6, "clothsim", "numpy", "cpu", 60)
DRAPE = replace(HANG, scene="drape")
GPU = Availability("warp", "cuda", True, accelerated=True)
CPU = Availability("warp", "cpu", True)


def at_rest(job):
    return assemble(build_scene(job.scene, job.size, None)).positions.copy()


def measured(*samples, seconds=(0.002,) * 59):
    return Measurement("settings", 1.0, list(seconds), list(samples), {"forces": 1.0}, 100.0, None)


def hung(extension):
    return measured(at_rest(HANG) * np.float32([1, 1 + extension, 1]))


def test_hang_is_timed_found_right_saved_and_compared(tmp_path, capsys):
    files = {flag: tmp_path / f"a.{flag}" for flag in ("json", "csv", "html")}
    words = ["--scenes", "hang", "--sizes", "6", "--backend", "numpy"]
    assert main(["bench", "scenes", *words, *(f"--{k}={path}" for k, path in files.items())]) == 0
    (row,) = json.loads(files["json"].read_text())["results"]
    assert (row["status"], row["vertices"], row["frames"]) == ("ok", 36, 60)
    assert row["extension"] == pytest.approx(0.981e-3, rel=0.01)
    assert set(row["stage_ms"]) == {"forces", "integration"}
    assert sum(row["stage_ms"].values()) == pytest.approx(row["median_ms"])
    assert row["settings"] in capsys.readouterr().out
    with files["csv"].open(newline="", encoding="utf-8") as file:
        assert float(next(csv.DictReader(file))["stage_ms.forces"]) == row["stage_ms"]["forces"]
    assert "hang 6²" in files["html"].read_text(encoding="utf-8")
    assert main(["bench", "compare", str(files["json"]), str(files["json"])]) == 0
    assert "0 of 1 rows changed" in capsys.readouterr().out


def test_a_scene_with_contact_reports_its_stages_and_crossings(fastest):
    job = Job("drape", 8, "clothsim", *fastest, frames=12)
    row = runner.judge(job, measure(job))
    assert (row.status, row.crossings, row.stretch_error) == ("ok", 0, None)
    assert set(row.stage_ms) == {"forces", "integration", "search", "contact"}
    assert 0 < row.strain_p99 <= row.strain_max < 0.1


def test_a_slow_run_stops_early_and_claims_no_stretch():
    job = replace(HANG, substeps=2, most_seconds=1e-9)
    row = runner.judge(job, measure(job))
    assert (row.status, row.frames, row.stretch_error) == ("ok", 2, None)
    assert re.fullmatch(r"2 substeps, .*% of the stiffness; stopped short of 60 .*", row.settings)


def test_a_wrong_stretch_fails_us_and_is_only_a_figure_for_others():
    assert runner.judge(HANG, hung(0.99e-3)).status == "ok"
    assert runner.judge(HANG, hung(1.01e-3)).status == "failed"
    for job in (replace(HANG, provider="newton-vbd"), replace(HANG, substeps=3)):
        row = runner.judge(job, hung(2 * 0.981e-3))
        assert (row.status, row.stretch_error) == ("ok", pytest.approx(1, abs=1e-3))


def test_a_crossing_that_heals_still_counts():
    pierced = at_rest(DRAPE)
    pierced[[0, 1]] = (-0.13, 0.7, 0.04), (-0.13, 0.5, 0.04)
    row = runner.judge(DRAPE, measured(pierced, at_rest(DRAPE)))
    assert row.status == "failed"
    assert row.crossings > 0


def test_a_crossing_fails_the_shirt_too():
    job = replace(HANG, scene="shirt", size=None)
    pierced = at_rest(job)
    assert runner.judge(job, measured(pierced)).status == "ok"
    sleeve = np.flatnonzero(np.isclose(pierced[:, 2], 0.06))
    pierced[sleeve[np.abs(pierced[sleeve, 0]).argmin()], 2] = 0.15  # Through the front.
    pierced[sleeve, 0] *= 0.7
    assert "pass through" in runner.judge(job, measured(pierced)).reason


@pytest.mark.parametrize("fault", [np.nan, 1e3])
def test_a_blow_up_fails_anyone(fault):
    positions = at_rest(DRAPE)
    positions[7] = fault
    row = runner.judge(replace(DRAPE, provider="mujoco-flex"), measured(positions))
    assert row.status == "failed"
    assert KIND.sections([row])[0].notes[-1].text.endswith(row.reason)


def test_a_crash_costs_one_row_and_a_ratio_uses_the_frames_that_both_ran(monkeypatch):
    answers = [
        measured(at_rest(DRAPE), seconds=[0.001] * 3 + [0.1] * 56),
        None,
        measured(at_rest(DRAPE), seconds=[0.007] * 3),
    ]

    def wait(self, timeout):
        if (answer := answers.pop(0)) is None:
            raise CallFailed("the process died")
        return answer

    monkeypatch.setattr(runner.IsolatedProcess, "submit", lambda self, *_: wait.__get__(self))
    jobs = [DRAPE, *(replace(DRAPE, provider=name) for name in ("newton-vbd", "mujoco-flex"))]
    rows = list(runner.run_jobs(jobs, lambda job: None))
    assert [row.status for row in rows] == ["ok", "failed", "ok"]
    assert [row.time_ratio for row in rows] == [None, None, pytest.approx(7)]
    assert KIND.sections(rows)[0].table.lines[-1].cells[-1] == "7.00×"


def test_one_slow_frame_shows_in_the_mean_and_the_ratio_of_means(monkeypatch):
    answers = [measured(at_rest(DRAPE), seconds=[0.001] * 49 + [each]) for each in (0.051, 0.001)]
    monkeypatch.setattr(runner.IsolatedProcess, "submit", lambda *_: lambda _: answers.pop(0))
    jobs = [DRAPE, replace(DRAPE, provider="blender")]
    ours, peer = rows = list(runner.run_jobs(jobs, lambda job: None))
    figures = ours.median_ms, ours.mean_ms, ours.p95_ms, ours.worst_ms
    assert figures == pytest.approx((1, 2, 1, 51))
    assert (peer.time_ratio, peer.mean_ratio) == pytest.approx((1, 0.5))
    assert KIND.sections(rows)[0].table.lines[0].cells[2:5] == ["2.000", "1.000", "51.000"]


def test_woven_is_drape_in_shirting_and_a_garment_takes_a_spacing():
    fabric = build_scene("woven", 8, None).cloth[0].fabric
    assert (fabric.stretch, fabric.shear) == ((10_000, 10_000), 50)
    assert build_scene("walk", None, None, 0.04).cloth[0].spacing == 0.04


@given(name=st.sampled_from(["hang", "drape", "woven", "pile"]), half=st.integers(2, 512))
def test_a_size_means_its_square_in_vertices(name, half):
    assert build_scene(name, 2 * half, None).cloth[0].vertex_count == (2 * half) ** 2


def test_the_plan_follows_the_device_and_says_what_is_missing(monkeypatch):
    sizes = [(job.scene, job.size) for job in plan([GPU], Request())]
    assert sizes[:3] == [("hang", 128), ("drape", 128), ("woven", 128)]
    assert sizes[-2:] == [("shirt", None), ("walk", None)]
    assert [job.spacing for job in plan([GPU, CPU], Request(["walk"]))] == [0.01, None]
    jobs = plan([GPU], Request(["drape", "shirt"], spacing=0.03))
    assert [job.spacing for job in jobs] == [None, 0.03]
    assert [job.size for job in plan([CPU], Request(["pile", "shirt"], [8, 16]))] == [8, 16, None]

    monkeypatch.setitem(sys.modules, "newton", None)
    jobs = plan([GPU], Request(["hang", "pile"], with_peers=True))
    hanging = [name for name, peer in PEERS.items() if "hang" in peer.scenes]
    assert [job.provider for job in jobs] == ["clothsim", *hanging, "clothsim"]
    assert install_command("peers") in jobs[1].skip_reason
    assert "--device cpu" in jobs[-2].skip_reason

    torch = [Availability("torch", "cpu", True)]
    assert [bool(job.skip_reason) for job in plan(torch, Request())] == [False] + 7 * [True]
    with pytest.raises(ClothsimError, match="PyTorch has no contact"):
        plan(torch, Request(["drape"]))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can forget an earlier peak")
def test_the_peak_of_memory_sees_an_allocation():
    watch = MemoryWatch("cpu")
    watch.forget_set_up()
    watch.sample()
    before, held = watch.host_mebibytes, np.ones(200 * 2**20, np.uint8)
    watch.sample()
    del held
    watch.sample()
    assert watch.host_mebibytes - before == pytest.approx(200, abs=20)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("scenes --scenes drap", "drape"),
        ("scenes --sizes 3", "choose 4 to"),
        ("scenes --spacing 1cm", "--spacing"),
        ("scenes --spacing nan", "--spacing"),
        ("scenes --frames 0", "--frames"),
        ("scenes --substeps many", "--substeps"),
        ("scenes --backend wrap", "warp"),
        ("cloth --frames 9", "`bench scenes` does"),
    ],
)
def test_bad_input_is_refused(words, cause, capsys):
    assert main(["bench", *words.split()]) == 2
    assert cause in capsys.readouterr().err


@pytest.mark.slow("newton")
@pytest.mark.parametrize("name", PEERS)
def test_a_peer_is_given_the_same_fabric(name):
    if not importlib.util.find_spec(PEERS[name].package):
        pytest.skip(f"{PEERS[name].package} is not installed")
    device = PEERS[name].devices[-1]
    if not (found := availability("warp", device)).available:
        pytest.skip(found.reason)
    job = replace(HANG, size=8, provider=name, backend=PEERS[name].package, device=device)
    (row,) = runner.run_jobs([job], lambda job: None)
    assert row.extension == pytest.approx(0.981e-3, rel=0.02), row.reason


def test_blender_keeps_our_time_and_bends_like_the_elastica(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())  # Blender adds what would mislead a child.
    bpy = pytest.importorskip("bpy")
    falling = start("blender", build_scene("drape", 6, None), "cpu")
    heights = [float(falling.step()[0, 1]) for _ in range(9)]
    assert np.diff(heights, 2) * 60**2 == pytest.approx(-9.81, rel=0.01)

    length = 0.3 - 0.025 / 2  # from midway between the two pinned columns
    strip = {
        "grid": {"size": [0.3, 0.15], "vertices": [13, 7]},
        "fabric": {"bending": 0.2 * 9.81 * length**3 / 3, "damping": 0},
        "pins": [{"box": [(-1, -1, -1), (-0.12, 1, 1)]}],
    }
    scene = load_scene({"world": {"drag": 12, "self_collision": False}, "cloth": [strip]})
    solver = start("blender", scene, "cpu")
    bpy.data.objects["cloth"].modifiers[0].settings.quality = 80  # Its hinges are explicit.
    for _ in range(70):
        positions = solver.step()
    x, y, _ = positions[assemble(scene).positions[:, 0] > 0.149].mean(axis=0)
    assert -y / (x - 0.15 + length) == pytest.approx(0.3646, rel=0.05)
