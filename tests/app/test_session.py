"""A session with real worker processes and no window."""

import os
import subprocess
import sys
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from app.desktop import stalled, wait_for

from clothsim import Simulation, load_scene
from clothsim.app.documents.exporting import Export
from clothsim.app.notices import Notices
from clothsim.app.session import Session
from clothsim.app.undo import UndoHistory
from clothsim.app.worker.client import Worker
from clothsim.app.worker.comparison import Comparison, Row
from clothsim.app.worker.messages import Hold, SaveSnapshot, Start
from clothsim.app.worker.ring import FrameRing
from clothsim.model.editing import with_resolution, with_values


@pytest.fixture
def falling(sheet):
    """A paused session of a sheet in free fall, whose state tells its time."""
    values = {"cloth.0.pins": [], "world.drag": 0, "world.air_density": 0}
    session = Session(with_values(load_scene(sheet), values), "numpy", "cpu", Notices())
    session.set_paused(True)
    until(session, lambda: session.frame)
    yield session
    session.close()


def until(session, condition):
    """Poll until the condition holds; return the frames that came meanwhile."""
    frames = []
    wait_for(lambda: frames.extend(session.poll()) or condition(), "the session")
    return frames


def step(session, count):
    frames = []
    for _ in range(count):
        session.step()
        frames += wait_for(lambda: list(session.poll()), "a frame")
    return frames


def test_every_frame_arrives_as_the_simulation_made_it(falling):
    frames = step(falling, 20)  # More than the ring holds.
    assert len(frames) == 20
    with Simulation(falling.scene, "numpy") as simulation:
        for frame in frames:
            simulation.step()
            assert frame.number == simulation.frame
            np.testing.assert_array_equal(frame.positions, simulation.positions)


def test_a_worker_may_take_its_ring_with_it_as_on_windows(sheet, monkeypatch):
    def attach_too_late(*ring):
        with suppress(FileNotFoundError):
            FrameRing(*ring).close()  # Elsewhere, this is what removes its name.
        worker._process.kill(0.2)
        return FrameRing(*ring)

    monkeypatch.setattr("clothsim.app.worker.client.FrameRing", attach_too_late)
    session = Session(load_scene(sheet), "numpy", "cpu", Notices())
    worker = session.incoming
    assert not until(session, lambda: worker.failure)
    monkeypatch.undo()
    assert until(session, lambda: session.frame)
    session.close()


def test_motion_and_edits_outlive_the_worker(falling):
    before, last = (frame.positions for frame in step(falling, 30)[-2:])
    psutil.Process(falling.worker.pid).kill()
    until(falling, lambda: falling.worker is None)
    falling.edit(with_values(falling.scene, {"world.gravity": [0, 0, 0]}))
    until(falling, lambda: falling.frame.simulation_seconds is None)
    assert falling.frame.number == 30
    step(falling, 1)
    assert (last - before)[:, 1].max() < -0.07
    np.testing.assert_allclose(falling.frame.positions - last, last - before, atol=1e-4)


def test_a_burst_of_meshes_and_a_stale_grab_end_in_the_last_mesh(falling):
    for resolution in (20, 5, 14, 4):
        falling.edit(with_resolution(falling.scene, resolution))
        falling.hold(Hold(80, (0, 0, 0)))
        falling.step()
    until(falling, lambda: len(falling.frame.positions) == 16)
    assert len(falling.mesh.assembly.positions) == 16
    assert falling.worker.failure is None


def test_a_refused_switch_leaves_the_run_alone(falling, capsys):
    worker = falling.worker
    falling.switch("numpy", "cuda")
    until(falling, lambda: falling.incoming is None)
    assert "Could not start" in capsys.readouterr().err
    assert falling.worker is worker
    assert len(step(falling, 2)) == 2


def test_an_edit_that_is_refused_or_kills_the_worker_is_taken_back(falling):
    good = falling.scene
    falling.edit(with_values(good, {"cloth.0.pins": [{"box": [(5, 5, 5), (6, 6, 6)]}]}))
    until(falling, lambda: falling.scene == good)
    psutil.Process(falling.worker.pid).suspend()
    falling.edit(with_resolution(good, 5))
    psutil.Process(falling.worker.pid).kill()
    until(falling, lambda: falling.worker is None)
    assert falling.scene == good and not falling.unsaved


def test_a_restart_is_not_lost_in_a_burst_of_edits(falling):
    step(falling, 2)
    with stalled(falling.worker.pid):
        falling.edit(falling.scene, restart=True)
        falling.edit(with_values(falling.scene, {"world.drag": 1}))
    until(falling, lambda: falling.shown_scene == falling.scene)
    assert falling.frame.number == 0


def test_an_edit_after_an_undo_replaces_what_was_undone(falling):
    history, start = UndoHistory(falling), falling.scene
    for drag in (1, 2):
        falling.edit(with_values(start, {"world.drag": drag}))
        history.note()
        assert not history.can_redo
        history.undo()
        assert falling.scene == start and not history.can_undo


def test_an_export_ends_when_the_cloth_is_replaced(falling, tmp_path):
    export = Export(falling, Notices())
    export.start(tmp_path / "take.npz")
    step(falling, 1)
    export.add_frame()
    falling.edit(with_values(falling.scene, {"cloth.0.grid.size": 2}))
    until(falling, lambda: falling.shown_scene == falling.scene)
    export.add_frame()
    assert export.writer is None
    assert len(np.load(tmp_path / "take.npz")["positions"]) == 2


def test_the_comparison_asks_for_each_rows_own_backend_and_device(sheet):
    comparison = Comparison(load_scene(sheet), None)
    comparison.rows = rows = [Row("wrap", "cpu"), Row("numpy", "cuda")]
    wait_for(lambda: comparison.poll() or comparison.current is None, "the comparison")
    assert "wrap" in rows[0].failure and "cuda" in rows[1].failure


def test_a_snapshot_saves_the_edits_made_before_it(falling, tmp_path):
    before, after = (with_values(falling.scene, {"world.drag": drag}) for drag in (1, 2))
    falling.edit(before)
    falling.send(SaveSnapshot(tmp_path / "now.snapshot"))
    falling.edit(after)
    until(falling, lambda: falling.shown_scene == after)
    assert falling.unsaved
    falling.edit(before)
    assert not falling.unsaved


def test_a_scene_is_fitted_once_and_only_when_the_device_has_been_timed():
    notices = Notices()
    session = Session(load_scene(), "numpy", "auto", notices, fit=True)
    try:
        session.set_paused(True)
        session.open(load_scene("drape"), fit=True)
        assert session.scene.resolution == 48 and session.live_resolution is None
        until(session, lambda: session.frame)
        assert len(session.frame.positions) == 15 * 15
        assert session.scene.resolution == session.shown_scene.resolution == 15
        assert session.first_scene == load_scene()
        assert not session.unsaved
        session.open(load_scene("drape"), fit=True)
        assert notices.current()[-1].text == "Resolution lowered from 48 to 15 for NumPy on CPU"
        session.open(session.first_scene, fit=True)
        until(session, lambda: session.shown_scene.resolution == 10)
        assert not session.unsaved
        session.edit(with_resolution(session.scene, 6))
        until(session, lambda: session.shown_scene.resolution == 6)
        psutil.Process(session.worker.pid).kill()
        until(session, lambda: session.incoming and session.incoming.resolved)
        assert session.scene.resolution == 6 and session.unsaved
    finally:
        session.close()


def test_a_running_worker_is_timed_when_a_scene_first_needs_it(sheet, tmp_path, monkeypatch):
    for variable in ("XDG_STATE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(variable, str(tmp_path))
    session = Session(load_scene(sheet), "numpy", "cpu", Notices())
    try:
        session.set_paused(True)
        until(session, lambda: session.frame)
        session.open(load_scene(), fit=True)
        assert session.scene.resolution == 32
        until(session, lambda: session.shown_scene.resolution == 10)
        assert session.live_resolution == 10 and not session.unsaved
    finally:
        session.close()


def test_a_provisional_device_is_timed_against_its_rival_once(falling, monkeypatch):
    answers, started = [None, ("taichi", "metal")], []
    contest = SimpleNamespace(poll=lambda: answers.pop(0) if answers else None, close=lambda: None)
    monkeypatch.setattr("clothsim.app.session.Contest", lambda: started.append(1) or contest)
    list(falling.poll())
    assert not started
    falling.worker.is_provisional, falling.worker.live_resolution = True, 10
    for _ in range(3):
        list(falling.poll())
    (notice,) = falling._notices.current()
    assert notice.text.startswith("Taichi on Metal is faster") and len(started) == 1


def test_a_worker_says_how_far_its_kernels_are(sheet):
    pytest.importorskip("warp")
    worker = Worker(Start(load_scene(sheet), "warp", "cpu", calibrate=False))
    try:
        wait_for(lambda: worker.receive() or worker.ready or worker.failure, "the worker")
        assert worker.ready and 0.5 < worker.compiled < 1
    finally:
        worker.close()


FORKING = """
import os, signal, sys, time
from clothsim import load_scene
from clothsim.app.worker.client import Worker
from clothsim.app.worker.messages import Start
from clothsim.cli.interrupts import termination_as_interrupt

with termination_as_interrupt():
    worker = Worker(Start(load_scene(sys.argv[1]), sys.argv[2], "cpu"))
assert open(f"/proc/{worker.pid}/cmdline").read() == open("/proc/self/cmdline").read()
while not (worker.ready or worker.failure):
    time.sleep(0.01)
    worker.receive()
assert worker.ready
"""


def after_forking(script, sheet, backend, **environment):
    if sys.platform != "linux":
        pytest.skip("only Linux forks")
    command = [sys.executable, "-c", FORKING + script, sheet, backend]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_forked_worker_keeps_its_compiled_kernels(sheet, tmp_path):
    pytest.importorskip("taichi")
    script = "worker.dismiss(); worker._deadline += 60; worker.close()"
    after_forking(script, sheet, "taichi", TI_OFFLINE_CACHE_FILE_PATH=str(tmp_path / "cache"))
    assert list((tmp_path / "cache").rglob("*.tic"))


def test_a_forked_worker_is_terminated_in_silence(sheet):
    script = "os.kill(worker.pid, signal.SIGTERM); worker._process.kill(60); worker.close()"
    after_forking(script, sheet, "numpy")


def test_a_garment_is_not_softened_while_it_is_put_on():
    panel = {"grid": {"size": (0.3, 0.06), "vertices": (11, 3)}, "rotate": (90, 0, 0)}
    cloths = [panel | {"position": (0, 0, z), "fabric": "cotton"} for z in (0.2, -0.2)]
    seam = {"cloths": (0, 1), "sides": ("left", "left")}
    body = {"shape": "sphere", "radius": 0.05}
    world = {"self_collision": False}
    scene = load_scene({"world": world, "cloth": cloths, "seam": [seam], "collider": [body]})
    session = Session(scene, "numpy", "cpu", Notices())
    try:
        session.set_paused(True)
        until(session, lambda: session.frame)
        delivery = step(session, 1)[0].delivery
    finally:
        session.close()
    assert delivery.substeps == delivery.needed_substeps > 32
