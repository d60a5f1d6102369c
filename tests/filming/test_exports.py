"""Colliders and the camera in each format, read back by its own library."""

import numpy as np
import pygltflib
import pytest
import trimesh
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from clothsim.cli import main
from clothsim.formats.caches.pc2 import HEADER
from clothsim.resources import ASSETS

SCENE = f"""
world = {{ gravity = [0, 0, 0], air_density = 0, self_collision = false, substeps = 1 }}
camera = {{ keyframes = [{{ time = 0.1, azimuth = 70, field_of_view = 45 }}] }}
[[cloth]]
grid = {{ vertices = 2 }}
position = [0, 3, 0]
[[collider]]
shape = "mesh"
mesh = '{ASSETS / "meshes" / "mannequin.glb"}'
animation = "Walk"
lead_in = 0
scale = 0.5
[[collider]]
shape = "box"
size = [0.2, 0.4, 0.6]
position = [2, 0, 0]
spin = [0, 900, 0]
keyframes = [{{ time = 0.1, move = [0, 1, 0] }}]
[[collider]]
shape = "sphere"
position = [-3, 0, 0]
hidden = true
"""
# After 0.1 s the box has risen, and made a quarter turn.
CORNERS = np.array([(x, y, z) for x in (1.7, 2.3) for y in (0.8, 1.2) for z in (-0.1, 0.1)])


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    (folder / "a.toml").write_text(SCENE)

    def export(name, *flags):
        words = [
            "run",
            str(folder / "a.toml"),
            "--backend",
            "numpy",
            "--fps",
            "30",
            "--frames",
            "3",
        ]
        assert main([*words, *flags, "--out", str(folder / name)]) == 0
        return folder / name

    return export


@pytest.fixture(scope="module")
def truth(export):
    with np.load(export("a.npz", "--include", "camera")) as stored:
        return {key: stored[key][-1] for key in ("positions", "collider_positions", "camera_poses")}


def assert_same_points(found, wanted):
    assert max(KDTree(found).query(wanted)[0].max(), KDTree(wanted).query(found)[0].max()) < 1e-5


def test_gltf_holds_the_body_the_box_and_the_camera(export, truth):
    assert len(pygltflib.GLTF2().load(export("plain.glb")).nodes) == 1
    file = pygltflib.GLTF2().load(export("a.glb", "--include", "colliders,camera"))

    def array(number):
        accessor = file.accessors[number]
        view = file.bufferViews[accessor.bufferView]
        values = np.frombuffer(file.binary_blob(), "<f4", view.byteLength // 4, view.byteOffset)
        return values.reshape(accessor.count, -1)

    nodes, (animation,) = {node.name: node for node in file.nodes}, file.animations
    assert set(nodes) == {"cloth_0", "collider_0", "collider_1", "camera"}
    for channel in animation.channels:  # Play it to its end.
        sampler, target = animation.samplers[channel.sampler], channel.target
        assert array(sampler.input).ravel() == pytest.approx(np.arange(4) / 30)
        if target.path == "pointer":
            assert np.degrees(array(sampler.output)[-1]) == pytest.approx(45)
        else:
            setattr(file.nodes[target.node], target.path, array(sampler.output)[-1].copy())
    body, box = (file.meshes[nodes[f"collider_{n}"].mesh].primitives[0] for n in (0, 1))
    shaped = array(body.attributes.POSITION) + array(body.targets[-1]["POSITION"])
    assert_same_points(shaped, truth["collider_positions"])
    node, camera = nodes["collider_1"], nodes["camera"]
    turned = Rotation.from_quat(node.rotation).apply(array(box.attributes.POSITION) * node.scale)
    assert_same_points(turned + node.translation, CORNERS)
    assert not box.targets and (np.abs(array(box.attributes.NORMAL)).max(axis=1) == 1).all()
    axes = Rotation.from_quat(camera.rotation).as_matrix() * (1, -1, -1)
    pose = np.column_stack([axes, camera.translation])
    assert pose == pytest.approx(truth["camera_poses"][:3], abs=1e-5)


def test_usd_holds_them_too(export, truth):
    pytest.importorskip("pxr")
    from pxr import Usd, UsdGeom

    assert len(list(Usd.Stage.Open(str(export("plain.usd"))).Traverse())) == 2
    stage = Usd.Stage.Open(str(export("a.usd", "--include", "colliders", "--include", "camera")))
    assert (stage.GetTimeCodesPerSecond(), stage.GetEndTimeCode()) == (30, 3)
    for name, wanted in ("collider_0", truth["collider_positions"]), ("collider_1", CORNERS):
        mesh = UsdGeom.Mesh.Get(stage, f"/clothsim/{name}")
        place = np.array(mesh.ComputeLocalToWorldTransform(3))
        assert_same_points(mesh.GetPointsAttr().Get(3) @ place[:3, :3] + place[3, :3], wanted)
    camera = UsdGeom.Camera.Get(stage, "/clothsim/camera").GetCamera(3)
    assert camera.GetFieldOfView(camera.FOVVertical) == pytest.approx(45)
    pose = np.transpose(camera.transform) * (1, -1, -1, 1)
    assert pose == pytest.approx(truth["camera_poses"], abs=1e-6)


def test_caches_and_stills_bring_the_colliders_in_further_files(export, truth):
    wanted = np.vstack([truth["collider_positions"], CORNERS])
    cache = export("b.pc2", "--include", "all").with_suffix(".colliders.pc2").read_bytes()
    assert_same_points(np.frombuffer(cache[HEADER.size :], "<f4").reshape(4, -1, 3)[-1], wanted)
    still = export("prop.obj", "--still", "--include", "colliders")
    assert_same_points(trimesh.load_mesh(still).vertices, truth["positions"])
    assert_same_points(trimesh.load_mesh(still.with_stem("prop.colliders")).vertices, wanted)
    assert not pygltflib.GLTF2().load(export("prop.glb", "--still")).animations


def test_usd_follows_a_tear(tmp_path):
    pytest.importorskip("pxr")
    from pxr import Usd, UsdGeom

    (tmp_path / "a.toml").write_text(
        """
        world = { gravity = [0, 0, 0], self_collision = false }
        [[cloth]]
        grid = { vertices = 4 }
        fabric = { stretch = 50, breaking_strain = 0.2 }
        pins = [
            { vertices = [0, 1, 2, 3] },
            { vertices = [12, 13, 14, 15], keyframes = [{ time = 0.1, move = [0, 0, 0.9] }] },
        ]
        """
    )
    for name in ("a.usd", "a.obj"):
        words = ["run", str(tmp_path / "a.toml"), "--backend", "numpy", "--fps", "50"]
        assert main([*words, "--frames", "7", "--out", str(tmp_path / name)]) == 0
    stage = Usd.Stage.Open(str(tmp_path / "a.usd"))
    mesh, counts = UsdGeom.Mesh.Get(stage, "/clothsim/cloth_0"), set()
    for frame in range(8):
        points = np.array(mesh.GetPointsAttr().Get(frame))
        corners = points[np.array(mesh.GetFaceVertexIndicesAttr().Get(frame))].reshape(-1, 3, 3)
        wanted = trimesh.load_mesh(tmp_path / f"a_000{frame}.obj", process=False).triangles
        assert corners == pytest.approx(wanted, abs=1e-6)
        counts.add(len(points))
    assert min(counts) == 16 < max(counts)
