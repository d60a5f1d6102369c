"""Scenes and snapshots come back as they were saved, now and from version 1."""

import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mesh_files import dirty_patch, halves, patch, picture

from clothsim import (
    ClothsimError,
    Mesh,
    Simulation,
    Snapshot,
    load_scene,
    load_snapshot,
    save_scene,
    save_snapshot,
)
from clothsim.model.assembly import assemble
from clothsim.model.editing import with_values
from clothsim.model.fabrics import preset_names
from clothsim.model.scene_files.loading import builtin_scenes
from clothsim.model.validation import validate_scene
from clothsim.storage.opening import open_source

VERSION_1 = Path(__file__).parent / "version-1"
POSITIONS, QUADS, UVS = patch()


def made_mesh():
    """One that repair would change: it has a face turned over and a face twice."""
    triangles = halves(QUADS)
    triangles = [triangles[0, ::-1], *triangles[1:], triangles[5]]
    return Mesh(POSITIONS / 3, triangles, UVS, [(0, 11)], textures=[picture()])


def save_start(scene, path):
    start = assemble(scene).positions
    save_snapshot(scene, Snapshot(0, start, np.zeros_like(start)), path)
    return path


@pytest.mark.parametrize("name", builtin_scenes())
def test_a_built_in_scene_survives_both_kinds_of_file(tmp_path, name):
    scene = load_scene(name)
    save_scene(scene, tmp_path / "a.toml")
    assert load_scene(tmp_path / "a.toml") == scene
    assert load_snapshot(save_start(scene, tmp_path / "a.snapshot"))[0] == scene


@given(
    words=st.text("a \"'\\\n\r\t\0#é布") | st.just("[\n    1,\n]"),
    preset=st.sampled_from([None, *preset_names()]),
    density=st.just(0.2) | st.floats(1e-3, 1e3),  # 0.2 is the default, but not every preset's
    wind=st.tuples(*[st.floats(-1e5, 1e5)] * 3),
    color=st.just("#12ab9f") | st.tuples(*[st.floats(0, 1)] * 3),
)
def test_any_values_survive_exactly(tmp_path, words, preset, density, wind, color):
    cloth = {"grid": {}, "fabric": {"preset": preset, "density": density}, "color": color}
    scene = validate_scene({"name": words, "world": {"wind": wind}, "cloth": [cloth]})
    save_scene(scene, tmp_path / "a.toml")
    assert load_scene(tmp_path / "a.toml") == scene


def test_a_folder_with_a_scene_its_mesh_and_its_picture_can_be_moved(tmp_path):
    for name in ("布", "scenes"):
        (tmp_path / "old" / name).mkdir(parents=True)
    path = dirty_patch(tmp_path / "old" / "布")[0]
    scene = with_values(
        load_scene(path), {"cloth.appearance.image": str(path.with_name("print.png"))}
    )
    save_scene(scene, tmp_path / "old" / "scenes" / "a.toml")
    saved = (tmp_path / "old").rename(tmp_path / "new") / "scenes" / "a.toml"
    data = tomllib.loads(saved.read_text("utf-8"))
    assert (data["version"], data["cloth"][0]["mesh"]) == (1, "../布/patch.obj")
    cloth = load_scene(saved).cloth[0]
    assert cloth.mesh == scene.cloth[0].mesh and Path(cloth.appearance.image).is_file()
    assert list(saved.parent.iterdir()) == [saved]


def test_a_mesh_from_arrays_is_stored_once_and_unrepaired(tmp_path):
    body = {"shape": "mesh", "mesh": made_mesh()}
    scene = validate_scene({"cloth": [{"mesh": made_mesh()}], "collider": [body]})
    for _ in range(2):
        save_scene(scene, tmp_path / "a.toml")
    assert load_scene(tmp_path / "a.toml") == scene and len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("change", [Path.unlink, lambda path: path.write_text("v 0 0 0")])
def test_a_mesh_whose_file_has_changed_is_stored_with_its_numbering(tmp_path, change):
    path = dirty_patch(tmp_path)[0]
    scene = load_scene(path)
    change(path)
    save_scene(scene, tmp_path / "a.toml")
    again = load_scene(tmp_path / "a.toml")
    assert again == scene
    np.testing.assert_array_equal(
        again.cloth[0].mesh.source.vertices, scene.cloth[0].mesh.source.vertices
    )


@pytest.mark.parametrize(("save", "name"), [(save_scene, "a.toml"), (save_start, "a.snapshot")])
def test_a_save_that_fails_spares_the_old_file(tmp_path, monkeypatch, save, name):
    def fail(*_):
        raise OSError(28, "No space left on device")

    (tmp_path / name).write_bytes(b"precious")
    with pytest.raises(ClothsimError, match="end the name in"):
        save(load_scene(), tmp_path / "a.obj")
    monkeypatch.setattr("clothsim.formats.output.publish", fail)
    with pytest.raises(ClothsimError, match="No space"):
        save(load_scene(), tmp_path / name)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"precious"]


def test_a_snapshot_file_resumes_to_the_bit_with_its_meshes_gone(tmp_path):
    (tmp_path / "in").mkdir()
    pin = {"vertices": [3], "keyframes": [{"time": 1, "move": (0, 0.2, 0)}]}
    cloth = {"mesh": dirty_patch(tmp_path / "in")[0], "position": (0, 0.005, 0), "pins": [pin]}
    body = {"shape": "mesh", "mesh": Mesh(POSITIONS, halves(QUADS)), "spin": (0, 20, 0)}
    world = {"wind": (2, 0, 0), "substeps": 4}
    scene = validate_scene({"world": world, "cloth": [cloth], "collider": [body]})

    def carry_on(simulation):
        return [simulation.step_and_read().copy() for _ in range(4)]

    with Simulation(scene, "numpy") as first:
        carry_on(first)
        assert first.contact_count > 0
        save_snapshot(first.scene, first.snapshot(), tmp_path / "a.snapshot")
        expected = carry_on(first)
    shutil.rmtree(tmp_path / "in")
    saved_scene, snapshot = load_snapshot(tmp_path / "a.snapshot")
    assert saved_scene == scene
    with Simulation(saved_scene, "numpy") as second:
        second.restore(snapshot)
        np.testing.assert_array_equal(carry_on(second), expected)


def test_a_snapshot_takes_new_settings_but_not_a_new_shape(tmp_path):
    path = save_start(load_scene("benchmark"), tmp_path / "a.snapshot")
    opened = open_source(path, {"world.drag": 2})
    assert opened.scene.world.drag == 2 and opened.snapshot is not None
    for change in ({"resolution": 9}, {"values": {"cloth.scale": 2}}):
        with pytest.raises(ClothsimError, match="cannot resume"):
            open_source(path, **change)


def test_a_state_of_another_scene_is_not_saved(tmp_path):
    with pytest.raises(ClothsimError, match="not that of the scene"):
        save_snapshot(load_scene(), Snapshot(0, POSITIONS, POSITIONS), tmp_path / "a.snapshot")


def test_version_1_files_still_open_and_resume():
    scene = load_scene(VERSION_1 / "scene.toml")
    np.testing.assert_array_equal(scene.cloth[0].mesh.positions, POSITIONS / 3)
    assert scene.cloth[0].mesh.seams.tolist() == [[0, 11]] and scene.cloth[0].mesh.textures
    assert len(scene.cloth[1].mesh) == 4 and scene.cloth[1].fabric.preset == "silk"
    assert [collider.shape for collider in scene.collider] == ["sphere", "plane"]
    saved_scene, snapshot = load_snapshot(VERSION_1 / "moment.snapshot")
    assert [cloth.mesh for cloth in saved_scene.cloth] == [cloth.mesh for cloth in scene.cloth]
    with Simulation(saved_scene, "numpy") as simulation:
        simulation.restore(snapshot)
        simulation.step()
        # The second cloth had been falling freely in a vacuum for six frames.
        assert simulation.frame == 7
        np.testing.assert_allclose(simulation.velocities[12:, 1], -9.81 * 7 / 60, rtol=1e-4)


@pytest.mark.parametrize("pattern", ["*.snapshot", "*.npz", "*.toml"])
def test_a_newer_version_is_refused_with_the_cure(tmp_path, pattern):
    folder = shutil.copytree(VERSION_1, tmp_path / "copy")
    (path,) = folder.glob(pattern)
    if pattern == "*.toml":
        path.write_text("version = 2\nnew_key = 1\n")
    else:
        with np.load(VERSION_1 / path.name) as arrays, path.open("wb") as file:
            np.savez(file, format=arrays["format"], version=2)
    with pytest.raises(ClothsimError, match=r"version 2.*upgrade clothsim"):
        open_source(path if pattern == "*.snapshot" else folder / "scene.toml")


def test_other_files_are_not_taken_for_snapshots(tmp_path):
    (mesh,) = VERSION_1.glob("*.npz")
    whole = (VERSION_1 / "moment.snapshot").read_bytes()
    for content, cause in (
        (b"", "not a clothsim snapshot"),
        (mesh.read_bytes(), "not a clothsim snapshot"),
        (whole[: len(whole) // 2], "truncated"),
    ):
        (tmp_path / "a.snapshot").write_bytes(content)
        with pytest.raises(ClothsimError, match=cause):
            load_snapshot(tmp_path / "a.snapshot")


@settings(max_examples=40)
@given(place=st.floats(0, 1, exclude_max=True), flip=st.integers(1, 255))
def test_a_damaged_snapshot_is_refused_or_unharmed(tmp_path, place, flip):
    content = bytearray((VERSION_1 / "moment.snapshot").read_bytes())
    content[int(place * len(content))] ^= flip
    (tmp_path / "a.snapshot").write_bytes(content)
    try:
        scene, snapshot = load_snapshot(tmp_path / "a.snapshot")
    except ClothsimError as error:
        assert "a.snapshot" in str(error)
    else:
        sound_scene, sound = load_snapshot(VERSION_1 / "moment.snapshot")
        assert scene == sound_scene
        np.testing.assert_array_equal(snapshot.positions, sound.positions)


def rewritten(path, **changes):
    with np.load(path) as stored:
        arrays = dict(stored) | changes
    with path.open("wb") as file:
        np.savez(file, **arrays)
    return path


def test_a_snapshot_spells_out_the_defaults_that_a_later_release_might_change(tmp_path):
    path = save_start(
        load_scene({"cloth": [{"grid": {}, "fabric": "silk"}]}), tmp_path / "a.snapshot"
    )
    with np.load(path) as stored:
        data = tomllib.loads(stored["scene"].tobytes().decode())
    assert "gravity" in data["world"] and "density" in data["cloth"][0]["fabric"]


@pytest.mark.parametrize("spoil", [lambda values: values[1:], lambda values: values * np.nan])
def test_a_snapshot_whose_state_does_not_fit_is_refused(tmp_path, spoil):
    path = save_start(scene := load_scene("benchmark"), tmp_path / "a.snapshot")
    with pytest.raises(ClothsimError, match=r"a\.snapshot"):
        load_snapshot(rewritten(path, positions=spoil(assemble(scene).positions)))


def test_a_pickle_in_a_snapshot_is_never_loaded(tmp_path):
    path = save_start(load_scene("benchmark"), tmp_path / "a.snapshot")
    with pytest.raises(ClothsimError, match="damaged"):
        load_snapshot(rewritten(path, extra=np.array([{}])))
