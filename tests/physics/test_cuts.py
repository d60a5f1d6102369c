from dataclasses import replace

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from scenes import VACUUM, WEIGHTLESS, dome, scene_of, sheet
from scipy.sparse import coo_array, csgraph

from clothsim import (
    ClothsimError,
    Mesh,
    Simulation,
    load_scene,
    load_snapshot,
    save_scene,
    save_snapshot,
)
from clothsim.cli import main
from clothsim.formats.animations import ANIMATION_FORMATS
from clothsim.geometry.topology import facing_corners, unique_edges
from clothsim.model.editing import with_resolution
from clothsim.physics.stages.contact import rows

SOFT = {"density": 1.0, "stretch": 200, "shear": 100}
TOP = {"box": [(-1, 0.49, -1), (1, 1, 1)]}
ACROSS = (0, 0.03, 3), [(-1, 0.03, 0), (1, 0.03, 0)]


def hanging(columns=7, **cloth):
    return sheet(columns, rotate=(90, 0, 0), **{"fabric": SOFT, "pins": [TOP]} | cloth)


def pieces(triangles):
    """How many there are, joined by vertices and joined by edges."""
    faces = np.arange(len(triangles)).repeat(3)
    touching = coo_array((np.ones(len(faces)), (faces, triangles.ravel()))).tocsr()
    shared = touching @ touching.T
    return [csgraph.connected_components(shared >= least)[0] for least in (1, 2)]


def masses(simulation):
    """Of the free vertices, as the device has them."""
    inverse = simulation._driver.stepper.engine.read("inverse_mass")[0, : len(simulation.positions)]
    return np.divide(1, inverse, out=np.zeros(len(inverse)), where=inverse > 0)


def advance(simulation, frames):
    for _ in range(frames):
        simulation.step()
    return simulation.positions


@pytest.mark.parametrize("model", ["shell", "springs"])
def test_a_cut_sheet_falls_in_two(target, model):
    scene = scene_of(hanging(model=model), self_collision=model == "shell", substeps=8, **VACUUM)
    with Simulation(scene, *target) as simulation:
        before = masses(simulation).sum()
        assert simulation.cut(*ACROSS)
        assert simulation.topology_changes == 1
        assert pieces(simulation.triangles) == [2, 2]
        assert masses(simulation).sum() == pytest.approx(before, rel=1e-6)
        start = simulation.positions
        assert len(start) == 7 * 8
        drops = (start - advance(simulation, 12))[simulation.triangles, 1].mean(axis=1)
        below = start[simulation.triangles, 1].mean(axis=1) < 0
        assert drops[below] == pytest.approx(9.81 / 2 * 0.2**2, rel=0.02)
        assert drops[~below].max() < 0.02
        simulation.reset()
        assert len(simulation.positions) == 7 * 7


def test_tethers_do_not_hold_what_is_cut_off(fastest):
    with Simulation(scene_of(hanging(12), substeps=2, **VACUUM), *fastest) as simulation:
        simulation.cut(*ACROSS)
        assert advance(simulation, 30)[:, 1].min() < -1.6


@given(
    st.lists(st.lists(st.tuples(*[st.floats(-0.2, 0.2)] * 2), min_size=2, max_size=4), max_size=3)
)
def test_any_strokes_keep_mass_and_momentum_and_leave_no_hinge(strokes):
    cloths = (
        {"mesh": dome(), "fabric": SOFT},
        sheet(6, size=0.3, position=(0, -0.1, 0), fabric=SOFT),
    )
    with Simulation(scene_of(*cloths, substeps=2, **VACUUM), "numpy") as simulation:
        corners = advance(simulation, 1)[simulation.triangles]
        mass, momentum = masses(simulation).sum(), masses(simulation) @ simulation.velocities
        for stroke in strokes:
            simulation.cut((0, 2, 0), [(x, 0, z) for x, z in stroke])
        triangles = simulation.triangles
        assert np.array_equal(simulation.positions[triangles], corners)
        assert masses(simulation).sum() == pytest.approx(mass, rel=1e-6)
        assert masses(simulation) @ simulation.velocities == pytest.approx(momentum, abs=1e-7)
        # A vertex whose triangles form one fan has two border edges or none.
        borders = facing_corners(triangles) < 0
        ends = np.append(triangles[:, [1, 2, 0]][borders], triangles[:, [2, 0, 1]][borders])
        assert set(np.bincount(ends)) <= {0, 2}
        assert np.isfinite(advance(simulation, 1)).all()


@pytest.mark.parametrize("colliders", [(), [{"shape": "box", "position": (0, -3, 0)}]])
def test_cutting_one_cloth_leaves_the_contact_of_the_others(fastest, colliders):
    fabric = {"stretch": 50, "shear": 25, "breaking_strain": 5.0}
    far = sheet(8, size=0.4, position=(3, 0, 0), fabric=fabric)
    held = sheet(8, size=0.4, pins=[{"box": [(-1, -1, -1), (1, 1, 1)]}], fabric=fabric)
    falling = sheet(4, size=0.1, position=(0, 0.03, 0), fabric=fabric)
    scene = scene_of(far, held, falling, colliders=colliders, self_collision=True)
    with Simulation(scene, *fastest) as simulation:
        assert simulation.cut((3, 5, 0), [(3.01, 0, -1), (3.01, 0, 1)])
        assert advance(simulation, 20)[-16:, 1] == pytest.approx(0.004, abs=0.001)


def test_a_cut_goes_through_seams(fastest):
    with Simulation(with_resolution(load_scene("pillow"), 10), *fastest) as simulation:
        simulation.cut((0.01, 3, 0), [(0.01, 0, -1), (0.01, 0, 1)])
        assembly = simulation.assembly
        stitches = assembly.seams[:, [0, 1, 1]]
        assert pieces(np.vstack([assembly.triangles, stitches]))[0] == 2


def pulled(move, **fabric):
    pins = [
        TOP,
        {"box": [(-1, -1, -1), (1, -0.49, 1)], "keyframes": [{"time": 0.25, "move": move}]},
    ]
    return scene_of(hanging(8, fabric=SOFT | fabric, pins=pins), **WEIGHTLESS, drag=5)


def test_tearing_conserves_mass_and_keeps_its_engine(target):
    with Simulation(pulled((0, -0.4, 0), breaking_strain=0.2), *target) as simulation:
        engine, plan = simulation._driver.stepper.engine, simulation._driver.plan
        advance(simulation, 4)
        assert simulation.topology_changes == 0
        advance(simulation, 20)
        by_vertices, by_edges = pieces(simulation.triangles)
        assert by_vertices == by_edges >= 2
        (body,) = simulation._driver.system.bodies(simulation.scene)
        assert body.masses.sum() == pytest.approx(1, rel=1e-6)
        assert simulation._driver.stepper.engine is engine
        assert simulation._driver.plan.substeps == plan.substeps


@pytest.mark.parametrize(("stretch", "limit"), [(0.4, None), (0.12, 0.2)])
def test_cloth_below_its_breaking_strain_holds(fastest, stretch, limit):
    with Simulation(pulled((0, -stretch, 0), breaking_strain=limit), *fastest) as simulation:
        assert len(advance(simulation, 30)) == 64


@pytest.mark.parametrize("substeps", ["auto", 1])
@pytest.mark.parametrize(("limit", "tears"), [(0.02, True), (0.15, False)])
def test_softened_cloth_tears_under_the_same_weight(fastest, substeps, limit, tears):
    # Its weight stretches it by about 5% at the pins.
    cloth = hanging(fabric=SOFT | {"breaking_strain": limit})
    tethered = hanging(position=(0, 0, -0.5))
    scene = scene_of(cloth, tethered, substeps=substeps, drag=20, **VACUUM)
    with Simulation(scene, *fastest) as simulation:
        assert (simulation.delivery.stiffness_share < 0.25) == (substeps == 1)
        assert (len(advance(simulation, 90)) > 2 * 49) == tears
        if not tears:  # No tether bears the load, so it sags by ρgL²/2k with the softened k.
            sag = -0.5 - simulation.positions[:, 1].min()
            assert sag * simulation.delivery.stiffness_share == pytest.approx(9.81 / 400, rel=0.2)


def test_a_snapshot_carries_its_cuts_and_tears_on_with_the_same_bits(fastest, tmp_path):
    scene = with_resolution(load_scene("tear"), 12)
    with Simulation(scene, *fastest) as simulation, Simulation(scene, *fastest) as resumed:
        while not simulation.topology_changes and simulation.frame < 240:
            simulation.step()
        save_snapshot(scene, simulation.snapshot(), tmp_path / "torn.snapshot")
        moment = load_snapshot(tmp_path / "torn.snapshot")[1]
        end = advance(simulation, 30)
        assert len(end) > len(moment.positions) > scene.cloth[0].vertex_count
        for each in (simulation, resumed):
            each.restore(moment)
            assert np.array_equal(advance(each, 30), end)
        damaged = moment.hidden | {"cuts": moment.hidden["cuts"] + (0, 5)}
        with pytest.raises(ClothsimError, match="cuts are not those"):
            resumed.restore(replace(moment, hidden=damaged))
        resumed.set("cloth.0.pins", [])
        assert np.array_equal(resumed.positions, end)


def test_an_obj_sequence_carries_a_tear_and_formats_of_one_mesh_refuse_it(tmp_path, capsys):
    save_scene(pulled((0, -0.4, 0), breaking_strain=0.2), tmp_path / "rip.toml")
    command = ["run", str(tmp_path / "rip.toml"), "--backend", "numpy", "--frames", "24", "--out"]
    for suffix in ANIMATION_FORMATS.keys() - {".obj", ".usd", ".usda", ".usdc"}:
        assert main([*command, str(tmp_path / f"out{suffix}")]) == 2
        assert f"can tear, and {suffix} keeps one mesh" in capsys.readouterr().err
    assert not list(tmp_path.glob("out*"))
    assert main([*command, str(tmp_path / "out.obj")]) == 0
    counts = []
    for name in ("out_0000.obj", "out_0024.obj"):
        mesh = trimesh.load_mesh(tmp_path / name, process=False, maintain_order=True)
        counts.append(pieces(mesh.faces)[0])
    assert counts[0] == 1 < counts[1]


@pytest.mark.parametrize("limit", [None, 5.0], ids=["whole", "can tear"])
@given(stroke=st.lists(st.tuples(*[st.floats(-0.2, 0.2)] * 2), min_size=2, max_size=5))
def test_a_cut_cloth_moves_as_one_that_was_made_in_that_shape(limit, stroke):
    """Its tables are only mended around the cut; the other's are worked out from nothing."""
    fabric = {"density": 1.0, "stretch": 2, "shear": 1, "bending": 1e-4, "damping": 0}
    fabric["breaking_strain"] = limit
    shapes = sheet(7, 6, size=0.3, position=(0, -0.1, 0)), {"mesh": dome()}
    world = {"substeps": 12, "self_collision": True, **WEIGHTLESS}
    scene = scene_of(*(shape | {"fabric": fabric} for shape in shapes), **world)
    with Simulation(scene, "numpy") as cut:
        cut.cut((0, 2, 0), [(x, 0, z) for x, z in stroke])
        system, mesh = cut._driver.system, cut.assembly
        assert cut.delivery.stiffness_share == 1
        cut.set("world.self_collision", False)
        made = {"mesh": Mesh(mesh.positions, mesh.triangles), "fabric": fabric}
        with Simulation(scene_of(made, **world | {"self_collision": False}), "numpy") as anew:
            speeds = np.random.default_rng(0).normal(0, 0.1, mesh.positions.shape)
            for each in (cut, anew):
                each.restore(replace(each.snapshot(), velocities=speeds))
                each.step()
            assert np.abs(cut.velocities - anew.velocities).max() < 1e-4
    # The search finds a pair once only if each vertex and edge has just one owner.
    table = system.contact.constant_tables()["primitives"]
    vertices, owned = table[:3], table[rows.PRIMITIVE_OWNS] >> np.arange(6)[:, None] & 1 == 1
    assert sorted(vertices[owned[:3]]) == list(range(len(mesh.positions)))
    edges = np.sort([vertices, np.roll(vertices, -1, axis=0)], axis=0)
    assert sorted(edges[:, owned[3:]].T.tolist()) == unique_edges(mesh.triangles).tolist()


def test_the_lips_of_a_cut_stay_stable_at_the_limit(fastest):
    with Simulation(scene_of(sheet(12), substeps=4, **WEIGHTLESS), *fastest) as simulation:
        simulation.cut((0, 2, 0), [(-1, 0, -0.3), (0.1, 0, 0.2), (0.2, 0, -0.4), (1, 0, 0.5)])
        speeds = np.random.default_rng(0).normal(0, 0.01, simulation.positions.shape)
        simulation.restore(replace(simulation.snapshot(), velocities=speeds))
        advance(simulation, 60)
        assert np.abs(simulation.velocities).max() < np.abs(speeds).max()
