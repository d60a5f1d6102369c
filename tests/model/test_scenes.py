import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import scene_of, sheet
from scipy.spatial.transform import Rotation

from clothsim import ClothsimError, Mesh, load_scene
from clothsim.model.assembly import assemble
from clothsim.model.editing import with_resolution, with_values
from clothsim.model.scene_files.loading import builtin_scenes, load_with_report, parse_assignment

TEXT = "# Café\n[world]\ndrag = 0.5\n[[cloth]]\ngrid = { size = [2, 1], vertices = [3, 2] }\n"


@pytest.mark.parametrize("name", builtin_scenes())
@pytest.mark.parametrize("resolution", [4, 37])
def test_builtin_scenes_assemble_at_any_resolution(name, resolution):
    scene = load_scene(name)
    scene = with_resolution(scene, resolution) if scene.resolution else scene
    assert scene.description
    assert len(assemble(scene).positions) == sum(cloth.vertex_count for cloth in scene.cloth)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_scene_loads_as_editors_save_it(tmp_path, encoding, newline):
    path = tmp_path / "Szene ü.TOML"
    path.write_bytes(TEXT.replace("\n", newline).replace(" = ", "\t=\t").encode(encoding))
    scene = load_scene(path)
    assert scene.world.drag == 0.5
    assert assemble(scene).positions[[0, 2, 3]].tolist() == [
        [-1, 0, -0.5],
        [1, 0, -0.5],
        [-1, 0, 0.5],
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (TEXT.replace("drag", "darg"), "world.darg: unknown key; did you mean 'drag'"),
        (
            TEXT + "pins = [{ vertexes = [1] }]",
            "pins.0.vertexes: unknown key; did you mean 'vertices'",
        ),
        (TEXT + "pins = [{ vertices = [6] }]", "vertex 6 is pinned, but they run from 0 to 5"),
        (TEXT + 'fabric = "slik"', "no fabric is called 'slik'; choose .*silk"),
        (TEXT + "fabric = { density = -1 }", "fabric.density: should be greater"),
        (TEXT + "position = [0, nan, 0]", "position.1: should be a finite number"),
        (TEXT.replace("[3, 2]", "[9000, 9000]"), "lower the resolution"),
        ("version = 2\nnew = 1\n" + TEXT, "upgrade clothsim"),
        (TEXT + "= 3", "not valid TOML.*line 6"),
        ("", "cloth: is missing"),
    ],
)
def test_a_bad_scene_names_the_file_the_key_and_the_cure(tmp_path, text, words):
    (tmp_path / "bad.toml").write_text(text, "utf-8")
    with pytest.raises(ClothsimError, match=f"bad.toml.*{words}"):
        load_scene(tmp_path / "bad.toml")


@pytest.mark.parametrize(
    ("text", "value"),
    [("a=false", False), ("a=silk", "silk"), ("a = 0,1,2", [0, 1, 2]), ("a=[1, 2]", [1, 2])],
)
def test_assignments(text, value):
    assert parse_assignment(text) == ("a", value)


def test_a_preset_can_be_refined_and_replaced():
    scene = with_values(load_scene(), {"cloth.fabric": "silk", "cloth.fabric.density": 0.5})
    assert (scene.cloth[0].fabric.preset, scene.cloth[0].fabric.density) == ("silk", 0.5)
    assert with_values(scene, {"cloth.fabric.preset": "denim"}).cloth[0].fabric.density == 0.324


@given(st.lists(st.integers(2, 70), min_size=1, max_size=3))
def test_pins_keep_their_places_through_any_resolutions(resolutions):
    corners = load_scene("benchmark")
    edge = scene_of(sheet(5, pins=[{"vertices": [0, 1, 2, 3, 4]}]))
    for side in resolutions:
        corners, edge = with_resolution(corners, side), with_resolution(edge, side)
    assert assemble(corners).pinned.tolist() == [0, side - 1]
    assert assemble(corners).positions[-1] == pytest.approx(np.array([1, 0, 1]) * (side - 1) / 10)
    assert assemble(edge).pinned.tolist() == list(range(side))


@given(st.tuples(*[st.floats(-360, 360)] * 3))
def test_a_cloth_is_scaled_then_rotated_then_moved(angles):
    placed = assemble(scene_of(sheet(3, scale=2, rotate=angles, position=(1, 2, 3)))).positions
    plain = assemble(scene_of(sheet(3))).positions
    expected = Rotation.from_euler("xyz", angles, degrees=True).apply(2 * plain) + np.array(
        [1, 2, 3]
    )
    assert placed == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("positions", "triangles", "words"),
    [
        (np.eye(3), [[0, 1, 3]], "indices from 0 to 2"),
        (np.eye(3) * np.nan, [[0, 1, 2]], "not finite"),
        (np.eye(2), [[0, 1, 0]], "shape"),
    ],
)
def test_a_bad_mesh_is_refused(positions, triangles, words):
    with pytest.raises(ClothsimError, match=words):
        Mesh(positions, triangles)


def test_a_new_preset_keeps_cloth_tearing_and_none_stops_it():
    scene = with_values(load_scene("tear"), {"cloth.fabric": "silk"})
    assert scene.can_tear
    assert scene.cloth[0].fabric.density == 0.045
    assert not with_values(
        scene, dict([parse_assignment("cloth.fabric.breaking_strain=none")])
    ).can_tear


def test_a_grid_comes_back_from_a_low_resolution():
    flag = load_scene("flag")
    assert (
        with_resolution(with_resolution(flag, 4), flag.resolution).cloth[0].grid
        == flag.cloth[0].grid
    )


def test_numbered_stitches_are_not_moved_by_a_resolution():
    scene = load_scene({"cloth": [{"grid": {}}], "seam": [{"vertices": [(0, 31)]}]})
    with pytest.raises(ClothsimError, match="`sides` instead"):
        with_resolution(scene, 16)


def test_a_mesh_is_fitted_without_its_floor_too(tmp_path):
    (tmp_path / "huge.obj").write_text("v 0 0 0\nv 400 0 0\nv 0 0 400\nf 1 3 2\n")
    scene, _ = load_with_report(tmp_path / "huge.obj", {"collider": []})
    assert not scene.collider
    assert np.ptp(assemble(scene).positions) < 5


def test_many_boxes_pin_what_a_plain_search_finds():
    random = np.random.default_rng(1)
    cloth = {"grid": {"vertices": 12}, "rotate": (20, 30, 40)}
    points = assemble(load_scene({"cloth": [cloth]})).positions
    margins = random.uniform(0.01, 0.3, (30, 2, 3)) * np.array([[-1], [1]])
    boxes = points[random.integers(144, size=30), None] + margins
    pins = [{"box": box.tolist()} for box in boxes]
    (part,) = assemble(load_scene({"cloth": [cloth | {"pins": pins}]})).parts
    for (low, high), found in zip(boxes, part.pins, strict=True):
        assert found.tolist() == np.flatnonzero(((points > low) & (points < high)).all(1)).tolist()


def test_a_long_chain_of_seams_makes_one_group():
    links = [(k, k + 1) for k in range(2999) if k != 6][::-1]
    seams = [{"cloths": link, "vertices": [(0, 0)]} for link in links]
    scene = load_scene({"cloth": [{"grid": {"vertices": 2}}] * 3001, "seam": seams})
    assert scene.sewn_groups() == [list(range(7)), list(range(7, 3000)), [3000]]
