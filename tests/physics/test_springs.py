import functools

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scenes import VACUUM, edge_strains, fan, run, scene_of, sheet

from clothsim import Simulation, Snapshot, load_scene
from clothsim.model.controls import cloth_controls, world_controls
from clothsim.model.editing import with_resolution, with_values
from clothsim.physics.system import System


@pytest.mark.slow("vulkan")
def test_benchmark_matches_the_reference_trajectory_and_repeats_its_bits(any_target, shared):
    with np.load(shared / "reference" / "benchmark-32.npz") as reference:
        frames, expected = reference["frames"], reference["positions"]
    first, second = (run(load_scene("benchmark"), any_target, 60) for _ in range(2))
    assert np.abs(first[frames] - expected).max() < 1e-4
    assert first.tobytes() == second.tobytes()


def scattered_reference(positions, springs, pinned, frames, stiffness=1000, damping=2):
    """Semi-implicit Euler in float64, a spring at a time: nothing in common with the gathers."""
    x, v = positions.astype(np.float64), np.zeros(positions.shape)
    start, end = np.transpose(springs)
    rest = np.linalg.norm(x[end] - x[start], axis=1, keepdims=True)
    for _ in range(frames * 32):
        span = x[end] - x[start]
        length = np.linalg.norm(span, axis=1, keepdims=True)
        rate = ((v[end] - v[start]) * span).sum(axis=1, keepdims=True) / length
        pull = (stiffness * (length - rest) + damping * rate) * span / length
        force = np.zeros_like(x)
        np.add.at(force, start, pull)
        np.subtract.at(force, end, pull)
        v += (force / 0.1 + (0, -9.81, 0)) / (60 * 32)
        v[pinned] = 0
        x += v / (60 * 32)
    return x


SPRINGS = {"model": "springs", "springs": {"stiffness": 1000, "damping": 2, "vertex_mass": 0.1}}


@pytest.mark.parametrize("stencil", [True, False], ids=["stencil", "network"])
@pytest.mark.parametrize(("columns", "rows"), [(7, 5), (2, 2), (3, 9)])
def test_grids_match_a_float64_reference(target, monkeypatch, columns, rows, stencil):
    monkeypatch.setattr(
        "clothsim.simulation.driver.System", functools.partial(System, allow_stencil=stencil)
    )
    cloth = sheet(columns, rows, (0.6, 0.5), pins=[{"vertices": [0]}], scale=1.5, **SPRINGS)
    path = run(scene_of(cloth, substeps=32, **VACUUM), target, 15)
    cells = [(column, row) for row in range(rows) for column in range(columns)]
    springs = [
        (one, other)
        for one, (a, b) in enumerate(cells)
        for other, (c, d) in enumerate(cells[:one])
        if sorted((abs(a - c), abs(b - d))) in ([0, 1], [0, 2], [1, 1])
    ]
    assert np.abs(path[-1] - scattered_reference(path[0], springs, [0], 15)).max() < 2e-5


def test_a_vertex_with_many_springs_sums_them_all(target):
    cloth = {"mesh": fan(20), "pins": [{"vertices": [1, 11]}], **SPRINGS}
    path = run(scene_of(cloth, substeps=32, **VACUUM), target, 15)
    springs = [(0, 1 + k) for k in range(20)]
    springs += [(1 + k, 1 + (k + apart) % 20) for k in range(20) for apart in (1, 2)]
    assert np.abs(path[-1] - scattered_reference(path[0], springs, [1, 11], 15)).max() < 2e-5


def test_too_few_substeps_soften_and_the_number_offered_cures_it(target):
    scene = with_values(with_resolution(load_scene("benchmark"), 8), {"world.substeps": 2})
    simulation = Simulation(scene, *target)
    assert simulation.delivery.softened
    assert simulation.delivery.stiffness_share < 0.5
    needed = simulation.delivery.needed_substeps
    simulation.set("world.substeps", needed - 1)
    assert simulation.delivery.damping_share < 1
    simulation.set("world.substeps", needed)
    assert not simulation.delivery.softened
    assert simulation.delivery.stiffness_share == simulation.delivery.damping_share == 1


def at_share(control, share):
    if not control.logarithmic or share == 0:
        return control.minimum + share * (control.maximum - control.minimum)
    lowest = control.minimum or control.maximum * 1e-5
    return lowest * (control.maximum / lowest) ** share


SLIDERS = [
    "stiffness",
    "damping",
    "bending",
    "density",
    "substeps",
    "gravity",
    "wind",
    "gusts",
    "resolution",
]
SHARES = st.sampled_from([0.0, 1.0]) | st.floats(0, 1)


def check_sliders_stay_bounded(scene, target, shares, most_work):
    for name, share in shares.items():
        for control in world_controls(scene) + cloth_controls(scene, 0):
            if control.name == name:
                scene = control.apply(scene, at_share(control, share))
    # Substeps and resolution each cover their whole range, but both at once would take hours.
    while scene.resolution > 4 and scene.world.substeps * scene.resolution**2 > most_work:
        scene = with_resolution(scene, max(4, scene.resolution * 3 // 4))
    simulation = Simulation(scene, *target)
    rest = simulation.positions
    (body,) = simulation._driver.system.bodies(simulation.scene)
    masses, stiffness = body.masses, body.stiffness
    size = np.linalg.norm(np.ptp(rest, axis=0))
    load = masses.sum() * np.linalg.norm(scene.world.gravity)
    load += 2 * size**2 * (2 * np.linalg.norm(scene.world.wind)) ** 2
    # Twice the static stretch of the whole load on one weak spring a row, as when dropped.
    reach = 3 * size + 4 * load / stiffness
    for _ in range(600):
        assert np.linalg.norm(simulation.step_and_read() - rest, axis=1).max() < reach


@pytest.mark.slow("springs-default")
@pytest.mark.parametrize("name", ["benchmark", "default"])
@pytest.mark.parametrize("model", ["springs", "shell"])
@settings(max_examples=10)
@given(shares=st.fixed_dictionaries(dict.fromkeys(SLIDERS, SHARES)))
@example(
    shares=dict.fromkeys(SLIDERS, 1.0)
    | {"substeps": 0, "damping": 0, "density": 0, "resolution": 0.5}
)
@example(shares=dict.fromkeys(SLIDERS, 1.0) | {"substeps": 0.3, "resolution": 0.3})
def test_no_slider_position_blows_the_cloth_up(name, model, shares):
    scene = with_values(load_scene(name), {"cloth.model": model})
    on_gpu = Simulation(with_resolution(scene, 4)).device != "cpu"
    work = 512**2 if on_gpu else 30_000 if (name, model) == ("benchmark", "springs") else 3000
    if name == "default":  # In a storm at one substep it ties itself in knots, which are costly.
        work = 1500 if on_gpu else 150
    check_sliders_stay_bounded(scene, ("auto", "auto"), shares, work)


@settings(max_examples=3)
@given(shares=st.fixed_dictionaries(dict.fromkeys(["stiffness", "damping"], SHARES)))
@example(shares={"stiffness": 1, "damping": 0})
def test_every_backend_stays_bounded_at_one_substep(target, shares):
    shares = shares | {"gravity": 1, "substeps": 0, "resolution": 0.2}
    check_sliders_stay_bounded(load_scene("benchmark"), target, shares, 1000)


def test_undamped_softened_springs_do_not_heat_up():
    cloth = sheet(16, model="springs", springs={"stiffness": 1e5, "damping": 0})
    simulation = Simulation(scene_of(cloth, substeps=10, gravity=(0, 0, 0), **VACUUM))
    moment = simulation.snapshot()
    moment.velocities[:] = np.random.default_rng(0).normal(size=moment.velocities.shape)
    simulation.restore(moment)
    for _ in range(600):
        simulation.step()
    assert np.square(simulation.velocities).sum() < np.square(moment.velocities).sum()
    strains = edge_strains(simulation.positions, moment.positions, simulation.triangles)
    assert np.median(np.abs(strains)) < 0.01


@pytest.mark.parametrize(
    ("columns", "rows", "substeps"), [(301, 287, 16), (45, 70, 21), (130, 9, 2), (33, 33, 1)]
)
def test_the_stencil_in_tiles_matches_the_general_path(
    target, monkeypatch, columns, rows, substeps
):
    if target[1] == "cpu":
        columns, rows = columns // 3, rows // 3
    pins = [{"vertices": [0, columns * (rows // 2) + 7], "spin": (0, 0, 40)}]
    springs = {"stiffness": 10 * substeps, "damping": 0.1, "vertex_mass": 0.1}
    cloth = sheet(columns, rows, 3, model="springs", springs=springs, pins=pins)
    velocities = np.random.default_rng(0).normal(0, 0.02, (columns * rows, 3))
    ends = []
    for stencil in (True, False):
        monkeypatch.setattr(
            "clothsim.simulation.driver.System", functools.partial(System, allow_stencil=stencil)
        )
        simulation = Simulation(scene_of(cloth, substeps=substeps, drag=1, **VACUUM), *target)
        simulation.restore(Snapshot(0, simulation.positions, velocities))
        simulation.step()
        ends.append(simulation.step_and_read().copy())
    assert np.abs(ends[0] - ends[1]).max() < 1e-5
