"""UVs and textures reach the faces that they belong to."""

import numpy as np
import pytest
from mesh_files import halves, obj_text, patch, picture

from clothsim.geometry.repair import load_mesh

POSITIONS, QUADS, UVS = patch()
TRIANGLES = halves(QUADS)
OBJ = obj_text(POSITIONS, TRIANGLES, UVS)


def loaded(path, text):
    path.write_text(text)
    return load_mesh(path)


def textured_ply(vertex_properties, vertices, face_properties, faces):
    lines = ["ply", "format ascii 1.0", "comment TextureFile print.png", "element vertex 12"]
    lines += [f"property float {name}" for name in vertex_properties]
    lines += ["element face 12", "property list uchar int vertex_indices", *face_properties]
    rows = [" ".join(map(str, row)) for row in (*vertices, *faces)]
    return "\n".join([*lines, "end_header", *rows, ""])


PLYS = {
    "by vertex": textured_ply("xyzst", np.c_[POSITIONS, UVS], [], [[3, *f] for f in TRIANGLES]),
    "by corner": textured_ply(
        "xyz",
        POSITIONS,
        ["property list uchar float texcoord"],
        [[3, *face, 6, *UVS[face].ravel()] for face in TRIANGLES],
    ),
}


@pytest.mark.parametrize("form", PLYS)
def test_a_ply_brings_its_uvs_and_a_texture_from_the_textures_folder(tmp_path, form):
    (tmp_path / "textures").mkdir()
    (tmp_path / "textures" / "print.png").write_bytes(picture())
    mesh = loaded(tmp_path / "a.ply", PLYS[form])
    np.testing.assert_array_equal(mesh.uvs, UVS[TRIANGLES])
    assert mesh.textures == (picture(),)


@pytest.mark.parametrize(
    ("old", "new", "uv", "report"),
    [
        ("vt 0.0625 0.0625", "vt 0.5", (0.5, 0), ()),
        ("vt 0.0625 0.0625", "vt nan 0.5", (0, 0.5), ("set UVs that were not finite to 0",)),
        ("6/6", "6/99", (0, 0), ("ignored UV indices that are out of range",)),
    ],
)
def test_a_faulty_uv_spoils_no_other(tmp_path, old, new, uv, report):
    mesh, expected = loaded(tmp_path / "a.obj", OBJ.replace(old, new)), UVS.copy()
    expected[5] = uv
    np.testing.assert_array_equal(mesh.uvs, expected[TRIANGLES])
    assert mesh.source.report == report


def test_a_renamed_pair_keeps_its_texture_on_the_faces_that_outlast_repair(tmp_path):
    (tmp_path / "print.png").write_bytes(picture())
    (tmp_path / "a.mtl").write_text("newmtl printed\nmap_Kd print.png\n")
    text = OBJ.replace("f ", "f 1/1 1/1 2/2\nf ", 1).replace("f 5/", "usemtl printed\nf 5/", 1)
    mesh = loaded(tmp_path / "a.obj", "mtllib earlier.mtl\n" + text)
    assert mesh.face_textures.tolist() == [-1] * 6 + [0] * 6
