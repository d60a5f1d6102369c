"""A mesh with a `spacing`, from the scene to what is exported and saved."""

import struct

import numpy as np
import pytest
from garments import sheet, trimmed, two_panels

import clothsim
from clothsim import ClothsimError, Simulation, load_scene
from clothsim.cli import main
from clothsim.geometry.repair import load_mesh
from clothsim.geometry.stand_in import building
from clothsim.model.assembly import assemble
from clothsim.model.controls import world_controls
from clothsim.model.detail import detail_of
from clothsim.model.scene_files.loading import load_with_report


def scene_of(mesh=None, others=(), **keys):
    cloth = {"mesh": mesh or sheet(), "spacing": 0.1, "rotate": [90, 0, 0]} | keys
    world = {"self_collision": False, "substeps": 10}
    return load_scene({"world": world, "cloth": [*others, cloth]})


def write_obj(path, mesh, scale=1):
    with path.open("w") as file:
        np.savetxt(file, mesh.positions * scale, "v %f %f %f")
        np.savetxt(file, mesh.triangles + 1, "f %d %d %d")
    return path


def test_pinned_vertices_of_the_original_stay_while_the_rest_falls():
    pins = [{"vertices": [300]}, {"box": [[0.99, -1, -1], [2, 1, 1]]}]
    scene = scene_of(pins=pins, others=[{"grid": {"vertices": 3}}])
    with Simulation(scene, "numpy") as simulation:
        detail = detail_of(scene, simulation.assembly)
        for _ in range(8):
            simulation.step()
        shown = detail.positions(simulation.positions)
        assert np.array_equal(shown[:9], simulation.positions[:9])
        assert len(simulation.positions) < 120
    moved = np.linalg.norm(shown - detail.assembly.positions, axis=1)[9:]
    assert moved[[300, *range(40, 41 * 31, 41)]].max() < 1e-6 and moved.max() > 0.05


def test_a_listed_seam_joins_stand_ins_one_to_one():
    cloths = [{"mesh": sheet(), "spacing": 0.1, "position": [x, 0, 0]} for x in (0, 1.2)]
    seam = {"cloths": [0, 1], "vertices": [[41 * row + 40, 41 * row] for row in range(31)]}
    assembly = assemble(load_scene({"cloth": cloths, "seam": [seam]}))
    assert len(np.unique(assembly.seams)) == assembly.seams.size == 14
    gaps = np.subtract(*assembly.positions[assembly.seams.T])
    assert gaps == pytest.approx(np.tile([-0.2, 0, 0], (7, 1)), abs=1e-6)


def test_a_spacing_past_the_limit_is_refused_before_any_work(monkeypatch):
    monkeypatch.delattr(building, "_build")
    with pytest.raises(ClothsimError, match=r"limit of 500,000; use a larger `spacing`"):
        scene_of(spacing=0.0005)


def test_a_bare_mesh_has_a_stand_in_only_if_asked_and_after_it_is_scaled(tmp_path):
    path = write_obj(tmp_path / "millimetres.obj", sheet(), 1000)
    assert load_scene(path).cloth[0].vertex_count == 41 * 31
    assert 60 < load_with_report(path, {"cloth.spacing": 0.1})[0].cloth[0].vertex_count < 120


def test_exports_have_the_original_and_npz_the_stand_in(tmp_path):
    source = write_obj(tmp_path / "source.obj", mesh := trimmed())
    for name in ("a.npz", "b.pc2", "c.obj", "d.glb"):
        options = ["--set", "cloth.spacing=0.1", "--backend", "numpy", "--substeps", "2"]
        assert not main(["run", str(source), *options, "--frames=2", f"--out={tmp_path / name}"])
    with np.load(tmp_path / "a.npz") as run:
        assert run["positions"].shape[1] == run["triangles"].max() + 1 < 120
        fall = (run["positions"][2] - run["positions"][0]).mean(axis=0)
    cache = (tmp_path / "b.pc2").read_bytes()
    assert struct.unpack_from("<i", cache, 16) == (len(mesh),)
    start, _, end = np.frombuffer(cache, "<f4", offset=32).reshape(3, -1, 3)
    assert start - start[0] == pytest.approx(mesh.positions - mesh.positions[0], abs=1e-5)
    assert fall[1] < -1e-3 and end - start == pytest.approx(np.tile(fall, (len(mesh), 1)), abs=1e-4)
    assert load_mesh(tmp_path / "c_0002.obj").positions == pytest.approx(end, abs=1e-5)
    assert len(load_mesh(tmp_path / "d.glb")) == len(mesh)


def test_a_snapshot_reopens_on_its_own_stand_in(tmp_path, monkeypatch):
    with Simulation(scene_of(scale=1.3), "numpy") as simulation:
        simulation.step()
        clothsim.save_snapshot(simulation.scene, simulation.snapshot(), tmp_path / "a.snapshot")
        simulation.step()
        wanted = detail_of(simulation.scene, simulation.assembly).positions(simulation.positions)
    monkeypatch.delattr(building, "_build")
    scene, snapshot = clothsim.load_snapshot(tmp_path / "a.snapshot")
    with Simulation(scene, "numpy") as resumed:
        resumed.restore(snapshot)
        resumed.step()
        assert np.array_equal(
            detail_of(scene, resumed.assembly).positions(resumed.positions), wanted
        )


def test_a_cloth_that_is_cut_is_shown_as_its_stand_in():
    with Simulation(scene := scene_of(), "numpy") as simulation:
        assert detail_of(scene, simulation.assembly)
        assert simulation.cut([0.5, 2, 0.3], [[0.5, 0, -0.2], [0.5, 0, 0.8]])
        assert detail_of(scene, simulation.assembly) is None


def test_the_original_is_shown_with_its_own_seams_and_its_panels_facing_one_way():
    mesh = two_panels()
    triangles = np.where(mesh.triangles[:, :1] < 21 * 31, mesh.triangles, mesh.triangles[:, ::-1])
    mesh = clothsim.Mesh(mesh.positions, triangles, seams=mesh.seams)
    scene = scene_of(mesh, others=[{"grid": {"vertices": 3}}])
    shown = detail_of(scene, assemble(scene)).assembly
    assert np.array_equal(shown.seams, mesh.seams + 9)
    first, second, third = shown.positions[shown.fronted(shown.triangles)[8:].T]
    assert len(set(np.sign(np.cross(second - first, third - first)[:, 1]))) == 1


def test_values_are_interpolated_to_the_original():
    assembly = assemble(scene := scene_of())
    values = detail_of(scene, assembly).values(assembly.positions[:, 0])
    assert values == pytest.approx(sheet().positions[:, 0], abs=1e-6)


def test_the_resolution_slider_spaces_meshes_and_panels():
    corners = [[0, 0], [1, 0], [1, 1], [0, 1]]
    panel = {"name": "front", "outline": [{"start": corner} for corner in corners]}
    for scene in (scene_of(spacing=None), load_scene({"cloth": [{"panels": [panel]}]})):
        (slider,) = (each for each in world_controls(scene) if each.name == "resolution")
        assert slider.value**2 == pytest.approx(scene.cloth[0].vertex_count, rel=0.25)
        lattice = 19**2 / (3**0.5 / 2) + 2 * 19  # and the half of the border that it leaves out
        assert slider.apply(scene, 19).cloth[0].vertex_count == pytest.approx(lattice, rel=0.2)
