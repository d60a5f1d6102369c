"""Ordinary mesh files load, however they were saved."""

import codecs
import io
import re

import numpy as np
import pytest
import trimesh
from mesh_files import contents, halves, obj_text, patch, picture, ply_bytes
from PIL import Image

from clothsim import load_scene
from clothsim.formats.meshes import obj
from clothsim.geometry.repair import load_mesh

POSITIONS, QUADS, UVS = patch()
TRIANGLES = halves(QUADS)
OBJ = obj_text(POSITIONS, QUADS, UVS, lines=[(0, 11)])

RESAVED = {
    "mark": lambda text: codecs.BOM_UTF8 + text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "tabs": lambda text: text.replace(" ", "\t").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "padded": lambda text: text.replace(" ", "  ").replace("\n", " \n  ").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
}
REWRITTEN_OBJ = {
    "stray lines": "Exported by Tool 3\nf is for faces\n"
    + OBJ.replace("vt", "v is a vertex\n-----\nvt", 1)
    + "l like this\nfin\n",
    "comments": OBJ.replace("\n", " # étoffe\n"),
    "missing library": "mtllib gone.mtl\nusemtl cloth\ng front\ns off\n" + OBJ,
    "vertex colours": re.sub(r"(?m)^(v .*)$", r"\1 1 0 0.5", OBJ),
    "normals": "vn 0 1 0\n" + re.sub(r"(/\d+)", r"\1/1", OBJ),
    "negative": re.sub(r"(\d+)/\d+", lambda n: "{0}/{0}".format(int(n[1]) - 13), OBJ),
    "continued": re.sub(r"(?m)^(f \S+) ", "\\1 \\\\\n", OBJ),
    "decimal commas": OBJ.replace(".", ","),
}


def loaded(path, content):
    path.write_bytes(content)
    return load_mesh(path)


@pytest.mark.parametrize(
    "name", ["a.obj", "a.ply", "text.ply", "big.ply", "a.stl", "text.stl", "a.glb", "a.gltf"]
)
def test_every_format_gives_the_same_faces_under_an_awkward_name(tmp_path, name):
    (tmp_path / "Étoffe 布").mkdir()
    path = tmp_path / "Étoffe 布" / f"рубашка #1 {name.upper()}"
    mesh = loaded(path, contents(name, POSITIONS, TRIANGLES))
    assert len(mesh) == len(POSITIONS)
    np.testing.assert_array_equal(mesh.positions[mesh.triangles], POSITIONS[TRIANGLES])
    if not name.endswith("stl"):
        np.testing.assert_array_equal(mesh.triangles, TRIANGLES)


@pytest.mark.parametrize("variant", RESAVED)
@pytest.mark.parametrize("name", ["a.obj", "text.ply", "text.stl", "a.gltf"])
def test_how_text_was_saved_changes_nothing(tmp_path, name, variant):
    text = OBJ if name == "a.obj" else contents(name, POSITIONS, TRIANGLES).decode()
    plain = loaded(tmp_path / name, text.encode())
    assert loaded(tmp_path / name, RESAVED[variant](text)) == plain


@pytest.mark.parametrize("variant", RESAVED)
def test_how_a_scene_was_saved_changes_nothing(tmp_path, variant):
    (tmp_path / "布").mkdir()
    mesh = loaded(tmp_path / "布" / "é.OBJ", OBJ.encode())
    text = "[[cloth]]\nmesh = '布\\é.OBJ'\nscale = 2\n"
    text += "[[collider]]\nshape = 'mesh'\nmesh = '布/é.OBJ'\n"
    (tmp_path / "scène.TOML").write_bytes(RESAVED[variant](text))
    scene = load_scene(tmp_path / "scène.TOML")
    assert (scene.cloth[0].mesh, scene.cloth[0].scale, scene.collider[0].mesh) == (mesh, 2, mesh)


@pytest.mark.parametrize("variant", REWRITTEN_OBJ)
@pytest.mark.parametrize("block_bytes", [40, 2**22])
def test_an_obj_means_the_same_in_any_dialect(tmp_path, monkeypatch, variant, block_bytes):
    monkeypatch.setattr(obj, "_BLOCK_BYTES", block_bytes)
    mesh = loaded(tmp_path / "a.obj", REWRITTEN_OBJ[variant].encode())
    np.testing.assert_array_equal(mesh.positions, POSITIONS)
    np.testing.assert_array_equal(mesh.triangles, TRIANGLES)
    np.testing.assert_array_equal(mesh.uvs, UVS[TRIANGLES])
    assert mesh.seams.tolist() == [[0, 11]]


@pytest.mark.parametrize("form", ["ascii", "binary_little_endian", "binary_big_endian"])
def test_a_ply_may_mix_triangles_and_quads(tmp_path, form):
    faces = [*TRIANGLES[:2], *QUADS[1:]]
    mesh = loaded(tmp_path / "a.ply", ply_bytes(POSITIONS, faces, form))
    np.testing.assert_array_equal(mesh.triangles, TRIANGLES)


def test_a_binary_stl_may_begin_like_a_text_one(tmp_path):
    content = b"solid shirt" + contents("a.stl", POSITIONS, TRIANGLES)[11:]
    assert len(loaded(tmp_path / "a.stl", content).triangles) == len(TRIANGLES)


def test_a_binary_stl_may_be_padded(tmp_path):
    content = contents("a.stl", POSITIONS, TRIANGLES) + bytes(2)
    assert len(loaded(tmp_path / "a.stl", content).triangles) == len(TRIANGLES)


def test_the_objects_of_an_obj_stay_apart_where_they_meet(tmp_path):
    text = obj_text(np.vstack([POSITIONS, POSITIONS * [-1, 1, 1]]), [*TRIANGLES, *TRIANGLES + 12])
    assert len(loaded(tmp_path / "a.obj", text.encode())) == 21
    text = text.replace("f 13 ", "o second\nf 13 ", 1)
    assert len(loaded(tmp_path / "a.obj", text.encode())) == 24


def test_a_text_stl_may_be_named_in_a_windows_code_page(tmp_path):
    content = contents("text.stl", POSITIONS, TRIANGLES).replace(b"solid", b"solid \xc9toffe")
    assert len(loaded(tmp_path / "a.stl", content).triangles) == len(TRIANGLES)


def test_every_solid_of_a_text_stl_is_read(tmp_path):
    solids = [contents("text.stl", POSITIONS, half) for half in np.split(TRIANGLES, 3)]
    mesh = loaded(tmp_path / "a.stl", b"\n".join(solids))
    np.testing.assert_array_equal(mesh.positions[mesh.triangles], POSITIONS[TRIANGLES])


def test_gltf_nodes_place_their_meshes_and_a_mirror_keeps_the_front(tmp_path):
    scene, part = trimesh.Scene(), trimesh.Trimesh(POSITIONS, TRIANGLES, process=False)
    mirror = np.diag([-2.0, 2, 2, 1])
    mirror[1, 3] = 5
    scene.add_geometry(part, transform=mirror)
    mesh = loaded(tmp_path / "a.glb", scene.export(file_type="glb"))
    np.testing.assert_allclose(mesh.positions, POSITIONS * [-2, 2, 2] + [0, 5, 0])
    assert (trimesh.Trimesh(mesh.positions, mesh.triangles).face_normals[:, 1] > 0).all()


def test_a_glb_brings_its_texture_and_uvs(tmp_path):
    look = trimesh.visual.TextureVisuals(UVS, image=Image.open(io.BytesIO(picture("blue"))))
    part = trimesh.Trimesh(POSITIONS, TRIANGLES, visual=look, process=False)
    mesh = loaded(tmp_path / "a.glb", part.export(file_type="glb"))
    np.testing.assert_allclose(mesh.uvs, UVS[TRIANGLES], atol=1e-7)
    assert Image.open(io.BytesIO(mesh.textures[0])).getpixel((0, 0))[:3] == (0, 0, 255)


@pytest.mark.parametrize(
    "named", ["my print.png", "-s 1 1 1 my print.png", r"C:\Users\Zoë\MY PRINT.PNG"]
)
def test_an_obj_finds_its_texture_beside_it(tmp_path, named):
    (tmp_path / "my print.png").write_bytes(picture())
    (tmp_path / "a.mtl").write_text(f"newmtl bare\nnewmtl printed\nmap_Kd {named}\n", "utf-8")
    text = "mtllib a.mtl\nusemtl bare\n" + OBJ.replace("f 5/", "usemtl printed\nf 5/")
    mesh = loaded(tmp_path / "a.obj", text.encode())
    assert mesh.textures == (picture(),)
    assert mesh.face_textures.tolist() == [-1] * 6 + [0] * 6


def test_an_unreadable_texture_is_reported_and_the_mesh_still_loads(tmp_path):
    (tmp_path / "print.png").write_bytes(picture()[:30])
    (tmp_path / "a.mtl").write_text("newmtl cloth\nmap_Kd print.png\n")
    mesh = loaded(tmp_path / "a.obj", f"mtllib a.mtl\n{OBJ}".encode())
    assert not mesh.textures and "could not read the texture print.png" in mesh.source.report


# Vertices and triangles, counted from the shapes: cubes, a bar of three, a tetrahedron, a square.
SHARED_FORMATS = {
    "tinyobj_cube-vertexcol.obj": (8, 12),
    "tinyobj_cube.obj": (8, 12),
    "tinyobj_issue-295-trianguation-failure.obj": (16, 28),
    "trimesh_cube.OBJ": (8, 12),
    "trimesh_cube.glb": (8, 12),
    "trimesh_cube_blender_uv.ply": (8, 12),
    "trimesh_negative_indices.obj": (8, 12),
    "trimesh_nested.glb": (24, 36),
    "trimesh_plane.ply": (4, 2),
    "trimesh_two_objects.obj": (12, 16),
    "trimesh_unit_cube.STL": (8, 12),
}


@pytest.mark.parametrize("name", SHARED_FORMATS)
def test_other_projects_test_models_load_with_the_right_faces(shared, name):
    path = shared / "formats" / name
    mesh, reference = load_scene(path).cloth[0].mesh, trimesh.load_mesh(path, process=False)
    assert (len(mesh), len(mesh.triangles)) == SHARED_FORMATS[name]
    ours = trimesh.Trimesh(mesh.positions, mesh.triangles, process=False)
    assert ours.area == pytest.approx(reference.area, rel=1e-6)
    np.testing.assert_allclose(ours.bounds, reference.bounds, atol=1e-6)
    assert ours.is_winding_consistent
    if name != "trimesh_plane.ply":
        assert ours.is_watertight
        assert ours.volume == pytest.approx(reference.volume, rel=1e-6)
