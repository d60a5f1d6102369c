"""Panels that a scene describes are meshed evenly, sewn, saved and simulated."""

import numpy as np
import pytest
from pattern_files import normals_of, openings
from scenes import VACUUM, run, scene_of, sheet

from clothsim import (
    ClothsimError,
    Simulation,
    Snapshot,
    load_scene,
    load_snapshot,
    save_scene,
    save_snapshot,
)
from clothsim.model.assembly import assemble
from clothsim.model.editing import with_resolution, with_values
from clothsim.model.ignored import ignored_report
from clothsim.model.patterns import pattern
from clothsim.render.scenery.surfaces import surfaces_of
from clothsim.resources import ASSETS

SKIRT = ASSETS / "patterns" / "skirt.toml"


def rectangle(name, width, height, edges=None, **panel):
    corners = [(0, 0), (width, 0), (width, height), (0, height)]
    outline = [{"start": at} | (edges or {}).get(k, {}) for k, at in enumerate(corners)]
    return {"name": name, "outline": outline} | panel


def mesh_of(*panels, spacing=0.02, **cloth):
    return scene_of({"panels": panels, "spacing": spacing} | cloth).cloth[0].surface


def areas_of(mesh):
    return np.linalg.norm(normals_of(mesh.positions, mesh.triangles), axis=1)


def sides_of(corners):
    return np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2)


def thinnest(mesh):
    return (2 * areas_of(mesh) / sides_of(mesh.positions[mesh.triangles]).max(axis=1)).min()


def test_the_example_is_a_tube_of_even_triangles_with_uvs_in_metres():
    mesh = load_scene(SKIRT).cloth[0].surface
    assert openings(len(mesh), mesh.triangles, mesh.seams) == 2
    sides = sides_of(mesh.positions[mesh.triangles])
    assert np.median(sides) == pytest.approx(0.02, rel=0.02)
    assert thinnest(mesh) > 0.3 * 0.02
    assert sides_of(mesh.uvs) == pytest.approx(sides, abs=1e-6)
    flat = np.pad(mesh.uvs.reshape(-1, 2), ((0, 0), (0, 1)))
    assert (normals_of(flat, np.arange(len(flat)).reshape(-1, 3))[:, 2] > 0).all()  # not mirrored


@pytest.mark.parametrize("spacing", [0.01, 0.05, 1])
def test_a_disc_keeps_its_area_however_coarse(spacing):
    halves = [{"start": (x, 0), "through": (0, x)} for x in (0.1, -0.1)]
    mesh = mesh_of({"name": "disc", "outline": halves}, spacing=spacing)
    assert areas_of(mesh).sum() == pytest.approx(np.pi * 0.01, rel=0.002)


def test_u_runs_along_the_grain():
    mesh = mesh_of(rectangle("bias", 0.2, 0.1, grain=30))
    along = mesh.positions[mesh.triangles] @ (0.75**0.5, 0.5, 0)
    assert np.ptp(mesh.uvs[..., 0] - along) < 1e-6


@pytest.mark.parametrize("tip", [{"depth": 0.1}, {"tip": (0.075, 0.1)}])
def test_a_dart_is_cut_out_and_sewn_shut(tip):
    mesh = mesh_of(rectangle("a", 0.3, 0.2, {0: {"darts": [{"at": 0.25, "width": 0.04} | tip]}}))
    assert areas_of(mesh).sum() == pytest.approx(0.06 - 0.002)
    middles = mesh.positions[mesh.seams].mean(axis=1)
    assert middles[:, :2] == pytest.approx(np.array([(0.075, 0.02 * k) for k in range(5)]))


def test_a_longer_edge_is_gathered_evenly():
    frill = rectangle("frill", 0.4, 0.1, {2: {"sew": "band.0"}}, position=(-0.1, -0.15, 0))
    mesh = mesh_of(rectangle("band", 0.2, 0.1), frill)
    band, frill = mesh.positions[mesh.seams.T, 0]
    assert band == pytest.approx(np.linspace(0, 0.2, 15))
    assert frill == pytest.approx(2 * band - 0.1)


def test_tiny_edges_leave_no_slivers_but_a_strap_keeps_its_ends():
    angles = np.linspace(0, 2 * np.pi, 600, endpoint=False)
    traced = 0.2 * np.column_stack([np.cos(angles), np.sin(angles)])
    nicked = [(0, 0), (0.2, 0), (0.2, 0), (0.2005, 0.0005), (0.2, 0.2), (0, 0.2), (0, 0)]
    for outline, area in ((traced.tolist(), np.pi * 0.04), (nicked, 0.04)):
        mesh = mesh_of({"name": "a", "outline": outline})
        assert thinnest(mesh) > 0.25 * 0.02
        assert areas_of(mesh).sum() == pytest.approx(area, rel=0.005)
    assert areas_of(mesh_of(rectangle("strap", 0.3, 0.006))).sum() == pytest.approx(0.0018)


def test_the_spacing_is_in_the_world_and_follows_the_resolution():
    scene = scene_of({"panels": [rectangle("a", 0.25, 1)], "spacing": 0.05, "scale": 2})
    assert scene.resolution == 20
    finer = with_resolution(scene, 40)
    assert finer.cloth[0].spacing == pytest.approx(0.025)
    assert finer.cloth[0].vertex_count == pytest.approx(40**2 / 0.75**0.5, rel=0.1)
    with pytest.raises(ClothsimError, match="renumber"):
        with_resolution(with_values(scene, {"cloth.pins": [{"vertices": [3]}]}), 40)


@pytest.mark.parametrize(("cloths", "spacing"), [(1, 1e-5), (2, 4e-4)])
def test_too_many_vertices_are_refused_before_any_meshing(monkeypatch, cloths, spacing):
    monkeypatch.setattr(pattern, "mesh_panels", None)
    with pytest.raises(ClothsimError, match="more than the limit of 8,388,608"):
        scene_of(*[{"panels": [rectangle("a", 1, 1)], "spacing": spacing}] * cloths)


@pytest.mark.parametrize(
    ("edge", "message"),
    [
        ({"sew": "b.0"}, "panel 'a', edge 1: .* panel 'b', but the panels are a"),
        ({"sew": "a.7", "name": "side"}, r"edge 1 \('side'\): .* 0 to 3, 'side'"),
        ({"sew": "a"}, "panel 'a', edge 1: `sew` needs"),
        ({"through": (0.2, 0.5)}, "panel 'a', edge 1: no arc"),
        ({"darts": [{"width": 0.3, "depth": 0.1}]}, "panel 'a', edge 1: its darts overlap"),
        ({"darts": [{"width": 0.02, "depth": 0.3}]}, "panel 'a', edge 1 crosses edge 3"),
        ({"darts": [{"width": 0.02}]}, "panel 'a', edge 1: darts.0: .* `depth` or a `tip`"),
        ({"control": [(0, 0)]}, "panel 'a', edge 1: control: .* did you mean 'controls'"),
    ],
)
def test_a_wrong_edge_is_named(edge, message):
    with pytest.raises(ClothsimError, match=message):
        mesh_of(rectangle("a", 0.2, 0.2, {1: edge}))


def test_each_panel_hangs_as_its_own_fabric_does(fastest):
    fabrics = [{"density": 0.2, "stretch": 100}, {"density": 0.6, "stretch": (150, 900)}]
    panels = [
        rectangle(str(k), 0.2, 0.5, fabric=fabric | {"shear": 50}, position=(0.3 * k, -0.5, 0))
        for k, fabric in enumerate(fabrics)
    ]
    cloth = {"panels": panels, "spacing": 0.05, "pins": [{"box": [(-1, 0, -1), (1, 1, 1)]}]}
    start, *_, end = run(scene_of(cloth, drag=20, **VACUUM), fastest, 60)
    for is_second, stretch in ((False, 0.2 / 100), (True, 0.6 / 150)):
        hem = (start[:, 1] < -0.499) & ((start[:, 0] > 0.25) == is_second)
        assert (start - end)[hem, 1].mean() == pytest.approx(stretch * 9.81 * 0.125, rel=0.03)


def test_a_panels_own_friction_is_reported_as_ignored():
    scene = scene_of({"panels": [rectangle("a", 0.1, 0.1, fabric={"friction": 2})]})
    assert "panels.0.fabric.friction is ignored" in ignored_report(scene)[0]


def test_scenes_and_snapshots_come_back_the_same(fastest, tmp_path, monkeypatch):
    scene = with_values(load_scene(SKIRT), {"cloth.spacing": 0.08})
    save_scene(scene, tmp_path / "skirt.toml")
    assert load_scene(tmp_path / "skirt.toml") == scene
    with Simulation(scene, *fastest) as simulation:
        simulation.step()
        save_snapshot(scene, simulation.snapshot(), tmp_path / "skirt.snapshot")
        expected = simulation.step_and_read().copy()
    monkeypatch.setattr(pattern, "mesh_panels", None)  # A snapshot brings its own mesh.
    loaded, snapshot = load_snapshot(tmp_path / "skirt.snapshot")
    assert loaded == scene
    with Simulation(loaded, *fastest) as simulation:
        simulation.restore(snapshot)
        assert np.array_equal(simulation.step_and_read(), expected)


@pytest.mark.parametrize("side", [0, 1])
def test_either_edge_makes_its_seam_a_hinge_even_after_a_snapshot(side, tmp_path):
    hinges = [{"hinge": side == each} for each in range(2)]
    one = rectangle("a", 0.1, 0.1, {1: {"sew": "b.3"} | hinges[0], 2: {"sew": "c.0"}})
    others = [
        rectangle("b", 0.1, 0.1, {3: hinges[1]}, position=(0.2, 0, 0)),
        rectangle("c", 0.1, 0.1, position=(0, 0.2, 0)),
    ]
    scene = scene_of({"panels": [one, *others], "spacing": 0.025})
    start = assemble(scene).positions
    save_snapshot(scene, Snapshot(0, start, 0 * start), tmp_path / "a.snapshot")
    for assembly in map(assemble, (scene, load_snapshot(tmp_path / "a.snapshot")[0])):
        assert assembly.hinged.sum() == 5
        assert np.array_equal(assembly.hinged, start[assembly.seams[:, 1], 0] > 0.15)


def test_a_print_is_upright_and_reads_from_outside_on_panels_and_on_sewn_grids():
    front = rectangle("f", 0.2, 0.3, {1: {"sew": "b.1"}, 3: {"sew": "b.3"}}, position=(0, 0, 0.1))
    panels = scene_of({"panels": [front, rectangle("b", 0.2, 0.3, position=(0, 0, -0.1))]})
    grids = [sheet(4, rotate=(90, 0, 0), position=(0, 0, z)) for z in (0.1, -0.1)]
    seams = [{"cloths": (0, 1), "sides": (side, side)} for side in ("left", "right")]
    for scene in (panels, load_scene({"cloth": grids, "seam": seams})):
        assembly = assemble(scene)
        for surface in surfaces_of(scene, assembly):
            points = assembly.positions[surface.vertices][surface.triangles]
            points[..., 0] *= np.sign(points[..., 2])  # As seen from its own side.
            steps = np.diff(surface.uvs[surface.triangles], axis=1)
            assert steps == pytest.approx(np.diff(points[..., :2], axis=1), abs=1e-5)
