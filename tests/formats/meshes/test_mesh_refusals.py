"""A file that is not a usable mesh is refused with its name and the cause."""

import json
import os
import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mesh_files import contents, halves, obj_text, patch, picture

from clothsim import ClothsimError, Simulation, load_scene
from clothsim.formats.meshes import read_polygons
from clothsim.geometry.mesh import MAXIMUM_VERTICES

POSITIONS, QUADS, UVS = patch()
TRIANGLES = halves(QUADS)
NAMES = ["a.obj", "a.ply", "text.ply", "a.stl", "text.stl", "a.glb", "a.gltf"]
pytestmark = pytest.mark.filterwarnings("error")


def refused(path, content, cause):
    path.write_bytes(content)
    with pytest.raises(ClothsimError) as caught:
        load_scene(path)
    name, _, message = str(caught.value).partition(": ")
    assert name == str(path) and "\n" not in message and len(message) < 200
    assert any(words in message for words in cause.split("|")), message


@pytest.mark.parametrize("name", NAMES)
def test_an_empty_file(tmp_path, name):
    refused(tmp_path / name, b"", "empty")


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "content", [b"<html>Not found</html>\n" * 9, picture()], ids=["text", "png"]
)
def test_a_file_of_another_kind(tmp_path, name, content):
    refused(tmp_path / name, content, "is not a")


@pytest.mark.parametrize("name", NAMES[1:])
@pytest.mark.parametrize("share", [0.4, 0.7, 0.97])
def test_a_truncated_file(tmp_path, name, share):
    content = contents(name, POSITIONS, TRIANGLES)
    refused(tmp_path / name, content[: int(share * len(content))], "truncated")


@pytest.mark.parametrize("end", ["v 0.25 0.06", "vt 0.125 0.0\n", "f 2/2 6/6", "f 2/2 6/6 7/"])
def test_a_truncated_obj(tmp_path, end):
    text = obj_text(POSITIONS, QUADS, UVS)
    refused(tmp_path / "a.obj", text[: text.index(end) + len(end)].encode(), "truncated")


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_coordinates_that_are_not_finite(tmp_path, name, value):
    positions = POSITIONS.copy()
    positions[5, 1] = 123.25
    content = contents(name, positions, TRIANGLES)
    if name == "a.gltf":
        document = json.loads(content)
        document["nodes"][-1]["translation"] = [0, value, 0]
        content = json.dumps(document).encode()
    elif name in ("a.ply", "a.stl", "a.glb"):
        content = content.replace(struct.pack("<f", 123.25), struct.pack("<f", value))
    else:
        content = content.replace(b"123.25", str(value).encode())
    refused(tmp_path / name, content, "not finite")


@pytest.mark.parametrize("name", ["a.obj", "a.ply", "text.ply", "a.glb"])
@pytest.mark.parametrize("index", [12, 10**9, -20])
def test_an_index_out_of_range(tmp_path, name, index):
    triangles = TRIANGLES.copy()
    if name == "a.glb":
        last = triangles[-1].astype("<i4")
        broken = np.array([*last[:2], index], "<i4")
        content = contents(name, POSITIONS, triangles).replace(last.tobytes(), broken.tobytes())
    else:
        triangles[-1, 2] = index
        content = contents(name, POSITIONS, triangles)
    refused(tmp_path / name, content, "out of range")


def test_an_obj_error_names_the_line(tmp_path):
    refused(tmp_path / "a.obj", b"v 0 0 0\n# note\nv 1 0 0\nv 0 1 0\nf 0 1 2\n", "line 5")


def test_a_gltf_whose_accessors_are_missing_a_key(tmp_path):
    content = contents("a.gltf", POSITIONS, TRIANGLES).replace(b"bufferViews", b"views")
    refused(tmp_path / "a.gltf", content, "damaged")


def test_a_gltf_with_an_unknown_compression(tmp_path):
    document = json.loads(contents("a.gltf", POSITIONS, TRIANGLES))
    document["extensionsRequired"] = ["VENDOR_mesh_compression"]
    refused(tmp_path / "a.gltf", json.dumps(document).encode(), "export it without compression")


def test_faces_without_area(tmp_path):
    refused(tmp_path / "a.obj", b"v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n", "any area")


def test_a_mesh_past_the_limit_is_refused_from_its_header(tmp_path):
    assert MAXIMUM_VERTICES >= 5_000_000
    count = MAXIMUM_VERTICES + 1
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {count}\nend_header\n"
    refused(tmp_path / "a.ply", header.encode(), f"limit of {MAXIMUM_VERTICES:,}")


@pytest.mark.parametrize("name", NAMES)
def test_every_reader_keeps_the_limit(tmp_path, name):
    (tmp_path / name).write_bytes(contents(name, POSITIONS, TRIANGLES))
    with pytest.raises(ClothsimError, match="limit of 5; decimate"):
        read_polygons(tmp_path / name, 5)


def test_a_missing_file_a_folder_and_an_unknown_format(tmp_path):
    (tmp_path / "folder.obj").mkdir()
    gone = "No such" if os.name == "posix" else "cannot find|not found"
    for name, cause in (("gone.obj", gone), ("folder.obj", "ordinary"), ("a.fbx", r"\.glb")):
        with pytest.raises(ClothsimError, match=cause):
            load_scene(tmp_path / name)


def test_a_refusal_leaves_the_running_scene_alone(tmp_path):
    (tmp_path / "bad.obj").write_text("v 0 0 0\nf 1 2 3\n")
    with Simulation(load_scene("benchmark"), "numpy") as simulation:
        simulation.step()
        scene, positions = simulation.scene, simulation.positions
        with pytest.raises(ClothsimError, match=r"cloth\.0\.mesh: .*bad\.obj: line 2"):
            simulation.set("cloth.mesh", str(tmp_path / "bad.obj"))
        assert simulation.scene is scene and simulation.frame == 1
        np.testing.assert_array_equal(simulation.positions, positions)


@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=30)
@given(place=st.floats(0, 1), lost=st.integers(0, 6), added=st.binary(max_size=4))
def test_damage_anywhere_gives_a_sound_mesh_or_a_refusal(tmp_path, name, place, lost, added):
    content = contents(name, POSITIONS, TRIANGLES)
    start = int(place * len(content))
    (tmp_path / name).write_bytes(content[:start] + added + content[start + lost :])
    try:
        mesh = load_scene(tmp_path / name).cloth[0].mesh
    except ClothsimError as error:
        assert name in str(error)
    else:
        assert np.isfinite(mesh.positions).all()
        assert np.array_equal(np.unique(mesh.triangles), np.arange(len(mesh)))
