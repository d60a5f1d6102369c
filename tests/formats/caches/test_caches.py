"""Point caches play on their meshes, whatever the repair did to those."""

import numpy as np
import pytest
from mesh_files import dirty_patch, obj_text
from rigged_files import write_pc2

from clothsim import ClothsimError, Simulation, load_scene, load_snapshot, save_scene, save_snapshot
from clothsim.formats.caches import cache
from clothsim.model.playback import Player
from clothsim.model.scene_files.references import input_files


def states_of(positions):
    return np.array([positions + k * k / 50 * positions[:, [2, 0, 1]] for k in range(4)])


def write_objs(path, states):
    for number, state in enumerate(states, 9):  # By name, 10 would come before 9.
        path.with_name(f"take2_{number}.obj").write_text(obj_text(state, []), encoding="utf-8")
    return path.with_name("take2_10.obj")


def write_usd(path, states):
    """Z up, at 24 frames a second, in two meshes under a transform."""
    pxr = pytest.importorskip("pxr")
    from pxr import Usd, UsdGeom

    stage = Usd.Stage.CreateNew(str(path))
    stage.SetTimeCodesPerSecond(24)
    UsdGeom.SetStageUpAxis(stage, "Z")
    UsdGeom.Xform.Define(stage, "/body").AddTranslateOp().Set((1, 2, 3))
    upright = states[..., [0, 2, 1]] * (1, -1, 1) - (1, 2, 3)
    for name, part in (("top", upright[:, :5]), ("bottom", upright[:, 5:])):
        points = UsdGeom.Mesh.Define(stage, f"/body/{name}").GetPointsAttr()
        for frame, state in enumerate(part, 1):
            points.Set(pxr.Vt.Vec3fArray.FromNumpy(state.astype("f4")), frame)
    stage.Save()
    return path


def scene_with(mesh, animation, **keys):
    body = {"shape": "mesh", "mesh": mesh, "animation": animation, "lead_in": 0} | keys
    return load_scene(
        {"cloth": [{"grid": {"vertices": 2}, "position": (0, 5, 0)}], "collider": [body]}
    )


@pytest.mark.parametrize(
    ("name", "write", "keys", "fps"),
    [
        ("a.pc2", write_pc2, {}, 60),
        ("a.PC2", lambda path, states: write_pc2(path, states, stride=2), {"fps": 24}, 12),
        ("a.obj", write_objs, {}, 60),
        ("a.obj", lambda *given: write_objs(*given).with_name("take2_%04d.obj"), {"fps": 30}, 30),
        ("a.obj", lambda *given: write_objs(*given).with_name("take2.obj"), {}, 60),
        ("a.usda", write_usd, {}, 24),
    ],
)
def test_a_cache_in_the_order_of_the_mesh_file(tmp_path, name, write, keys, fps):
    path, positions, _ = dirty_patch(tmp_path)
    states = states_of(positions)
    scene = scene_with(path, write(tmp_path / name, states), **keys)
    player = Player(scene.collider[0])
    mesh = player.mesh
    for frame, wanted in ((0, states[0]), (1.5, states[1:3].mean(axis=0)), (9, states[3])):
        found = player.posture(frame / fps).vertices(mesh)[mesh.source.vertices]
        np.testing.assert_allclose(found[1:], wanted[1:], atol=1e-6)  # The first is in no face.
    assert set(scene.collider[0].animation.files) < set(input_files(scene))


def test_scenes_and_snapshots_outlast_the_cache_file(tmp_path):
    path, positions, _ = dirty_patch(tmp_path)
    file = write_pc2(tmp_path / "take.pc2", states_of(positions))
    scene, saved = scene_with(path, file), tmp_path / "scene.toml"
    save_scene(scene, saved)
    assert 'animation = "take.pc2"' in saved.read_text(encoding="utf-8")
    file.unlink()
    save_scene(scene, saved)
    assert load_scene(saved) == scene
    with Simulation(scene, "numpy") as simulation:
        simulation.step()
        save_snapshot(scene, simulation.snapshot(), tmp_path / "a.snapshot")
    resumed, moment = load_snapshot(tmp_path / "a.snapshot")
    with Simulation(resumed, "numpy") as simulation:
        simulation.restore(moment)
        simulation.step()
        found = simulation.collider_vertices(0)
    np.testing.assert_allclose(found, states_of(positions)[2, 1:13], atol=1e-6)


def cut_short(path, states):
    path.write_bytes(write_pc2(path, states).read_bytes()[:-4])


@pytest.mark.parametrize(
    ("name", "write", "words"),
    [
        ("a.pc2", lambda *_: None, "cannot read"),
        ("a.pc2", cut_short, "truncated"),
        ("a.pc2", lambda path, _: path.write_bytes(b"x" * 99), "not a PC2"),
        ("a.pc2", lambda path, states: write_pc2(path, states[:0]), "no frames"),
        ("a.pc2", lambda path, states: write_pc2(path, states, -1), "no valid times"),
        ("a.pc2", lambda path, states: write_pc2(path, states * np.nan), "not finite"),
        ("a.pc2", lambda path, states: write_pc2(path, states[:, 2:]), "15 vert.* 12, or 17 in"),
        ("a.pc2", lambda path, states: write_pc2(path, 100 * states), "same unit"),
        ("a.pc2", lambda path, states: write_pc2(path, np.tile(states, (9, 1, 1))), "limit of"),
        ("patch.obj", lambda *_: None, "no numbered OBJ"),
        ("take2.obj", lambda path, s: write_objs(path, [s[0], s[1, 1:]]), "_10.obj has 16 vert"),
        ("a.usda", lambda path, _: path.write_bytes(b"#usda 1.0\n"), "points that move|usd-core"),
        ("a.usdc", lambda path, _: path.write_bytes(b"nonsense"), "damaged|usd-core"),
    ],
)
def test_a_bad_cache_is_refused_with_its_cause(tmp_path, monkeypatch, name, write, words):
    monkeypatch.setattr(cache, "LARGEST_CACHE_BYTES", 5000)
    path, positions, _ = dirty_patch(tmp_path)
    write(tmp_path / name, states_of(positions))
    with pytest.raises(ClothsimError, match=words):
        scene_with(path, tmp_path / name)
