"""Colliders' triangles, measured values and pictures, before any drawing."""

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from clothsim.errors import ClothsimError
from clothsim.geometry.mesh import Mesh
from clothsim.model.assembly import assemble
from clothsim.model.collider import Collider
from clothsim.model.validation import validate_scene
from clothsim.render.gpu.images import read_image
from clothsim.render.maps import StrainGauge, speeds
from clothsim.render.scenery.building import build_scenery
from clothsim.render.scenery.shapes import prop_of

lengths = st.floats(0.01, 10)


def shape_of(**keys):
    return prop_of(Collider(**keys), 0, np.eye(3, dtype=np.float32)).shape


def volume(shape):
    return np.linalg.det(shape.positions[shape.triangles].astype(float)).sum() / 6


@given(lengths, lengths)
def test_a_capsule_fills_its_true_surface_from_inside(radius, length):
    shape = shape_of(shape="capsule", radius=radius, length=length)
    outward = shape.positions - shape.positions.clip(-length / 2, length / 2) * (0, 1, 0)
    np.testing.assert_allclose(outward, radius * shape.normals, atol=1e-5)
    assert 0.99 < volume(shape) / (np.pi * radius**2 * (length + 4 / 3 * radius)) < 1


@given(lengths, lengths)
def test_a_cylinder_fills_its_true_surface_from_inside(radius, length):
    shape = shape_of(shape="cylinder", radius=radius, length=length)
    assert 0.99 < volume(shape) / (np.pi * radius**2 * length) < 1
    heights = (shape.positions * shape.normals).sum(axis=1)
    np.testing.assert_allclose(heights, np.where(shape.normals[:, 1], length / 2, radius), 1e-5)


def test_a_mesh_keeps_its_creases_and_smooths_the_rest():
    box = shape_of(shape="box", size=[1, 2, 3])
    assert volume(box) == pytest.approx(6)
    for shape in (box, shape_of(shape="sphere")):
        points, indices = np.unique(shape.positions.round(5) + 0.0, axis=0, return_inverse=True)
        faces = indices.ravel()[shape.triangles]
        proper = (faces != np.roll(faces, 1, axis=1)).all(axis=1)
        welded = shape_of(shape="mesh", mesh=Mesh(points, faces[proper]))
        np.testing.assert_allclose(
            welded.normals[welded.triangles], shape.normals[shape.triangles[proper]], atol=0.02
        )


def test_a_reshaped_mesh_has_the_normals_of_its_new_shape():
    ball = trimesh.creation.icosphere(3)
    skin = shape_of(shape="mesh", mesh=Mesh(ball.vertices, ball.faces)).skin
    radii = np.array([1.5, 1, 0.7])
    positions, normals = skin.shaped(ball.vertices * radii)
    np.testing.assert_allclose(normals, trimesh.unitize(positions / radii**2), atol=0.02)


def test_the_view_holds_the_colliders_and_only_a_level_plane_is_the_floor():
    colliders = [
        {"shape": "plane", "normal": [0, 1, 1]},
        {"shape": "plane", "position": [0, -0.7, 0]},
        {"shape": "box", "position": [1.5, 0, 0]},
    ]
    scene = validate_scene({"cloth": [{"grid": {"vertices": 3}}], "collider": colliders})
    scenery, camera = build_scenery(scene, assemble(scene), 1.0)
    assert (scenery.floor_height, [prop.collider for prop in scenery.props]) == (-0.7, [0, 2])
    corners = camera.project(scenery.props[1].shape.positions + np.array([1.5, 0, 0]), (1, 1))[
        :, :2
    ]
    assert ((corners > 0) & (corners < 1)).all()


def test_strain_ignores_rigid_motion_and_reads_a_stretch():
    scene = validate_scene({"cloth": [{"grid": {"vertices": 4}}]})
    scenery = build_scenery(scene, assemble(scene))[0]
    gauge = StrainGauge(scenery)
    np.testing.assert_allclose(gauge.read(scenery.positions[:, ::-1] + 2), 0, atol=1e-5)
    np.testing.assert_allclose(gauge.read(scenery.positions * np.float32([1.07, 1, 1])), 0.07, 1e-4)
    np.testing.assert_allclose(gauge.read(scenery.positions * np.float32([1, 1, 0.95])), 0.05, 1e-4)


def test_speed_is_distance_over_time():
    earlier, later = np.float32([[1, 1, 1], [0, 0, 0]]), np.float32([[1.3, 0.6, 1], [0, 0, 0]])
    assert speeds(later, earlier, 0.25) == pytest.approx([2, 0])
    assert not speeds(later, None, 0.25).any()


def test_pictures_as_cameras_and_scanners_save_them(tmp_path):
    turned = Image.Exif()
    turned[0x0112] = 6
    Image.new("CMYK", (8, 4), (0, 255, 255, 0)).save(tmp_path / "a.jpg", exif=turned)
    pixels = read_image(tmp_path / "a.jpg")
    assert pixels.shape == (8, 4, 4) and pixels[0, 0, 0] > 240 > 20 > pixels[0, 0, 1]
    Image.fromarray(np.full((2, 2), 0x8000, np.uint16)).save(tmp_path / "b.png")
    assert read_image(tmp_path / "b.png")[0, 0].tolist() == [128, 128, 128, 255]
    with pytest.raises(ClothsimError, match="damaged"):
        read_image((tmp_path / "b.png").read_bytes()[:45])
