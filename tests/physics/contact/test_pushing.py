"""Contact that is pushed: by colliders, pins, wind and the hand, and in a moving frame."""

import re
from pathlib import Path

import numpy as np
import pytest
from physics.contact.hard_scenes import outcome
from scenes import VACUUM, WEIGHTLESS, cube, edge_strains, run, scene_of, sheet, with_speed

from clothsim import Simulation, load_scene
from clothsim.geometry.measures import crossings

CASES = Path(__file__).with_name("cases")
NAMES = sorted(path.stem for path in CASES.glob("*.toml"))
QUICK = ("twins", "press")
FLOOR = {"shape": "plane"}


def crossed(simulation):
    return len(crossings(simulation.positions, simulation.triangles))


@pytest.mark.slow(
    *(f"{name}-cpu-{case}" for name in ("numpy", "taichi") for case in NAMES if case not in QUICK),
    "numpy-cpu-press",
)
@pytest.mark.parametrize("name", NAMES)
def test_a_hard_case_holds(target, name):
    """A case's `expect` line bounds the crossings, and at the end the strain and the heights."""
    path = CASES / f"{name}.toml"
    line = re.search(r"# expect:(.*)", path.read_text())[1]
    limits = {key: float(value) for key, value in re.findall(r"(\w+)=(\S+)", line)}
    with Simulation(load_scene(path), *target) as simulation:
        start, counts = simulation.positions, []
        for _ in range(int(limits.pop("frames"))):
            simulation.step()
            counts.append(crossed(simulation))
        end, triangles = simulation.positions, simulation.triangles
    found = {
        "worst": max(counts),
        "last": counts[-1],
        "strain": edge_strains(end, start, triangles).max(),
        "below": end[:, 1].max(),
        "bottom": end[:, 1].min(),
    }
    assert end[:, 1].max() >= limits.pop("top", -np.inf)
    assert {key: found[key] for key in limits if found[key] > limits[key]} == {}


@pytest.mark.parametrize("seed", [0, 2, 3, 22])
def test_a_random_hard_scene_does_not_cross(fastest, seed):
    assert outcome(seed, fastest) == (0, 0, 0, 0)


@pytest.mark.parametrize("shape", ["sphere", "mesh"])
def test_a_frame_that_moves_at_30_metres_a_second_changes_nothing(fastest, shape):
    """A collider drives one sheet into another, which is pinned."""

    def path(velocity):
        def carried(own=(0, 0, 0)):
            return [{"time": 1, "move": tuple(np.add(velocity, own))}]

        pins = [{"vertices": [0, 7], "keyframes": carried()}]
        cloths = sheet(7, size=0.4), sheet(8, size=0.4, position=(0, 0.01, 0), pins=pins)
        pusher = {"radius": 0.1} if shape == "sphere" else {"mesh": cube(0.2)}
        pusher |= {"shape": shape, "position": (0.01, -0.12, 0.02), "keyframes": carried((0, 1, 0))}
        scene = scene_of(*cloths, colliders=[pusher], self_collision=True, **WEIGHTLESS)
        with Simulation(scene, *fastest) as simulation:
            with_speed(simulation, velocity)
            steps = [simulation.step_and_read().copy() for _ in range(8)]
        return steps - np.outer(np.arange(1, 9) / 60, velocity)[:, None]

    at_rest = path(np.zeros(3))
    assert at_rest[-1, 49:, 1].max() > 0.1
    assert np.abs(path(np.array([18.0, -24.0, 0])) - at_rest).max() < 1e-3


def test_a_hard_impact_of_thin_sheets_keeps_momentum_beside_cloth_at_rest(fastest):
    thin = {"thickness": 0.0003}
    cloths = (
        sheet(6, size=0.3, fabric=thin),
        sheet(6, size=0.3, fabric=thin, rotate=(10, 30, 0), position=(0, 0.1, 0)),
        sheet(6, size=0.3, fabric=thin, position=(2, 0, 0)),
    )
    with Simulation(scene_of(*cloths, self_collision=True, **WEIGHTLESS), *fastest) as simulation:
        with_speed(simulation, np.repeat([(3, 0, 0), (3, -8, 0), (0, 0, 0)], 36, axis=0))
        for _ in range(10):
            simulation.step()
            assert not crossed(simulation)
        weights = np.bincount(simulation.triangles.ravel())[:72]
        mean = np.average(simulation.velocities[:72], axis=0, weights=weights)
    assert mean == pytest.approx((3, -4, 0), abs=0.04)


@pytest.mark.parametrize("by", ["collider", "pin", "hand"])
def test_a_push_passes_through_four_thin_layers(fastest, by):
    pins = [{"vertices": list(range(36))}] if by == "pin" else []
    cloths = [
        sheet(
            6 + k,
            size=0.4,
            position=(0, 0.002 * k, 0),
            fabric={"thickness": 0.0005},
            pins=[] if k else pins,
        )
        for k in range(4)
    ]
    ball = {"shape": "sphere", "radius": 0.1, "position": (0, -0.11, 0)}
    scene = scene_of(*cloths, colliders=[ball], self_collision=True, **WEIGHTLESS)
    with Simulation(scene, *fastest) as simulation:
        if by == "hand":
            simulation.grab(14)
            simulation.drag((0, 0.5, 0))
        else:
            getattr(simulation, f"move_{by}")(0, (0, 0.5, 0))
        for _ in range(12):
            simulation.step()
            assert not crossed(simulation)
        assert simulation.positions[-81:, 1].max() > 0.3


@pytest.mark.parametrize(
    "jaw",
    [{"shape": "box", "size": 0.2}, {"shape": "mesh", "mesh": cube(0.2)}],
    ids=["box", "mesh"],
)
@pytest.mark.parametrize("gap", [0.002, 0.0])
def test_crushed_layers_stay_whole_and_are_as_before_once_released(fastest, jaw, gap):
    cloths = [sheet(9 + k, size=0.4, position=(0, 0.002 + 0.004 * k, 0)) for k in range(3)]
    down = (0, gap - 0.05, 0)
    keyframes = [{"time": 0.2, "move": down}, {"time": 0.4, "move": down}, {"time": 0.6}]
    press = jaw | {"position": (0, 0.15, 0), "keyframes": keyframes}
    scene = scene_of(*cloths, colliders=[FLOOR, press], self_collision=True, drag=5)
    with Simulation(scene, *fastest) as simulation:
        start = simulation.positions
        for _ in range(75):
            simulation.step()
            assert (
                np.abs(edge_strains(simulation.positions, start, simulation.triangles)).max() < 0.2
            )
        assert not crossed(simulation)
        # A layer may have slid, and then overhangs the others.
        layers = np.split(simulation.positions[:, 1], [81, 181])
        assert [np.quantile(each, 0.7) for each in layers] == pytest.approx(
            [0.002, 0.006, 0.01], abs=5e-4
        )


def test_a_collider_slips_through_cloth_that_it_would_stretch_without_end(fastest):
    rim = [k for k in range(81) if k // 9 in (0, 8) or k % 9 in (0, 8)]
    ball = {"shape": "sphere", "radius": 0.1, "position": (0, -0.2, 0)}
    ball["keyframes"] = [{"time": 1, "move": (0, 3, 0)}]
    scene = scene_of(sheet(9, size=0.4, pins=[{"vertices": rim}]), colliders=[ball], drag=5)
    heights = run(scene, fastest, 90)[:, :, 1].max(axis=1)
    assert 0.2 < heights.max() < 1
    assert heights[-1] < 0.01


def test_the_pace_rises_in_an_impact_and_falls_below_the_substeps_at_rest(fastest):
    cloths = sheet(24, size=0.4, position=(0, 0.002, 0)), sheet(24, size=0.3, position=(0, 0.05, 0))
    scene = scene_of(*cloths, colliders=[FLOOR], self_collision=True, **VACUUM | {"drag": 5})
    with Simulation(scene, *fastest) as simulation:
        with_speed(simulation, np.repeat([(0, 0, 0), (0, -25, 0)], 24**2, axis=0))
        steps = []
        for _ in range(60):
            simulation.step()
            steps.append(simulation.contact_steps)
        assert not crossed(simulation)
        assert max(steps) > simulation.delivery.substeps >= 2 * steps[-1] - 1


@pytest.mark.slow
def test_a_minute_of_rough_dragging_in_real_time_leaves_no_tangle(fastest):
    random = np.random.default_rng(0)
    with Simulation(load_scene("default"), *fastest) as simulation:
        simulation.substep_limit = 16
        start = simulation.positions
        for frame in range(3600):
            if frame % 90 == 0:
                simulation.grab(int(random.integers(len(start))))
            if frame % 10 == 0:
                simulation.drag(start.mean(axis=0) + random.uniform(-0.8, 0.8, 3))
            simulation.step()
        simulation.release()
        for _ in range(180):
            simulation.step()
        assert not crossed(simulation)
