"""Scripted motion that is set, or started again, in the middle of a run."""

import numpy as np
import pytest
from scenes import scene_of, sheet

from clothsim import Simulation, save_snapshot
from clothsim.cli import main

LIFT = [{"time": 0.1, "move": (0, 0.3, 0)}]
SPHERE = {"shape": "sphere", "position": (0, -2, 0)}

pytestmark = pytest.mark.filterwarnings("error:.*will jump")


@pytest.fixture
def running(fastest):
    scene = scene_of(sheet(3, pins=[{"vertices": [0]}]), colliders=[SPHERE])
    with Simulation(scene, *fastest) as simulation:
        for _ in range(12):
            simulation.step()
        yield simulation


@pytest.mark.parametrize("name", ["collider.0", "cloth.0.pins.0"])
@pytest.mark.parametrize(("key", "value"), [("keyframes", LIFT), ("spin", (0, 90, 0))])
def test_motion_that_the_clock_has_passed_is_warned_of(running, name, key, value):
    with pytest.warns(match=rf"{name} will jump.* 0\.2 s.*restart_clock") as caught:
        running.set(f"{name}.{key}", value)
    assert caught[0].filename == __file__
    running.set("collider.0.position", (0, -3, 0))  # The same script is no news.
    with pytest.warns(match=f"{name} will jump to the pose for 0 s"):
        running.restart_clock()


def test_keyframes_that_lie_ahead_need_no_warning(running):
    running.set("collider.0.keyframes", [{"time": 0.2}, {"time": 0.3, "move": (0, 0.3, 0)}])
    running.step()
    assert running.collider_poses[0, 1, 3] == pytest.approx(-1.95)


def test_after_a_restart_keyframes_play_from_their_start(running):
    running.restart_clock()
    running.set("collider.0.keyframes", LIFT)
    running.step()
    assert (running.frame, running.collider_poses[0, 1, 3]) == (1, pytest.approx(-1.95))


def test_a_restart_leaves_sewing_and_gusts_alone(fastest):
    scene = scene_of(sheet(3), sheet(3, position=(1.1, 0, 0)), wind=(3, 1, 0), sewing_time=0.05)
    scene = scene.model_validate(dict(scene) | {"seam": [{"cloths": (0, 1), "vertices": [(2, 0)]}]})
    ends = []
    for restarts in ((), (4, 7)):
        with Simulation(scene, *fastest) as simulation:
            for frame in range(10):
                if frame in restarts:
                    simulation.restart_clock()
                simulation.step()
            ends.append(simulation.positions)
    assert simulation.frame == 3
    np.testing.assert_array_equal(*ends)


def test_the_command_line_warns_and_restarts(running, tmp_path, capsys):
    path, out = tmp_path / "a.snapshot", tmp_path / "a.npz"
    save_snapshot(running.scene, running.snapshot(), path)
    pins = "cloth.0.pins=[{vertices=[8], keyframes=[{time=0.1, move=[0, 0.3, 0]}]}]"
    for flags, rise in (([], 0.3), (["--restart-clock"], 0.05)):
        assert not main(["run", str(path), "--set", pins, "--frames=1", f"--out={out}", *flags])
        assert ("use --restart-clock" in capsys.readouterr().err) == (not flags)
        moved = np.load(out)["positions"][-1, 8] - running.positions[8]
        np.testing.assert_allclose(moved, (0, rise, 0), atol=1e-5)
