"""Cloth against cloth: no crossings, no side effects, and the same bits every time."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scenes import VACUUM, WEIGHTLESS, run, scene_of, sheet, with_speed
from scipy.optimize import nnls

from clothsim import ClothsimError, Mesh, Simulation, Snapshot, load_scene
from clothsim.geometry.measures import crossings, edge_strains
from clothsim.geometry.topology import unique_edges
from clothsim.model.assembly import assemble
from clothsim.model.editing import with_resolution, with_values
from clothsim.physics.pace import Pace
from clothsim.physics.stages.contact import rows
from clothsim.physics.tables.contact import builder, lists
from clothsim.simulation.stepper import Stepper

FLOOR = {"shape": "plane"}


def colliding(*cloths, **world):
    return scene_of(*cloths, self_collision=True, **world)


def stack(columns=5, **world):
    """Three sheets that land on one another within a few frames."""
    sheets = [
        sheet(columns, size=0.3, rotate=(2 * k, 25 * k, 0), position=(0, 0.003 + 0.015 * k, 0))
        for k in range(3)
    ]
    return colliding(*sheets, colliders=[FLOOR], **VACUUM | world)


def test_the_judge_finds_a_crossing_and_only_that():
    points = np.array(
        [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0.2, 0.2, -1), (0.2, 0.2, 1), (0.3, 0.2, 1)]
    )
    triangles = np.array([(0, 1, 2), (3, 4, 5)], np.int32)
    assert crossings(points, triangles).tolist() == [[3, 4, 0, 1, 2], [3, 5, 0, 1, 2]]
    points[3:, 0] += 0.7
    assert not len(crossings(points, triangles))


@pytest.mark.parametrize(
    ("name", "columns", "frames", "substeps"),
    [
        ("drape", 24, 90, "auto"),
        ("drape", 48, 90, 20),
        ("pile", 10, 120, "auto"),
        ("layers", 14, 60, "auto"),
        ("twist", 20, 360, "auto"),
    ],
)
def test_the_standard_scenes_never_cross(fastest, name, columns, frames, substeps):
    scene = with_values(with_resolution(load_scene(name), columns), {"world.substeps": substeps})
    with Simulation(scene, *fastest) as simulation:
        start = simulation.positions
        for frame in range(1, frames + 1):
            simulation.step()
            if frame % 10 == 0:
                assert not len(crossings(simulation.positions, simulation.triangles))
        assert simulation.contact_count > 0
        if (name, substeps) == ("drape", "auto"):
            assert (
                np.quantile(edge_strains(simulation.positions, start, simulation.triangles), 0.99)
                < 0.02
            )


def test_a_drape_softened_for_real_time_stretches_under_five_percent(fastest):
    """The strain peaks in the impact, at frame 13."""
    scene = with_values(load_scene("drape"), {"world.substeps": 62, "world.air_density": 0})
    path, triangles = run(scene, fastest, 24), assemble(scene).triangles
    strains = np.abs([edge_strains(positions, path[0], triangles) for positions in path])
    assert np.quantile(strains, 0.99, axis=1).max() < 0.05
    assert not len(crossings(path[-1], triangles))


def test_layers_come_to_rest_a_thickness_apart(target):
    frames = 12 if target[0] == "numpy" else 90
    path = run(stack(drag=10), target, frames)
    assert path[-1, [12, 37, 62], 1] == pytest.approx([0.002, 0.006, 0.010], abs=5e-4)
    if frames > 12:
        assert np.abs(path[-1] - path[-2]).max() * 60 < 1e-3


def test_cloth_dragged_hard_across_itself_does_not_cross(fastest):
    scene = colliding(sheet(16, size=0.6, position=(0, 0.002, 0)), colliders=[FLOOR])
    random = np.random.default_rng(1)
    with Simulation(scene, *fastest) as simulation:
        for frame in range(96):
            if frame % 32 == 0:
                simulation.grab(int(random.integers(256)))
            if frame % 8 == 0:
                simulation.drag(random.uniform((-0.6, -0.1, -0.6), (0.6, 0.3, 0.6)))
            simulation.step()
            if frame % 4 == 3:
                assert not len(crossings(simulation.positions, simulation.triangles))


@pytest.mark.slow("numpy")
def test_free_fall_is_not_slowed(target):
    layers = [sheet(5, size=0.3, position=(0, 0.0045 * k, 0)) for k in range(2)]
    frames = 12 if target[0] == "numpy" else 90
    path = run(colliding(*layers, **VACUUM), target, frames)
    assert (path[0] - path[-1])[:, 1] == pytest.approx(9.81 / 2 * (frames / 60) ** 2, rel=0.005)


def test_thickness_beyond_the_cell_size_does_not_puff_cloth_up(fastest):
    path = run(colliding(sheet(12, size=0.1, fabric={"thickness": 0.03}), **WEIGHTLESS), fastest, 5)
    assert np.abs(path - path[0]).max() < 1e-6


@pytest.mark.parametrize(("degrees", "acceleration"), [(20, 0), (35, 1.609)])
def test_friction_between_cloths_is_coulombs(fastest, degrees, acceleration):
    angle, fabric = np.radians(degrees), {"friction": 0.5}
    ground = sheet(6, size=2.0, fabric=fabric, pins=[{"vertices": list(range(36))}])
    patch = sheet(4, size=0.3, fabric=fabric, position=(0.03, 0.004, 0.05))
    gravity = (9.81 * np.sin(angle), -9.81 * np.cos(angle), 0)
    along = run(colliding(ground, patch, gravity=gravity, **VACUUM), fastest, 45)[:, 36:, 0].mean(
        axis=1
    )
    assert (along[45] - 2 * along[30] + along[15]) * 16 == pytest.approx(
        acceleration, rel=0.05, abs=1e-3
    )
    if not acceleration:
        assert abs(along[45] - along[15]) < 1e-5


def test_a_collision_keeps_momentum(fastest):
    scene = colliding(
        sheet(6, size=0.3),
        sheet(6, size=0.3, rotate=(10, 30, 0), position=(0, 0.1, 0)),
        **WEIGHTLESS,
    )
    with Simulation(scene, *fastest) as simulation:
        with_speed(simulation, np.repeat([(0, 0, 0), (0, -1, 0)], 36, axis=0))
        for _ in range(20):
            simulation.step()
        weights = np.bincount(simulation.triangles.ravel())
        velocities = simulation.velocities
    assert velocities[:36, 1].mean() < -0.2
    assert np.average(velocities, axis=0, weights=weights) == pytest.approx((0, -0.5, 0), abs=0.005)


@pytest.mark.slow("numpy")
def test_a_snapshot_resumes_contact_bit_for_bit(target):
    with Simulation(stack(), *target) as simulation:
        for _ in range(5):
            simulation.step()
        moment = simulation.snapshot()
        assert len(moment.hidden["pair_keys"])
        ahead = [simulation.step_and_read().copy() for _ in range(2)]
    with Simulation(stack(), *target) as simulation:
        simulation.restore(moment)
        assert {"forces", "integration", "search", "contact"} == set(simulation.profile())
        assert np.array_equal(ahead, [simulation.step_and_read().copy() for _ in range(2)])


def test_lists_that_overflow_grow_and_change_nothing(target, monkeypatch):
    roomy = run(stack(), target, 6)
    original = builder.Contact.__init__

    def cramped(self, *arguments):
        original(self, *arguments)
        self.contents = replace(self.contents, near_capacity=8, pair_capacity=2)

    monkeypatch.setattr(builder.Contact, "__init__", cramped)
    assert np.array_equal(run(stack(), target, 6), roomy)
    monkeypatch.setattr(lists, "MOST_PAIRS", 50)
    with pytest.raises(ClothsimError, match="lower the thickness"):
        run(stack(), target, 6)


def test_the_number_of_threads_changes_no_bit(monkeypatch):
    pytest.importorskip("warp")
    paths = []
    for threads in ("1", "3"):
        monkeypatch.setenv("CLOTHSIM_THREADS", threads)
        paths.append(run(stack(21, substeps=30), ("warp", "cpu"), 8))
    assert np.array_equal(*paths)


def distance_between(one, other):
    """Of two simplices: the shortest convex combination of their corners' differences."""
    differences = (one[:, None] - other[None]).reshape(-1, 3).T
    weights = nnls(np.vstack([differences, np.ones(differences.shape[1])]), [0, 0, 0, 1])[0]
    return np.linalg.norm(differences @ weights / weights.sum())


@settings(max_examples=6)
@given(seed=st.integers(0, 2**32), count=st.integers(2, 14))
@example(seed=97542, count=13)
def test_the_search_lists_what_brute_force_finds(target, monkeypatch, seed, count):
    monkeypatch.setattr(Stepper, "untangle", lambda *_: False)  # It would release what crosses.
    monkeypatch.setattr(Pace, "harder", lambda *_, **__: None)  # It would search again, later.
    random = np.random.default_rng(seed)
    shape = np.array([(0, 0, 0), (0.05, 0, 0), (0, 0, 0.05)])
    rest = np.vstack([shape + np.array([k, 0, 0]) for k in range(count)])
    triangles = np.arange(3 * count, dtype=np.int32).reshape(-1, 3)
    points = np.repeat(random.uniform(0, 0.12, (count, 3)), 3, axis=0) + random.normal(
        0, 0.02, (3 * count, 3)
    )
    limp = {"stretch": 0.01, "shear": 0, "density": 1000}
    scene = colliding({"mesh": Mesh(rest, triangles), "fabric": limp}, substeps=1, **WEIGHTLESS)
    with Simulation(scene, *target) as simulation:
        simulation.restore(Snapshot(0, points.astype(np.float32), np.zeros_like(points)))
        simulation.step()
        engine = simulation._driver.stepper.engine
        keys = engine.read("pair_keys", engine.read("counters")[rows.PAIR_COUNT, 0]).T.tolist()
        slack, resting = simulation._driver.system.contact.slacks(scene)
        limit = 2 * resting + slack / 2
    listed = [
        frozenset([frozenset(key[: 1 + key[4]]), frozenset(key[1 + key[4] : 4])]) for key in keys
    ]
    assert len(set(listed)) == len(listed)
    everything = itertools.chain(
        itertools.product(np.arange(3 * count)[:, None], triangles),
        itertools.combinations(unique_edges(triangles), 2),
    )
    for one, other in everything:
        key = frozenset([frozenset(one.tolist()), frozenset(other.tolist())])
        distance = distance_between(points[one], points[other])
        if one[0] // 3 == other[0] // 3:
            assert key not in listed
        elif abs(distance - limit) > 1e-5:
            assert (key in listed) == (distance < limit)


def test_a_knot_calms_down(fastest):
    cloth = sheet(
        8, size=0.4, rotate=(90, 0, 0), fabric="silk", pins=[{"vertices": list(range(8))}]
    )
    with Simulation(colliding(cloth, substeps=7, drag=4), *fastest) as simulation:
        knotted = simulation.positions
        knotted[24:48] = knotted[36] + np.random.default_rng(0).normal(0, 1e-3, (24, 3))
        simulation.restore(Snapshot(0, knotted, 0 * knotted))
        for _ in range(90):
            simulation.step()
        assert np.linalg.norm(simulation.velocities, axis=1).mean() < 0.1
