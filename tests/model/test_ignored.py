"""A key that does nothing still loads, with a warning that names it."""

from pathlib import Path

import numpy as np
import pytest

from clothsim import Simulation, load_scene, save_scene, save_snapshot
from clothsim.cli import main
from clothsim.model.editing import with_values
from clothsim.model.fabrics import preset_names
from clothsim.model.ignored import ignored_report
from clothsim.model.scene_files.loading import builtin_scenes
from clothsim.storage.opening import open_source

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
GRID = {"vertices": 3, "spacing": 0.1}
SCENE = {
    "world": {"air_density": 0, "substeps": 4, "self_collision": False},
    "cloth": [
        {"grid": GRID, "pins": [{"box": [[-1, -1, -1], [-0.09, 1, 1]]}]},
        {"grid": GRID, "model": "springs", "springs": {"stiffness": 5, "vertex_mass": 0.01}},
    ],
    "collider": [
        {"shape": "sphere", "position": [0, -0.25, 0]},
        {"shape": "box", "position": [0.3, -0.252, 0]},
        {"shape": "plane", "position": [0, -0.005, 0]},
    ],
}
IGNORED = {
    "world.wind": [5, 5, 0],
    "world.sewing_time": 2,
    "cloth.0.grid.size": 2,
    "cloth.0.springs.stiffness": 9,
    "cloth.0.pins.0.ease": True,
    "cloth.0.pins.0.grid": 2,
    "cloth.1.fabric.shear": 1,
    "cloth.1.fabric.bending": 1,
    "cloth.1.fabric.damping": 1,
    "cloth.1.fabric.stretch": 1,
    "cloth.1.fabric.density": 9,
    "collider.0.size": 2,
    "collider.0.length": 2,
    "collider.0.loop": True,
    "collider.1.radius": 2,
    "collider.1.normal": [1, 0, 0],
    "collider.1.pivot": [1, 0, 0],
    "collider.2.size": 2,
}


def keys_in(report):
    return [line.split()[0] for line in report if " is ignored: " in line]


@pytest.mark.parametrize("key", IGNORED)
def test_each_is_named_alone(key):
    assert keys_in(ignored_report(with_values(load_scene(SCENE), {key: IGNORED[key]}))) == [key]


def test_they_really_do_nothing():
    def ending(scene):
        with Simulation(scene, "numpy") as simulation:
            for _ in range(3):
                simulation.step()
            assert simulation.contact_count
            return simulation.positions

    plain = load_scene(SCENE)
    np.testing.assert_array_equal(ending(with_values(plain, IGNORED)), ending(plain))


def test_a_seam_of_listed_vertices_cannot_be_reversed():
    seam = {"vertices": [[0, 2]], "reverse": True}
    with pytest.warns(UserWarning, match="seam.0.reverse is ignored"):
        load_scene(SCENE | {"seam": [seam]})


def test_keys_that_are_used_are_not_named():
    moving = {"keyframes": [{"time": 1}], "ease": True, "loop": True, "pivot": [1, 0, 0]}
    springs = {"grid": {"size": 2}, "model": "springs", "fabric": {"density": 1, "stretch": 9}}
    scene = {
        "world": {"wind": [1, 0, 0], "sewing_time": 1},
        "cloth": [springs | {"pins": [{"vertices": [0, 1], "grid": 4} | moving]}],
        "collider": [
            {"shape": "capsule", "radius": 1, "length": 1} | moving,
            {"shape": "box", "size": 1},
            {"shape": "plane", "normal": [1, 0, 0]},
        ],
        "seam": [{"sides": ["left", "right"], "reverse": True}],
    }
    assert ignored_report(load_scene(scene)) == []


def test_python_and_the_commands_both_warn(tmp_path, capsys):
    path = tmp_path / "a.toml"
    path.write_text("[[cloth]]\ngrid = { vertices = 2 }\n[[collider]]\nshape = 'sphere'\nsize = 2")
    line = "collider.0.size is ignored: a sphere takes `radius`"
    with pytest.warns(UserWarning, match=line) as caught:
        assert load_scene(path).collider[0].radius == 0.25
    assert [each.filename for each in caught] == [__file__]
    out = str(tmp_path / "a.npz")
    assert main(["run", str(path), "--backend", "numpy", "--frames", "0", "--out", out]) == 0
    assert capsys.readouterr().err.count(line) == 1


def test_setting_one_warns_of_it_and_later_edits_do_not():
    with Simulation(load_scene(SCENE), "numpy") as simulation:
        with pytest.warns(UserWarning, match="collider.1.radius is ignored: a box takes `size`"):
            simulation.set("collider.1.radius", 2)
        simulation.set("world.drag", 1)


def test_a_key_for_all_colliders_needs_only_one_that_uses_it():
    assert open_source("drape", {"collider.radius": 0.1}).report == ()
    report = open_source("drape", {"collider.size": 0.1}).report
    assert keys_in(report) == ["collider.0.size", "collider.1.size"]


@pytest.mark.parametrize("name", builtin_scenes())
def test_built_in_scenes_are_quiet_in_any_fabric(name):
    scene = load_scene(name)
    for preset in preset_names():
        assert ignored_report(with_values(scene, {"cloth.fabric": preset})) == []


def test_saved_scenes_and_snapshots_are_quiet(tmp_path):
    scene = with_values(load_scene(SCENE), {"cloth.fabric": "silk"})
    save_scene(scene, tmp_path / "a.toml")
    with Simulation(scene, "numpy") as simulation:
        save_snapshot(scene, simulation.snapshot(), tmp_path / "a.snapshot")
    kept = Path(__file__).parents[1] / "storage" / "version-1"
    files = tmp_path / "a.toml", tmp_path / "a.snapshot"
    for path in (*files, kept / "scene.toml", kept / "moment.snapshot"):
        assert keys_in(open_source(path).report) == []
    assert keys_in(open_source(files[1], {"collider.0.size": 1}).report) == ["collider.0.size"]
