"""Mesh files as other programs write them, made without clothsim's own writers."""

import io
import struct

import numpy as np
import trimesh
from PIL import Image


def patch(columns=4, rows=3):
    """A curved sheet, in numbers that float32 holds exactly: positions, quads and UVs."""
    row, column = np.divmod(np.arange(columns * rows), columns)
    positions = np.column_stack([column / 8, column**2 / 64, row / 8])
    first = np.flatnonzero((column < columns - 1) & (row < rows - 1))
    quads = first[:, None] + [0, columns, columns + 1, 1]
    return positions, quads, np.column_stack([column / 16, row / 16])


def halves(quads):
    return np.asarray(quads)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


def obj_text(positions, faces, uvs=None, lines=()):
    corner = "{0}" if uvs is None else "{0}/{0}"
    records = ["v {!r} {!r} {!r}".format(*map(float, point)) for point in positions]
    records += [f"vt {u} {v}" for u, v in (() if uvs is None else uvs)]
    records += ["f " + " ".join(corner.format(index + 1) for index in face) for face in faces]
    records += ["l " + " ".join(str(index + 1) for index in line) for line in lines]
    return "\n".join(records) + "\n"


def ply_bytes(positions, faces, form="binary_little_endian"):
    header = (
        f"ply\nformat {form} 1.0\nelement vertex {len(positions)}\n"
        "property float x\nproperty float y\nproperty float z\n"
        f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    ).encode()
    if form == "ascii":
        rows = [*positions, *([len(face), *face] for face in faces)]
        return header + "".join(" ".join(map(str, row)) + "\n" for row in rows).encode()
    order = "<" if "little" in form else ">"
    records = [struct.pack(f"{order}B{len(face)}i", len(face), *face) for face in faces]
    return header + np.asarray(positions, f"{order}f4").tobytes() + b"".join(records)


def picture(colour="red", form="PNG"):
    file = io.BytesIO()
    Image.new("RGB", (4, 4), colour).save(file, form)
    return file.getvalue()


def contents(name, positions, triangles):
    """The bytes of a file such as `a.glb`, or `text.stl` for the text form of a format."""
    stem, suffix = name.split(".")
    if suffix == "obj":
        return obj_text(positions, triangles).encode()
    if suffix == "ply":
        forms = {"text": "ascii", "big": "binary_big_endian"}
        return ply_bytes(positions, triangles, forms.get(stem, "binary_little_endian"))
    mesh = trimesh.Trimesh(positions, triangles, process=False, validate=False)
    if suffix == "gltf":
        return trimesh.exchange.gltf.export_gltf(mesh.scene(), embed_buffers=True)["model.gltf"]
    exported = mesh.export(file_type="stl_ascii" if name == "text.stl" else suffix)
    return exported.encode() if isinstance(exported, str) else exported


def read_obj(path):
    """Positions, triangles and corner UVs of a plain OBJ, in the file's own order."""
    records = [line.split() for line in path.read_text().splitlines() if line]
    positions, uvs = (
        np.array([words[1:] for words in records if words[0] == key], np.float32)
        for key in ("v", "vt")
    )
    faces = [[word.split("/") for word in words[1:]] for words in records if words[0] == "f"]
    corners = np.array(faces, int) - 1
    return positions, corners[..., 0], uvs[corners[..., 1]] if len(uvs) else None


def dirty_patch(folder):
    """An OBJ with a texture, an unused first vertex, and a UV seam along which it is split.

    Returns its path, its positions, and its corner UVs.
    """
    positions, quads, uvs = patch()
    triangles = halves(quads) + 1
    positions = np.vstack([(0, 0, -0.01), positions, positions[4:8]])
    uvs = np.vstack([(0, 0), uvs, uvs[4:8] + 0.5])
    far = triangles[6:]
    far[far < 9] += 8
    (folder / "patch.mtl").write_text("newmtl cloth\nmap_Kd print.png\n")
    (folder / "print.png").write_bytes(picture())
    path = folder / "patch.obj"
    path.write_text("mtllib patch.mtl\nusemtl cloth\n" + obj_text(positions, triangles, uvs))
    return path, positions, uvs[triangles]
