"""GarmentCode's files open as their makers meant, or say what is wrong with them."""

import json

import numpy as np
import pytest
from pattern_files import garmentcode_skirt, normals_of, openings, written

from clothsim import ClothsimError, load_scene, save_scene
from clothsim.cli import main
from clothsim.model.scene_files.references import input_files
from clothsim.storage.opening import open_source

TRAPEZOIDS = 2 * 0.5 * 0.5  # m²


def mesh_of(data, folder):
    cloth = {"panels": str(written(data, folder)), "spacing": 0.04}
    return load_scene({"cloth": [cloth]}).cloth[0].surface


def area_of(mesh):
    return np.linalg.norm(normals_of(mesh.positions, mesh.triangles), axis=1).sum()


def test_an_older_file_is_sewn_level_and_faces_outwards(tmp_path):
    mesh = mesh_of(garmentcode_skirt(), tmp_path)
    one, other = mesh.positions[mesh.seams.T]
    assert one[:, :2] == pytest.approx(other[:, :2])
    depths = mesh.positions[mesh.triangles[:, 0], 2]
    assert (normals_of(mesh.positions, mesh.triangles)[:, 2] * depths > 0).all()
    assert openings(len(mesh), mesh.triangles, mesh.seams) == 2


@pytest.mark.parametrize(("tags", "is_level"), [([], False), (["right_wrong"], True)])
def test_a_stated_direction_is_obeyed(tmp_path, tags, is_level):
    data = garmentcode_skirt(normalized_edge_loops=True)
    for stitch in data["pattern"]["stitches"]:
        stitch += tags
    mesh = mesh_of(data, tmp_path)
    assert np.allclose(*mesh.positions[mesh.seams.T, 1]) == is_level


def test_units_and_rotations_are_the_files(tmp_path):
    data = garmentcode_skirt(units_in_meter=200)
    data["pattern"]["panels"]["front"]["rotation"] = [90, 0, 90]
    # About X, the corner (-30, 0) stays and (20, 50) goes to +Z; about Z, +X goes to +Y.
    corners = mesh_of(data, tmp_path).positions
    for expected in ((0, 10, 15), (0, 60, 65)):
        assert np.linalg.norm(corners - np.divide(expected, 200), axis=1).min() < 1e-9


@pytest.mark.parametrize(
    ("curvature", "coordinates", "added"),
    [
        ([0.5, -0.2], "relative", 0.6 * 0.12 / 3),
        ([0, -12], "absolute", 0.6 * 0.12 / 3),
        ({"type": "quadratic", "params": [[0.3, 0.2]]}, "relative", -0.6 * 0.12 / 3),
        ({"type": "cubic", "params": [[1 / 3, -0.2], [2 / 3, -0.2]]}, "relative", 0.6 * 0.12 / 2),
        ({"type": "circle", "params": [60, 0, 0]}, "relative", -0.18 * (np.pi / 3 - 0.75**0.5)),
        ({"type": "circle", "params": [60, 1, 1]}, "relative", 0.18 * (5 * np.pi / 3 + 0.75**0.5)),
    ],
)
def test_a_curved_hem_adds_its_area(tmp_path, curvature, coordinates, added):
    data = garmentcode_skirt(curvature_coords=coordinates)
    data["pattern"]["panels"]["front"]["edges"][0]["curvature"] = curvature
    assert area_of(mesh_of(data, tmp_path)) == pytest.approx(TRAPEZOIDS + added, rel=1e-4)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("panels back edges 2 endpoints", [2, 9], "panel 'back', edge 2: .* from 0 to 3"),
        ("panels back edges 2 endpoints", [1, 3], "panel 'back', edge 2: .* form a loop"),
        ("panels back edges 1 curvature", {"type": "spline"}, "panel 'back', edge 1: curvature"),
        ("panels back edges 1 curvature", [0.5, float("nan")], "panel 'back', edge 1: .*finite"),
        ("panels back edges 0 curvature", [0.5, 2.5], "panel 'back', edge 0 crosses edge"),
        ("panels back edges 0 curvature", {"type": "circle", "params": [5, 0, 0]}, "0: no arc"),
        ("panels back vertices", [[0, 0], [1, 1], [2, 2], [3, 3]], "panel 'back' has no area"),
        ("panels back vertices 1", [1e10, 0], "panel 'back', edge 1: start"),
        ("panels front", None, "panel 'front': should be an object"),
        ("stitches 1 0 edge", 4, "stitch 1: panel 'front', edge 4: there is no such edge"),
        ("stitches 1 0 panel", "yoke", "stitch 1: panel 'yoke', edge 3: there is no such panel"),
        ("stitches 1 0 panel", "back", "panel 'back', edge 3 is sewn to itself"),
    ],
)
def test_a_malformed_pattern_is_told_where(tmp_path, path, value, message):
    data = garmentcode_skirt()
    node, (*keys, last) = data["pattern"], (int(k) if k.isdigit() else k for k in path.split())
    for key in keys:
        node = node[key]
    node[last] = value
    with pytest.raises(ClothsimError, match=message):
        load_scene(written(data, tmp_path))


@pytest.mark.parametrize(("text", "cause"), [("[1]", "not a GarmentCode"), ("{", "not valid JSON")])
def test_other_json_is_refused(tmp_path, text, cause):
    (tmp_path / "other.json").write_text(text)
    with pytest.raises(ClothsimError, match=cause):
        load_scene(tmp_path / "other.json")


def test_a_saved_scene_names_the_file_until_that_changes(tmp_path):
    scene = load_scene(path := written(garmentcode_skirt(), tmp_path))
    assert path in input_files(scene)
    for is_named in (True, False):
        save_scene(scene, tmp_path / "scene.toml")
        assert ('panels = "skirt.json"' in (tmp_path / "scene.toml").read_text()) == is_named
        assert load_scene(tmp_path / "scene.toml") == scene
        path.write_text(json.dumps(garmentcode_skirt(units_in_meter=50)))


def test_a_body_keeps_its_own_size_when_the_pattern_is_scaled(tmp_path):
    (body := tmp_path / "body.obj").write_text("v 0 0 0\nv 20 0 0\nv 0 170 0\nf 1 2 3\n")
    pattern = written(garmentcode_skirt(), tmp_path)
    scene = open_source(pattern, {"cloth.scale": 1.1}, [body]).scene
    assert (scene.cloth[0].scale, scene.collider[0].scale) == (1.1, 0.01)


@pytest.mark.parametrize("spin", [0, 60 * 90])
def test_a_run_holds_the_seams_and_the_bodies(tmp_path, spin):
    (body := tmp_path / "body.obj").write_text("v 3 0 0\nv 4 0 0\nv 3 1 0\nf 1 2 3\n")
    pattern, out = written(garmentcode_skirt(), tmp_path), tmp_path / "run.npz"
    values = ["cloth.spacing=0.2", f"collider.1.spin=0,{spin},0", "collider.1.pivot=3,0,0"]
    options = [f"--set={value}" for value in values] + [f"--collider={body}"] * 2
    assert main(["run", str(pattern), *options, "--frames=1", f"--out={out}"]) == 0
    with np.load(out) as run:
        assert np.allclose(*run["positions"][0][run["seams"].T, :2]) and len(run["seams"]) == 8
        assert run["collider_triangles"].tolist() == [[0, 1, 2], [3, 4, 5]]
        moving = run["collider_positions"][:, 4]
    assert moving == pytest.approx(np.array([(4, 0, 0), (3, 0, -1)][: 1 + bool(spin)]), abs=1e-6)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("tee", 4), ("jacket_hood", 3), ("wb_pants_straight", 3), ("js_mean_all_specification", 5)],
)
def test_a_published_pattern_makes_a_garment_with_its_openings(shared, name, expected):
    cloth = load_scene(shared / "patterns" / f"{name}.json").cloth[0]
    mesh = cloth.surface
    assert openings(len(mesh), mesh.triangles, mesh.seams) == expected
    assert area_of(mesh) == pytest.approx(cloth.panels.area, rel=0.001)
