"""A mesh file given as the scene."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mesh_files import halves, obj_text, patch

from clothsim import load_scene
from clothsim.model.assembly import assemble
from clothsim.model.motion import transformed
from clothsim.storage.opening import open_source

POSITIONS, QUADS, _ = patch()
TRIANGLES = halves(QUADS)
WIDTH = 0.375


def written(path, positions):
    path.write_text(obj_text(positions, TRIANGLES))
    return path


def floor_level(scene):
    pose = scene.collider[-1].pose()
    assert scene.collider[-1].shape == "plane"
    np.testing.assert_array_equal(pose[:, :3], np.eye(3))
    return pose[1, 3]


@given(
    exponent=st.floats(-4, 5),
    offset=st.tuples(*[st.floats(-100, 100)] * 3),
    up=st.sampled_from("xyz"),
)
def test_any_mesh_starts_at_a_plausible_size_just_above_the_floor(tmp_path, exponent, offset, up):
    path = written(tmp_path / "a.obj", (POSITIONS + offset) * 10**exponent)
    opened = open_source(path, {"cloth.up": up})
    cloth, start = opened.scene.cloth[0], assemble(opened.scene).positions
    size = np.ptp(start, axis=0).max()
    assert 0.0499 < size < 5.001 and np.abs(start).max() < 1.3 * size
    assert floor_level(opened.scene) == 0 and start[:, 1].min() == pytest.approx(size / 4, rel=1e-3)
    assert (cloth.scale == 1) == (0.05 <= WIDTH * 10**exponent <= 5)
    assert (cloth.scale != 1) == (f"scaled by {cloth.scale:g} " in "".join(opened.report))


@pytest.mark.parametrize("unit", [100, 1000])
def test_centimetres_and_millimetres_come_out_true(tmp_path, unit):
    scene = load_scene(written(tmp_path / "a.obj", POSITIONS * unit))
    assert np.ptp(assemble(scene).positions[:, 0]) == pytest.approx(WIDTH)


def test_what_the_user_sets_wins_and_the_floor_stays_below(tmp_path):
    values = {"cloth.0.scale": 0.02, "cloth.position": [1, -3, 0], "collider.friction": 0.9}
    opened = open_source(written(tmp_path / "a.obj", POSITIONS * 100), values)
    np.testing.assert_allclose(assemble(opened.scene).positions, 2 * POSITIONS + [1, -3, 0])
    assert -3.01 < floor_level(opened.scene) < -3 and opened.scene.collider[0].friction == 0.9
    assert opened.report == ()


@pytest.mark.parametrize(
    ("values", "thickness"),
    [
        ({}, 0.001),
        ({"cloth.fabric": "denim"}, 0.001),
        ({"cloth.fabric.thickness": 0.01}, 0.01),
        ({"cloth.fabric": {"thickness": 0.004}}, 0.004),
    ],
)
def test_a_fine_mesh_gets_thin_cloth_unless_told_otherwise(tmp_path, values, thickness):
    path = written(tmp_path / "a.obj", POSITIONS * [1, 0, 1])
    opened = open_source(path, values | {"cloth.scale": 0.016})  # Edges of 2 mm.
    assert opened.scene.cloth[0].fabric.thickness == thickness
    assert ("1 mm thick" in "".join(opened.report)) == (thickness == 0.001)


@pytest.mark.parametrize("values", [{"cloth.up": "z"}, {"cloth.up": "z", "collider.up": "z"}])
@pytest.mark.parametrize("away", [0, 1e5])
def test_cloth_and_body_are_fitted_together_with_the_floor_under_the_body(tmp_path, values, away):
    cloth, body = POSITIONS * 100 + [away, 0, 90], POSITIONS * 100 + [away, 5, -10]
    scene = open_source(
        written(tmp_path / "cloth.obj", cloth), values, [written(tmp_path / "body.obj", body)]
    ).scene
    placed = transformed(body, scene.collider[0].pose())
    np.testing.assert_allclose(assemble(scene).positions - placed, [[0, 1, 0.05]] * 12, atol=1e-6)
    assert floor_level(scene) == pytest.approx(placed[:, 1].min(), abs=1e-6)
    assert np.abs(placed).max() < 2 and any(scene.cloth[0].position) == bool(away)


def test_a_body_can_join_any_scene(tmp_path):
    before = load_scene("drape").collider
    after = open_source("drape", colliders=[written(tmp_path / "a.obj", POSITIONS)]).scene.collider
    assert after[:-1] == before
    np.testing.assert_array_equal(
        transformed(after[-1].mesh.positions, after[-1].pose()), POSITIONS
    )


def with_body(folder, cloth_size, body_size, values=None, flat=False):
    shape = POSITIONS / WIDTH
    cloth = written(folder / "cloth.obj", shape * cloth_size * [1, not flat, 1])
    return open_source(cloth, values, [written(folder / "body.obj", shape * body_size)])


@pytest.mark.parametrize(
    ("sizes", "scales"),
    [
        ((11.4, 1.66), (0.1, 1)),
        ((70, 1.7), (0.01, 1)),
        ((0.7, 170), (1, 0.01)),
        ((700, 170), (0.001, 0.01)),
        ((70, 1700), (0.01, 0.001)),
    ],
)
def test_files_that_cannot_share_a_unit_get_one_each(tmp_path, sizes, scales):
    opened = with_body(tmp_path, *sizes)
    assert (opened.scene.cloth[0].scale, opened.scene.collider[0].scale) == scales
    for line, name, size, scale in zip(
        opened.report, ("cloth", "body"), sizes, scales, strict=False
    ):
        done = "taken as metres" if scale == 1 else f"scaled by {scale:g} to {size * scale:.3g} m"
        assert line.startswith(f"{name}.obj: {size} units across, {done}")
    assert "too much in size to share a unit" in opened.report[2]


@pytest.mark.parametrize(
    ("sizes", "flat", "scale"),
    [((70, 170), False, 0.01), ((20, 170), False, 0.01), ((1000, 100), True, 0.001)],
    ids=["shirt", "glove", "sheet on a ball"],
)
def test_files_that_can_share_a_unit_do_and_each_is_reported(tmp_path, sizes, flat, scale):
    opened = with_body(tmp_path, *sizes, flat=flat)
    assert opened.scene.cloth[0].scale == opened.scene.collider[0].scale == scale
    assert [f"scaled by {scale} " in line for line in opened.report] == [True, True]


def test_scaling_the_cloth_leaves_a_body_in_another_unit_alone(tmp_path):
    assert with_body(tmp_path, 11.4, 1.66, {"cloth.scale": 0.06}).scene.collider[0].scale == 1
    assert with_body(tmp_path, 11.4, 1.66, {"collider.scale": 2}).scene.collider[0].scale == 2


def test_a_body_in_centimetres_is_pointed_out_in_any_scene(tmp_path):
    bodies = [written(tmp_path / "a.obj", POSITIONS / WIDTH * 170)]
    (line,) = open_source("drape", colliders=bodies).report
    assert (
        "170 units across, taken as metres" in line and "collider.2.scale, such as to 0.01" in line
    )
    assert open_source("drape", {"collider.2.scale": 0.01}, bodies).report == ()


def test_a_published_shirt_does_not_shrink_a_published_body(shared):
    meshes = shared / "meshes"
    scene = open_source(meshes / "tshirt.obj", colliders=[meshes / "body-quads.obj"]).scene
    assert (scene.cloth[0].scale, scene.collider[0].scale) == (0.1, 1)
