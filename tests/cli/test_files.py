"""Meshes in, animations and snapshots out, from the command line."""

import itertools
import re
import signal
from types import SimpleNamespace

import numpy as np
import pytest
from mesh_files import dirty_patch, halves, obj_text, patch, read_obj

from clothsim import Simulation, load_snapshot
from clothsim.cli import main

SMALL = ["benchmark", "--resolution", "6"]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*words):
    return main(["run", "--backend", "numpy", *map(str, words)])


def positions_in(name):
    with np.load(name) as stored:
        return stored["positions"]


def test_a_bare_mesh_is_repaired_fitted_and_lands_on_the_floor(tmp_path, capsys):
    positions, quads, _ = patch(3, 2)
    (tmp_path / "a.obj").write_text(obj_text(positions * [120, 0, 120], quads))
    words = ["--substeps", 6, "--set", "world.self_collision=false", "--set", "world.air_density=0"]
    assert run("a.obj", *words, "--frames", 25, "--out", "a.npz") == 0
    printed = capsys.readouterr()
    assert "a.obj: triangulated 2 polygons" in printed.err and "scaled by 0.01" in printed.err
    assert printed.out.startswith("Wrote a.npz") and len(printed.out.splitlines()) == 1
    heights = positions_in("a.npz")[..., 1]
    np.testing.assert_allclose(heights[0], 0.075)
    np.testing.assert_allclose(heights[-1], 0.002, atol=5e-4)


def test_a_body_on_the_command_line_holds_the_cloth_up(tmp_path):
    positions, quads, _ = patch(3, 3)
    z_up = (positions * [1, 0, 1])[:, [2, 0, 1]]
    (tmp_path / "cloth.obj").write_text(obj_text(z_up / 2 + [0.05, 0.05, 1.01], quads))
    steps = np.vstack([z_up + np.array([0, 0, 1]), z_up])
    (tmp_path / "body.obj").write_text(obj_text(steps, [*halves(quads), *halves(quads) + 9]))
    words = ["--collider", "body.obj", "--set", "cloth.up=z", "--substeps", 6, "--frames", 12]
    assert run("cloth.obj", *words, "--out", "a.npz") == 0
    np.testing.assert_allclose(positions_in("a.npz")[-1, :, 1], 1.002, atol=1e-3)


def test_a_point_cache_named_after_its_mesh_spares_it_and_matches_the_run(tmp_path, capsys):
    path = dirty_patch(tmp_path)[0]
    before, words = path.read_bytes(), ["patch.obj", "--substeps", 2, "--frames", 2, "--out"]
    assert run(*words, "patch.pc2") == run(*words, "a.npz") == 0
    assert "Wrote patch.pc2 and patch.pc2.obj" in capsys.readouterr().out
    assert path.read_bytes() == before
    cache = np.fromfile("patch.pc2", "<f4", offset=32).reshape(3, 17, 3)
    with np.load("a.npz") as stored:
        expected = stored["positions"][:, stored["triangles"]]
    np.testing.assert_array_equal(cache[:, read_obj(path)[1]], expected)


def test_a_run_in_three_parts_is_the_run_in_one():
    assert run(*SMALL, "--frames", 9, "--out", "whole.npz") == 0
    assert run(*SMALL, "--frames", 2, "--out", "a.glb", "--snapshot", "a.snapshot") == 0
    assert run("a.snapshot", "--frames", 3, "--out", "a.snapshot") == 0
    assert run("a.snapshot", "--frames", 4, "--out", "rest.npz") == 0
    np.testing.assert_array_equal(positions_in("rest.npz"), positions_in("whole.npz")[5:])


@pytest.mark.parametrize("words", [["a.snapshot"], ["a.pc2", "--snapshot", "a.snapshot"]])
def test_an_interrupted_run_saves_where_it_had_got_to(monkeypatch, words):
    step = Simulation.step

    def interrupted_step(simulation):
        step(simulation)
        if simulation.frame == 3:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Simulation, "step", interrupted_step)
    assert run(*SMALL, "--out", *words) == 130
    assert load_snapshot("a.snapshot")[1].frame == 3


@pytest.mark.parametrize("error", [MemoryError(), ImportError("a.so: failed to map segment")])
def test_running_out_of_memory_is_a_message_and_keeps_the_frames(monkeypatch, capsys, error):
    step = Simulation.step

    def greedy_step(simulation):
        if simulation.frame == 2:
            raise error
        step(simulation)

    monkeypatch.setattr(Simulation, "step", greedy_step)
    assert run(*SMALL, "--out", "a.npz") == 2
    assert "out of memory" in capsys.readouterr().err and len(np.load("a.partial.npy")) == 3


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["gone.obj"], "cannot read gone.obj"),
        (["gone.snapshot"], "cannot read gone.snapshot"),
        (["shirt.fbx"], ".obj, .ply"),
        (["--collider", "gone.stl"], "cannot read gone.stl"),
        (["--snapshot", "end.txt"], "end the name in .snapshot"),
        (["--out", "a.snapshot", "--snapshot", "b.snapshot"], "leave out --snapshot"),
        (["--out", "a.snapshot", "--still"], "leave out --include and --still"),
        (["--out", "a.snapshot", "--include", "camera"], "leave out --include and --still"),
    ],
)
def test_bad_files_are_refused_before_any_work(tmp_path, capsys, words, cause):
    assert run("--out", "a.glb", *words) == 2
    assert cause in capsys.readouterr().err and not list(tmp_path.iterdir())


def test_an_interrupt_before_the_first_frame_spares_the_old_file(tmp_path, monkeypatch):
    read = Simulation.read_positions
    monkeypatch.setattr(
        Simulation, "read_positions", lambda it: signal.raise_signal(signal.SIGINT) or read(it)
    )
    (tmp_path / "a.npz").write_bytes(b"precious")
    assert run(*SMALL, "--out", "a.npz") == 130
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"precious"]


def test_too_few_substeps_are_reported_with_the_number_needed(capsys):
    words = ["flag", "--resolution", 6, "--set", "world.self_collision=false", "--frames", 0]
    assert run(*words, "--substeps", 1, "--out", "a.npz") == 0
    needed = re.search(r"--substeps (\d+) delivers it all", capsys.readouterr().err)[1]
    assert run(*words, "--substeps", needed, "--out", "a.npz") == 0
    assert capsys.readouterr().err == ""


def test_a_steps_time_is_stored_in_milliseconds(monkeypatch):
    clock = SimpleNamespace(perf_counter=itertools.count(step=0.25).__next__)
    monkeypatch.setattr("clothsim.filming.shots.time", clock)
    assert run(*SMALL, "--frames", 2, "--out", "a.npz") == 0
    with np.load("a.npz") as stored:
        assert stored["frame_ms"].tolist() == [250, 250]


def test_a_name_is_not_taken_for_markup_on_a_terminal(monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    assert run(*SMALL, "--frames", 1, "--out", "[red]a.npz") == 0
    assert "[red]a.partial.npy" in capsys.readouterr().err
