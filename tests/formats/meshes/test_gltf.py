"""glTF files are read as the specification says."""

import base64
import json
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mesh_files import halves, patch, picture

from clothsim import ClothsimError
from clothsim.formats.meshes import read_polygons
from clothsim.geometry.repair import load_mesh
from clothsim.model.scene_files.stored_mesh import mesh_arrays, mesh_from_arrays

POSITIONS, QUADS, UVS = patch()
TRIANGLES = halves(QUADS)
UPRIGHT = UVS * [1, -1] + [0, 1]  # glTF's v runs down the picture.
CODES = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
QUARTER_TURN_ABOUT_Y = [0, 0.5**0.5, 0, 0.5**0.5]


class File:
    """A .gltf with one node and one primitive, which a test then changes."""

    def __init__(self, path):
        self.path, self.data, self.tables = path, b"", {"asset": {"version": "2.0"}}
        self.attributes = {"POSITION": self.accessor(POSITIONS, "f4")}
        indices = self.accessor(TRIANGLES.reshape(-1, 1), "u2")
        self.primitive = {"attributes": self.attributes, "indices": indices}
        self.add("meshes", {"primitives": [self.primitive]})
        self.node = {"mesh": 0}
        self.add("scenes", {"nodes": [self.add("nodes", self.node)]})

    def add(self, table, entry):
        self.tables.setdefault(table, []).append(entry)
        return len(self.tables[table]) - 1

    def store(self, content):
        place = {"buffer": 0, "byteOffset": len(self.data), "byteLength": len(content)}
        self.data += content + bytes(-len(content) % 4)
        return place

    def view(self, content, **more):
        return self.add("bufferViews", self.store(content) | more)

    def accessor(self, rows, kind, **more):
        """A key that is given as None is left out."""
        rows = np.asarray(rows).astype(kind)
        table = {
            "bufferView": self.view(rows.tobytes()),
            "componentType": CODES[kind],
            "count": len(rows),
            "type": f"VEC{rows.shape[1]}" if rows.shape[1] > 1 else "SCALAR",
        }
        return self.add("accessors", {k: v for k, v in (table | more).items() if v is not None})

    def paint(self, texture=None, image=None, **info):
        self.add("images", image or {"bufferView": self.view(picture())})
        colour = {"index": self.add("textures", texture or {"source": 0}), **info}
        material = {"pbrMetallicRoughness": {"baseColorTexture": colour}}
        self.primitive["material"] = self.add("materials", material)

    def written(self, uri=None):
        uri = uri or "data:application/gltf-buffer;base64," + base64.b64encode(self.data).decode()
        buffers = [{"uri": uri, "byteLength": len(self.data)}, {"byteLength": 10**6}]
        self.path.write_text(json.dumps(self.tables | {"buffers": buffers}))
        return self.path

    def mesh(self):
        return load_mesh(self.written())


@pytest.fixture
def file(tmp_path):
    return File(tmp_path / "a.gltf")


def assert_is_the_patch(mesh, tolerance=0):
    np.testing.assert_allclose(mesh.positions, POSITIONS, rtol=0, atol=tolerance)
    np.testing.assert_array_equal(mesh.triangles, TRIANGLES)


@pytest.mark.parametrize(("kind", "one"), [("i1", 127), ("u1", 255), ("i2", 32767), ("u2", 65535)])
def test_normalized_integers_are_fractions(file, kind, one):
    file.attributes["POSITION"] = file.accessor(np.rint(POSITIONS * one), kind, normalized=True)
    file.attributes["TEXCOORD_0"] = file.accessor(np.rint(UVS * one), kind, normalized=True)
    mesh = file.mesh()
    assert_is_the_patch(mesh, 0.501 / one)
    np.testing.assert_allclose(mesh.uvs, UPRIGHT[TRIANGLES], rtol=0, atol=0.51 / one)


def test_the_lowest_signed_integer_is_minus_one(file):
    file.attributes["POSITION"] = file.accessor(np.eye(3) * -128, "i1", normalized=True)
    del file.primitive["indices"]
    np.testing.assert_array_equal(file.mesh().positions, -np.eye(3))


def test_a_quantized_mesh_gets_its_size_from_its_node_and_its_material(file):
    file.tables["extensionsRequired"] = ["KHR_mesh_quantization", "KHR_texture_transform"]
    file.attributes["POSITION"] = file.accessor(POSITIONS * 64 + 100, "u2")
    file.attributes["TEXCOORD_0"] = file.accessor(UVS * 16, "u1")
    file.node |= {"scale": [1 / 64] * 3, "translation": [-100 / 64] * 3}
    file.paint(extensions={"KHR_texture_transform": {"scale": [1 / 16] * 2}})
    mesh = file.mesh()
    assert_is_the_patch(mesh)
    np.testing.assert_array_equal(mesh.uvs, UPRIGHT[TRIANGLES])
    assert mesh.source.report == ()


def test_attributes_may_be_interleaved(file):
    rows = np.column_stack([UVS, np.full(12, 9), POSITIONS]).astype("f4")
    view = file.view(rows.tobytes(), byteStride=24)
    file.attributes["TEXCOORD_0"] = file.accessor(UVS, "f4", bufferView=view)
    file.attributes["POSITION"] = file.accessor(POSITIONS, "f4", bufferView=view, byteOffset=12)
    mesh = file.mesh()
    assert_is_the_patch(mesh)
    np.testing.assert_array_equal(mesh.uvs, UPRIGHT[TRIANGLES])


@pytest.mark.parametrize(("base", "rows"), [({}, [2, 7]), ({"bufferView": None}, range(1, 12))])
def test_sparse_values_replace_stored_ones_or_zeros(file, base, rows):
    rows, stored = np.array(rows, "u1"), POSITIONS.copy()
    stored[rows] = 9
    sparse = {
        "count": len(rows),
        "indices": {"bufferView": file.view(rows.tobytes()), "componentType": CODES["u1"]},
        "values": {"bufferView": file.view(POSITIONS[rows].astype("f4").tobytes())},
    }
    file.attributes["POSITION"] = file.accessor(stored, "f4", sparse=sparse, **base)
    assert_is_the_patch(file.mesh())


@pytest.mark.parametrize("indexed", [True, False])
@pytest.mark.parametrize(("mode", "order"), [(5, [0, 1, 5, 2, 4, 3]), (6, [0, 1, 2, 3, 4, 5])])
def test_a_strip_or_a_fan_covers_a_hexagon_facing_forwards(file, mode, order, indexed):
    angles = np.arange(6) * np.pi / 3
    hexagon = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    file.attributes["POSITION"] = file.accessor(hexagon if indexed else hexagon[order], "f4")
    file.primitive |= {"mode": mode, "indices": file.accessor(np.c_[order], "u1")}
    if not indexed:
        del file.primitive["indices"]
    polygons = read_polygons(file.written(), 100)
    a, b, c = polygons.positions[polygons.corners.reshape(-1, 3).T]
    areas = np.cross(b - a, c - a)[:, 2] / 2
    assert len(areas) == 4 and areas.min() > 0 and areas.sum() == pytest.approx(1.5 * 3**0.5)


def test_a_child_is_scaled_turned_and_moved_and_then_follows_its_parent(file):
    file.node |= {"scale": [2, 1, 1], "rotation": QUARTER_TURN_ABOUT_Y, "translation": [1, 0, 0]}
    columns = [3, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 5, 0, 1]
    file.tables["scenes"][0]["nodes"] = [file.add("nodes", {"matrix": columns, "children": [0]})]
    x, y, z = POSITIONS.T
    np.testing.assert_allclose(file.mesh().positions.T, [3 * (z + 1), y + 5, -2 * x], atol=1e-12)


def test_a_mirror_keeps_each_corners_uv(file):
    file.attributes["TEXCOORD_0"] = file.accessor(UVS, "f4")
    file.node["scale"] = [-1, 1, 1]
    mesh = file.mesh()
    np.testing.assert_array_equal(mesh.triangles, TRIANGLES[:, ::-1])
    np.testing.assert_array_equal(mesh.uvs, UPRIGHT[mesh.triangles])


def test_only_the_default_scene_is_read_and_its_copies_keep_their_numbers(file):
    nodes = [file.add("nodes", {"mesh": 0, "translation": [0, y, 0]}) for y in (1, 2)]
    file.tables["scene"] = file.add("scenes", {"nodes": nodes})
    assert file.mesh().positions[::12, 1].tolist() == [2, 1]


def test_copies_that_lie_side_by_side_are_not_welded(file):
    moves = file.accessor([[0, 0, 0], [0, 0, 0.25]], "f4")
    file.node["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": moves}}}
    expected = np.vstack([POSITIONS, np.add(POSITIONS, [0, 0, 0.25])])
    np.testing.assert_array_equal(file.mesh().positions, expected)


@pytest.mark.parametrize("missing", [["scenes"], ["scenes", "nodes"]])
def test_a_file_without_a_scene_gives_its_meshes(file, missing):
    for table in missing:
        del file.tables[table]
    assert_is_the_patch(file.mesh())


def test_a_node_that_is_its_own_child_is_read_once(file):
    file.node["children"] = [0]
    assert_is_the_patch(file.mesh())


def test_primitives_that_share_positions_do_not_multiply_them(file):
    file.tables["meshes"][0]["primitives"] = [
        {"attributes": {}},
        {"attributes": file.attributes, "mode": 1},
        *(file.primitive | {"indices": file.accessor(np.c_[face], "u1")} for face in TRIANGLES),
    ]
    assert len(read_polygons(file.written(), 1000).positions) == TRIANGLES.size
    mesh = file.mesh()
    assert len(mesh) == len(POSITIONS)
    np.testing.assert_array_equal(mesh.positions[mesh.triangles], POSITIONS[TRIANGLES])


@pytest.mark.parametrize(
    "info", [{"texCoord": 1}, {"extensions": {"KHR_texture_transform": {"texCoord": 1}}}]
)
def test_a_texture_picks_its_set_of_uvs(file, info):
    file.attributes["TEXCOORD_0"] = file.accessor(UVS * 3, "f4")
    file.attributes["TEXCOORD_1"] = file.accessor(UVS, "f4")
    file.paint(**info)
    np.testing.assert_array_equal(file.mesh().uvs, UPRIGHT[TRIANGLES])


def test_a_texture_transform_scales_turns_and_then_moves(file):
    file.attributes["TEXCOORD_0"] = file.accessor(UVS, "f4")
    transform = {"offset": [0, 1], "rotation": np.pi / 2, "scale": [0.5, 0.25]}
    file.paint(extensions={"KHR_texture_transform": transform})
    # From the picture's lower left corner, u now runs up and v to the right.
    np.testing.assert_allclose(file.mesh().uvs, (UVS[:, ::-1] * [0.25, 0.5])[TRIANGLES], atol=1e-7)


def test_files_are_named_by_percent_encoded_uris(file, tmp_path):
    file.attributes["TEXCOORD_0"] = file.accessor(UVS, "f4")
    file.paint({"extensions": {"EXT_texture_webp": {"source": 0}}}, {"uri": "my%20print.webp"})
    (tmp_path / "my print.webp").write_bytes(picture(form="WEBP"))
    (tmp_path / "é #1.bin").write_bytes(file.data)
    mesh = load_mesh(file.written("%C3%A9%20%231.bin"))
    assert_is_the_patch(mesh)
    assert len(mesh.textures) == 1 and not mesh.face_textures.any()
    with pytest.raises(ClothsimError, match=r"gone\.bin is missing"):
        load_mesh(file.written("gone.bin"))


def test_an_older_material_has_its_texture_too(file):
    file.attributes["TEXCOORD_0"] = file.accessor(UVS, "f4")
    file.paint()
    older = {"KHR_materials_pbrSpecularGlossiness": {"diffuseTexture": {"index": 0}}}
    file.tables["materials"] = [{"extensions": older}]
    assert file.mesh().textures == (picture(),)


def test_what_a_file_needs_and_is_not_read_is_reported(file):
    file.tables["extensionsRequired"] = ["KHR_materials_unlit", "VENDOR_displacement"]
    assert file.mesh().source.report == (
        "ignored the extension VENDOR_displacement, which it needs",
    )


def compress_with_draco(file, damage=lambda content: content):
    draco = pytest.importorskip("DracoPy")
    content = draco.encode(POSITIONS, TRIANGLES, 16, preserve_order=True, tex_coord=UVS)
    ids = {each["num_components"]: each["unique_id"] for each in draco.decode(content).attributes}
    file.attributes["POSITION"] = file.accessor(POSITIONS, "f4", bufferView=None)
    file.attributes["TEXCOORD_0"] = file.accessor(UVS, "f4", bufferView=None)
    file.primitive["indices"] = file.accessor(TRIANGLES.reshape(-1, 1), "u2", bufferView=None)
    file.primitive["extensions"] = {
        "KHR_draco_mesh_compression": {
            "bufferView": file.view(damage(content)),
            "attributes": {"POSITION": ids[3], "TEXCOORD_0": ids[2]},
        }
    }
    file.tables["extensionsRequired"] = ["KHR_draco_mesh_compression"]


def compress_with_meshopt(file, damage=lambda content: content):
    meshopt = pytest.importorskip("meshopt")

    def accessor(rows, packed, kind, mode, **more):
        content = damage(meshopt.encode_gltf_buffer(packed, mode))
        layout = {"mode": mode, "count": len(rows), "byteStride": 4 * rows.shape[1], **more}
        extensions = {"EXT_meshopt_compression": file.store(content) | layout}
        view = {"buffer": 1, "byteLength": 4 * rows.size, "extensions": extensions}
        return file.accessor(rows, kind, bufferView=file.add("bufferViews", view))

    filtered, corners = meshopt.encode_filter_exp(POSITIONS, 16), TRIANGLES.reshape(-1, 1)
    file.attributes["POSITION"] = accessor(
        POSITIONS, filtered, "f4", "ATTRIBUTES", filter="EXPONENTIAL"
    )
    file.attributes["TEXCOORD_0"] = accessor(UVS, UVS.astype("f4"), "f4", "ATTRIBUTES")
    file.primitive["indices"] = accessor(corners, corners.astype("u4"), "u4", "INDICES")
    file.tables["extensionsRequired"] = ["EXT_meshopt_compression"]


@pytest.mark.parametrize("compress", [compress_with_draco, compress_with_meshopt])
def test_a_compressed_mesh_is_decoded(file, compress):
    compress(file)
    mesh = file.mesh()
    assert_is_the_patch(mesh, 1e-5)
    np.testing.assert_allclose(mesh.uvs, UPRIGHT[TRIANGLES], atol=1e-5)


@pytest.mark.parametrize("compress", [compress_with_draco, compress_with_meshopt])
def test_a_missing_decoder_is_named(file, compress, monkeypatch):
    compress(file)
    for package in ("DracoPy", "meshopt"):
        monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ClothsimError, match="not installed; export it without compression"):
        file.mesh()


@pytest.mark.parametrize("compress", [compress_with_draco, compress_with_meshopt])
@given(share=st.floats(0, 0.9))
def test_compressed_data_that_is_cut_short_is_refused(tmp_path, compress, share):
    file = File(tmp_path / "a.gltf")
    compress(file, lambda content: content[: int(share * len(content))])
    with pytest.raises(ClothsimError, match="truncated or damaged"):
        file.mesh()


@pytest.mark.parametrize(
    "change", [{"count": 13}, {"byteOffset": 4}, {"byteOffset": -12}, {"bufferView": -1}]
)
def test_an_accessor_must_lie_within_its_data(file, change):
    file.attributes["POSITION"] = file.accessor(POSITIONS, "f4", **change)
    with pytest.raises(ClothsimError, match="truncated or damaged"):
        file.mesh()


@pytest.mark.parametrize("accessor", [0, 1])
def test_a_count_past_the_limit_is_refused_before_any_data_is_read(file, accessor):
    file.tables["accessors"][accessor]["count"] = 6 * 10**9
    with pytest.raises(ClothsimError, match="more than the limit"):
        file.mesh()


def test_copies_count_towards_the_limit(file):
    file.tables["scenes"][0]["nodes"] += [file.add("nodes", {"mesh": 0}) for _ in range(9)]
    with pytest.raises(ClothsimError, match="120 vertices are more than the limit of 100"):
        read_polygons(file.written(), 100)


@pytest.mark.parametrize(
    ("factor", "colour"), [([0.25, 0.5, 2, 1], [0.25, 0.5, 1]), (None, None), ("red", None)]
)
def test_a_base_colour_is_read_and_kept_with_a_stored_mesh(file, factor, colour):
    paint = {"baseColorFactor": factor} if factor else {}
    file.primitive["material"] = file.add("materials", {"pbrMetallicRoughness": paint})
    mesh = file.mesh()
    assert (mesh.face_colors == colour).all() if colour else mesh.face_colors is None
    assert mesh_from_arrays(mesh_arrays(mesh), file.path.parent) == mesh
