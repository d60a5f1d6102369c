"""Each export, read back by another reader, holds what was written."""

import base64
import struct
import sys
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pygltflib
import pytest
import trimesh
from limits import size_limit
from mesh_files import dirty_patch, picture, read_obj

from clothsim import ClothsimError, load_scene
from clothsim.cli import main
from clothsim.formats.animations import gltf_document
from clothsim.model.assembly import assemble
from clothsim.model.validation import validate_scene
from clothsim.storage.exporting import (
    ANIMATION_FORMATS,
    check_animation,
    open_animation,
    surfaces_of,
)

OLD_NAMES = {suffix: f"a{suffix}" for suffix in ANIMATION_FORMATS} | {".obj": "a_0000.obj"}


class Take:
    """A repaired, textured mesh and a grid, in arbitrary motion."""

    def __init__(self, folder):
        (folder / "in").mkdir()
        self.out = folder / "Étoffe [1]"
        self.out.mkdir()
        self.source, self.source_positions, uvs = dirty_patch(folder / "in")
        grid = {"grid": {"vertices": 2, "size": (2, 3)}, "position": (0, 1, 0)}
        self.scene = validate_scene({"cloth": [{"mesh": self.source}, grid]})
        self.assembly = assemble(self.scene)
        self.triangles = self.assembly.triangles
        self.uvs = np.vstack([uvs, [[(0, 1), (0, 0), (1, 0)], [(0, 1), (1, 0), (1, 1)]]])
        moves = np.random.default_rng(0).normal(0, 0.01, (4, 16, 3)).astype(np.float32)
        self.states = np.array([self.assembly.positions, *(self.assembly.positions + moves)])
        self.corners = self.states[:, self.triangles]

    def open(self, name):
        return open_animation(self.out / name, self.scene, self.assembly, self.states[0])

    def write(self, name, frames=4):
        with self.open(name) as writer:
            for state in self.states[1 : frames + 1]:
                writer.write(state)
        return self.out / name

    def names(self):
        return sorted(path.name for path in self.out.iterdir())


@pytest.fixture
def take(tmp_path):
    return Take(tmp_path)


@pytest.fixture(params=ANIMATION_FORMATS)
def suffix(request):
    if "usd" in request.param:
        pytest.importorskip("pxr")
    return request.param


def read_pc2(path):
    content = path.read_bytes()
    *header, points, start, rate, samples = struct.unpack_from("<12siiffi", content)
    assert (*header, start, rate) == (b"POINTCACHE2\0", 1, 0, 1)
    assert path.stem.endswith("partial") or len(content) == 32 + 12 * samples * points
    return np.frombuffer(content, "<f4", samples * points * 3, 32).reshape(samples, points, 3)


class Gltf:
    """Plays a file by the specification, from what pygltflib parses."""

    def __init__(self, path):
        self.file = file = pygltflib.GLTF2().load(path)
        uri = file.buffers[0].uri
        self.data = (
            base64.b64decode(uri.split(",")[1], validate=True) if uri else file.binary_blob()
        )
        assert len(self.data) == file.buffers[0].byteLength
        self.primitives = [file.meshes[node.mesh].primitives[0] for node in file.nodes]

    def view(self, number):
        view = self.file.bufferViews[number]
        assert view.byteOffset % 4 == 0
        return self.data[view.byteOffset : view.byteOffset + view.byteLength]

    def array(self, number):
        accessor = self.file.accessors[number]
        if sparse := accessor.sparse:
            values = np.zeros(accessor.count)
            places = np.frombuffer(self.view(sparse.indices.bufferView), "<u4")
            values[places] = np.frombuffer(self.view(sparse.values.bufferView), "<f4")
            return values
        kind = {5125: "<u4", 5126: "<f4"}[accessor.componentType]
        values = np.frombuffer(self.view(accessor.bufferView), kind).reshape(accessor.count, -1)
        if accessor.min:
            assert [accessor.min, accessor.max] == [values.min(0).tolist(), values.max(0).tolist()]
        return values

    def corners(self, name, weights=()):
        found = []
        for part in self.primitives:
            values = self.array(getattr(part.attributes, name))
            for weight, target in zip(weights, part.targets, strict=len(weights) > 0):
                values = values + weight * self.array(target[name])
            found.append(values[self.array(part.indices).reshape(-1, 3)])
        return np.vstack(found)


@pytest.mark.parametrize(("name", "dense"), [("a.glb", 100), ("a.gltf", 100), ("a.glb", 0)])
def test_gltf_plays_every_state_at_its_time(take, monkeypatch, name, dense):
    monkeypatch.setattr(gltf_document, "_MOST_DENSE_WEIGHTS", dense)
    gltf = Gltf(take.write(name))
    (animation,) = gltf.file.animations
    assert [(c.target.node, c.target.path) for c in animation.channels] == [
        (0, "weights"),
        (1, "weights"),
    ]
    np.testing.assert_allclose(gltf.array(animation.samplers[0].input)[:, 0], np.arange(5) / 60)
    weights = gltf.array(animation.samplers[0].output).reshape(5, 4)
    for state, row in zip(take.states, weights, strict=True):
        np.testing.assert_allclose(gltf.corners("POSITION", row), state[take.triangles], atol=2e-7)
        smooth = trimesh.Trimesh(state, take.triangles, process=False).vertex_normals
        np.testing.assert_allclose(gltf.corners("NORMAL", row), smooth[take.triangles], atol=0.1)
    np.testing.assert_allclose(gltf.corners("TEXCOORD_0") * [1, -1] + [0, 1], take.uvs)
    assert gltf.view(gltf.file.images[0].bufferView) == picture()
    assert take.names() == [name]


@pytest.mark.parametrize("frames", [0, 4])
@pytest.mark.parametrize("name", ["a.glb", "a.gltf"])
def test_an_exported_gltf_opens_again_as_the_cloth_it_was(take, name, frames):
    mesh = load_scene(take.write(name, frames)).cloth[0].mesh
    np.testing.assert_array_equal(mesh.positions, take.states[0])
    np.testing.assert_array_equal(mesh.triangles, take.triangles)


@pytest.mark.parametrize(
    ("name", "mark"), [("a.usd", b"PXR-"), ("a.USDC", b"PXR-"), ("a.usda", b"#usd")]
)
def test_usd_has_points_at_every_frame(take, monkeypatch, name, mark):
    pytest.importorskip("pxr")
    from pxr import Usd, UsdGeom

    monkeypatch.setattr("clothsim.formats.animations.usd._BYTES_BETWEEN_SAVES", 300)
    take.write(name, frames=1)  # USD caches layers by name, and must not keep this one.
    path = take.write(name)
    assert path.read_bytes().startswith(mark) and take.names() == [name]
    stage = Usd.Stage.Open(str(path))
    assert (stage.GetStartTimeCode(), stage.GetEndTimeCode()) == (0, 4)
    assert (stage.GetTimeCodesPerSecond(), UsdGeom.GetStageMetersPerUnit(stage)) == (60, 1)
    assert UsdGeom.GetStageUpAxis(stage) == "Y"
    meshes = [UsdGeom.Mesh(prim) for prim in stage.GetDefaultPrim().GetChildren()]
    for frame, expected in enumerate(take.corners):
        corners = [
            np.array(mesh.GetPointsAttr().Get(frame))[
                np.array(mesh.GetFaceVertexIndicesAttr().Get())
            ]
            for mesh in meshes
        ]
        np.testing.assert_array_equal(np.vstack(corners).reshape(-1, 3, 3), expected)
    uvs = [UsdGeom.PrimvarsAPI(mesh).GetPrimvar("st").ComputeFlattened() for mesh in meshes]
    np.testing.assert_array_equal(np.vstack(uvs).reshape(-1, 3, 2), take.uvs)


def test_without_usd_core_the_cure_is_named(take, monkeypatch):
    monkeypatch.delitem(sys.modules, "clothsim.formats.animations.usd", raising=False)
    monkeypatch.setitem(sys.modules, "pxr", None)
    with pytest.raises(ClothsimError, match=r'pip install .*"usd-core'):
        take.open("a.usd")
    assert take.names() == []


def test_a_point_cache_plays_on_the_users_own_file(take):
    cache = read_pc2(take.write("a.pc2"))
    positions, triangles, uvs = read_obj(take.source)
    assert cache.shape == (5, len(positions) + 4, 3)
    np.testing.assert_array_equal(cache[:, triangles], take.corners[:, :12])
    np.testing.assert_array_equal(cache[:, -4:], take.states[:, -4:])
    np.testing.assert_array_equal(cache[:, 0], take.states[:, 0])  # Unused, it follows the nearest.
    start, triangles, uvs = read_obj(take.out / "a.obj")
    np.testing.assert_array_equal(start, cache[0])
    np.testing.assert_array_equal(cache[:, triangles], take.corners)
    np.testing.assert_array_equal(uvs, take.uvs)


def test_a_point_cache_replaces_its_own_obj_and_nobody_elses(take):
    (take.out / "a.obj").write_text("precious")
    for _ in range(2):
        take.write("a.pc2")
        take.write("b.pc2")
    assert take.names() == ["a.obj", "a.pc2", "a.pc2.obj", "b.obj", "b.pc2"]
    assert (take.out / "a.obj").read_text() == "precious"
    scene = load_scene(take.out / "b.obj")
    assembly = assemble(scene)
    with open_animation(take.out / "b.pc2", scene, assembly, assembly.positions) as writer:
        assert writer.companions[0].name == "b.pc2.obj"


def test_an_obj_sequence_has_a_file_for_each_state_and_replaces_a_longer_one(take):
    take.write("a.obj")
    take.write("a.obj", frames=2)
    assert take.names() == ["a_0000.obj", "a_0001.obj", "a_0002.obj"]
    for name, expected in zip(take.names(), take.corners, strict=False):
        mesh = trimesh.load_mesh(take.out / name, process=False)
        np.testing.assert_array_equal(mesh.triangles.astype(np.float32), expected)
        np.testing.assert_array_equal(mesh.visual.uv[mesh.faces], take.uvs)


@pytest.mark.parametrize("frames", [0, 2])
def test_a_failure_spares_the_old_file_and_keeps_the_frames(take, suffix, frames):
    old = take.out / OLD_NAMES[suffix]
    old.write_bytes(b"precious")
    with pytest.raises(RuntimeError), take.open(f"a{suffix}") as writer:
        for state in take.states[1 : frames + 1]:
            writer.write(state)
        raise RuntimeError
    assert old.read_bytes() == b"precious" and len(take.names()) == (2 if frames else 1)
    if frames:
        np.testing.assert_array_equal(last_state(writer.live_path)[-4:], take.states[2, -4:])


def test_an_interrupt_finishes_the_same_file_as_a_shorter_run(take, suffix):
    with pytest.raises(KeyboardInterrupt), take.open(f"a{suffix}") as writer:
        writer.write(take.states[1])
        raise KeyboardInterrupt
    interrupted = {name: (take.out / name).stat().st_size for name in take.names()}
    take.write(f"a{suffix}", frames=1)
    assert interrupted == {name: (take.out / name).stat().st_size for name in take.names()}


def last_state(path, cloth=1):
    if path.suffix == ".obj":
        return read_obj(max(path.parent.iterdir()))[0]
    if path.suffix == ".usdc":
        from pxr import Usd

        stage = Usd.Stage.Open(str(path))
        points = stage.GetAttributeAtPath(f"/clothsim/cloth_{cloth}.points")
        return np.array(points.Get(stage.GetEndTimeCode()))
    return (read_pc2 if path.suffix == ".pc2" else np.load)(path)[-1]


@pytest.mark.parametrize("limit", [5_000, 200_000])
def test_a_size_limit_spares_the_old_file_and_leaves_what_it_says(tmp_path, capsys, suffix, limit):
    old = tmp_path / OLD_NAMES[suffix]
    old.write_bytes(b"precious")
    words = ["run", "benchmark", "--resolution", "24", "--backend", "numpy", "--out"]
    with size_limit(limit):
        code = main([*words, str(tmp_path / f"a{suffix}"), "--frames", "32"])
    if suffix == ".obj" and limit > 5_000:  # Each frame is a file of its own.
        assert code == 0
        return
    message = capsys.readouterr().err
    assert code == 2 and "File too large" in message and old.read_bytes() == b"precious"
    left = set(tmp_path.iterdir()) - {old}
    assert len(left) == message.count("so far are in") == (limit > 5_000)
    for partial in left:
        assert main([*words, str(tmp_path / "whole.npz"), "--frames", "32"]) == 0
        whole = np.load(tmp_path / "whole.npz")["positions"]
        assert str(partial) in message
        assert (whole[10:] == last_state(partial, cloth=0)).all(axis=(1, 2)).any()


def test_usd_keeps_the_frames_that_fit_on_the_disk(take, monkeypatch):
    pytest.importorskip("pxr")
    with pytest.raises(ClothsimError, match="No space"), take.open("a.usd") as writer:
        writer.write(take.states[1])
        monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=0))
        writer.write(take.states[2])
    np.testing.assert_array_equal(last_state(writer.live_path), take.states[1, -4:])


@pytest.mark.parametrize("between_saves", [1, 10**9])
def test_usd_owns_up_to_a_save_that_fails_without_warning(take, monkeypatch, between_saves):
    pytest.importorskip("pxr")
    monkeypatch.setattr("clothsim.formats.animations.usd.check_growth", lambda *_: None)
    monkeypatch.setattr("clothsim.formats.animations.usd._BYTES_BETWEEN_SAVES", between_saves)
    writer = take.open("a.usd")
    with pytest.raises(ClothsimError, match="are lost"), size_limit(100), writer:
        writer.write(take.states[1])
    assert take.names() == [] and not writer.keeps_frames


@pytest.mark.parametrize("name", ["a.glb", "a.gltf", "a.pc2"])
def test_memory_does_not_hold_the_frames(tmp_path, name):
    scene = validate_scene({"cloth": [{"grid": {"vertices": 40}}]})
    assembly, peaks = assemble(scene), []
    for frames in (10, 10, 60):
        tracemalloc.start()
        with open_animation(tmp_path / name, scene, assembly, assembly.positions) as writer:
            for _ in range(frames):
                writer.write(assembly.positions.copy())
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 50 * assembly.positions.nbytes / 3


def test_what_cannot_be_written_is_refused_beforehand(take):
    for name, frames, cause in (
        ("a.abc", 1, r"\.glb, .*\.pc2"),
        ("gone/a.pc2", 1, "no folder"),
        ("a.glb", 100_000, "at most 65,535 frames"),
        ("a.obj", 10**15, "fewer frames"),
    ):
        with pytest.raises(ClothsimError, match=cause):
            check_animation(take.out / name, take.scene, frames)
    assert take.names() == []


@pytest.mark.parametrize(("name", "made"), [("a.glb", "a.glb"), ("a.obj", "a_0001.obj")])
def test_the_scenes_own_mesh_is_never_written_over(take, name, made):
    take.write(name)
    with pytest.raises(ClothsimError, match="which is an input"):
        check_animation(take.out / name, load_scene(take.out / made))


def test_usd_shows_the_cloth_as_it_was_simulated_from_both_sides(take):
    stage = pytest.importorskip("pxr.Usd").Stage.Open(str(take.write("a.usd")))
    mesh = stage.GetPrimAtPath("/clothsim/cloth_0")
    assert mesh.GetAttribute("subdivisionScheme").Get() == "none"
    assert mesh.GetAttribute("doubleSided").Get()


def test_what_a_format_cannot_hold_is_refused_on_the_way(take):
    with take.open("a.glb") as writer:
        with pytest.raises(ClothsimError, match="not finite"):
            writer.write(take.states[1] * np.nan)
        with pytest.raises(ClothsimError, match="one mesh throughout"):
            writer.change_surfaces(surfaces_of(take.scene, take.assembly))
