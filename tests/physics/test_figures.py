"""Colliders that change shape move on the device, carry cloth, and resume."""

import numpy as np
import pytest
from rigged_files import Figure, box, oddity, walker, write_pc2
from scenes import VACUUM, WEIGHTLESS, scene_of, sheet

from clothsim import (
    ClothsimError,
    Mesh,
    Simulation,
    load_scene,
    load_snapshot,
    save_scene,
    save_snapshot,
)
from clothsim.cli import main
from clothsim.model.editing import with_values

FAR = sheet(2, size=0.1, position=(30, 0, 0))
POST = walker()
SOFT = {"stretch": 30, "shear": 10}


@pytest.fixture(scope="module")
def post(tmp_path_factory):
    return POST.save(tmp_path_factory.mktemp("post") / "post.gltf")


def body(mesh, animation=None, **keys):
    return {"shape": "mesh", "mesh": mesh, "animation": animation} | keys


def on_device(simulation):
    """The colliders' nodes, as the cloth meets them."""
    return simulation.snapshot().hidden["collider_nodes"][:, 3:6]


def steps(simulation, count):
    for _ in range(count):
        simulation.step()


def assert_same(found, wanted):
    np.testing.assert_allclose(found, wanted, atol=1e-4)


def test_the_device_skins_the_body_where_the_scene_places_it(tmp_path, target):
    figure = oddity(0)
    keys = {"up": "z", "scale": 0.5, "position": (1, 2, 3), "lead_in": 0}
    keys["keyframes"] = [{"time": 1, "move": (0.6, 0, 0)}]
    colliders = [body(figure.save(tmp_path / "odd.gltf"), "Odd", **keys)]
    with Simulation(scene_of(FAR, colliders=colliders, substeps=2, **WEIGHTLESS), *target) as run:
        for frame in (0, 1, 7, 13):
            steps(run, frame - run.frame)
            own = figure.vertices(0, frame / 60)[:, [0, 2, 1]] * (0.5, 0.5, -0.5)
            wanted = own + np.array([1 + frame / 100, 2, 3])
            assert_same(on_device(run), wanted)
            assert_same(run.collider_vertices(0), wanted)


def test_the_body_waits_for_the_sewing(post, fastest):
    data = {
        "cloth": [FAR, FAR | {"position": (30.15, 0, 0)}],
        "seam": [{"cloths": (0, 1), "sides": ("right", "left")}],
        "collider": [body(post, "Bow", lead_in=0.25)],
        "world": {"sewing_time": 0.1, "substeps": 4},
    }
    with Simulation(load_scene(data), *fastest) as run:
        rest = on_device(run)
        while np.allclose(on_device(run), rest, atol=1e-6):
            run.step()
        assert 6 < run.frame < 40
        assert (
            np.linalg.norm(np.diff(run.positions[run.assembly.seams], axis=1), axis=2).max() < 1e-3
        )
        steps(run, 14)
        assert_same(on_device(run), POST.vertices(1, 0))


def test_friction_carries_cloth_on_a_morphing_surface(tmp_path, fastest):
    figure, (points, faces) = Figure(), box(1, 0.1, 1)
    figure.node(mesh=figure.mesh(points, faces, targets=[np.tile([0.1, 0, 0], (len(points), 1))]))
    figure.clip("Slide", (0, "weights", [0.1, 0.6], [0, 0, 0, 0, 1, 0], "CUBICSPLINE"))
    path, travels = figure.save(tmp_path / "belt.gltf"), []
    for friction in (1, 0):
        cloth = sheet(5, size=0.2, position=(0, 0.053, 0), fabric=SOFT | {"friction": 1})
        belt = body(path, "Slide", lead_in=0, friction=friction)
        with Simulation(scene_of(cloth, colliders=[belt], **VACUUM), *fastest) as run:
            steps(run, 40)
            travels.append(run.positions[:, 0].mean())
    assert travels == pytest.approx([0.1, 0], abs=0.005)


def wall_scene(collider):
    """A sheet that floats just beyond the +X side of the post."""
    cloth = sheet(7, size=0.15, rotate=(0, 0, 90), position=(0.13, 0.5, 0), fabric=SOFT)
    return scene_of(cloth, colliders=[collider], **WEIGHTLESS)


def assert_beyond(run):
    assert run.positions[:, 0].min() > run.collider_vertices(0)[:, 0].max() > 0.2
    assert_same(on_device(run), run.collider_vertices(0))


@pytest.mark.parametrize("soft", [False, True])
@pytest.mark.parametrize("lead_in", [0, 0.25])
def test_a_step_key_pushes_cloth_and_does_not_pass_it(post, fastest, lead_in, soft):
    with Simulation(wall_scene(body(post, "Hop", lead_in=lead_in, soft=soft)), *fastest) as run:
        steps(run, 25 + int(60 * lead_in))
        assert_beyond(run)


@pytest.mark.parametrize("soft", [False, True])
@pytest.mark.parametrize("way", ["set_collider_vertices", "update", "one update"])
def test_a_collider_that_a_program_deforms_pushes_cloth(fastest, way, soft):
    points, faces = box(0.2, 1, 0.2)
    scene = wall_scene(body(Mesh(points, faces), position=(0, 0.5, 0), soft=soft))
    with Simulation(scene, *fastest) as run:
        run.step()
        for factor in [5] if way == "one update" else [1.5, 2, 2.5]:
            wider = points * (factor, 1, 1)
            if way == "set_collider_vertices":
                run.set_collider_vertices(0, wider + np.array([0, 0.5, 0]))
            else:
                run.update(with_values(scene, {"collider.0.mesh": Mesh(wider, faces)}))
            steps(run, 3 if way == "one update" else 1)
            assert_same(on_device(run), wider + np.array([0, 0.5, 0]))
        assert_beyond(run)


def test_given_vertices_are_in_the_world_whatever_else_moves_the_collider(post):
    scene = scene_of(FAR, colliders=[body(post, spin=(0, 200, 0), scale=2)], substeps=1)
    with Simulation(scene, "numpy") as run:
        wanted = POST.vertices(1, 0.3)
        run.move_collider(0, (1, 0, 0), rotate=(30, 0, 0))
        run.set_collider_vertices(0, wanted)
        run.restore(run.snapshot())
        run.step()
        assert_same(on_device(run), wanted)
        for wrong, words in ((wanted[1:], "25 vertices do not fit"), (wanted * np.nan, "finite")):
            with pytest.raises(ClothsimError, match=words):
                run.set_collider_vertices(0, wrong)
        run.set("collider.0.animation", "Walk")
        with pytest.raises(ClothsimError, match="plays an animation"):
            run.set_collider_vertices(0, wanted)
        with pytest.raises(ClothsimError, match="there is no collider 1"):
            run.collider_vertices(1)


def test_no_edit_and_no_step_back_in_time_makes_the_body_jump(tmp_path, post, fastest):
    cache = write_pc2(tmp_path / "bow.pc2", [POST.vertices(1, k / 60) for k in range(0, 9)])
    scene = scene_of(FAR, colliders=[body(post, loop=True)], substeps=1, **WEIGHTLESS)
    with Simulation(scene, *fastest) as run:

        def goes_on_smoothly(frames):
            path = [on_device(run)]
            for _ in range(frames):
                run.step()
                path.append(on_device(run))
            assert_same(path[-1], run.collider_vertices(0))
            assert 60 * np.linalg.norm(np.diff(path, axis=0), axis=2).max() < 6

        run.step()
        moments = []
        for key, value in (
            ("animation", "Walk"),
            ("color", "#ffffff"),
            ("position", (0, 0, 0.001)),  # This builds the engine again.
            ("animation", cache),
            ("animation", "Stagger"),
            ("lead_in", 0.3),
            ("animation", None),
        ):
            moments.append((run.snapshot(), before := on_device(run)))
            run.set(f"collider.0.{key}", value)
            np.testing.assert_allclose(on_device(run), before, atol=2e-3)
            goes_on_smoothly(35)
        travelled = on_device(run) - POST.vertices()
        assert_same(travelled - travelled[0], 0)
        assert travelled[0, 2] > 1.5
        run.set("collider.0.animation", "Bow")
        for moment, before in moments:
            run.restore(moment)
            np.testing.assert_allclose(on_device(run), before, atol=2e-3)
            goes_on_smoothly(3)
        run.restart_clock()
        goes_on_smoothly(3)


def test_a_snapshot_file_resumes_a_blend_to_the_bit_without_the_mesh_file(tmp_path, fastest):
    path = POST.save(tmp_path / "post.gltf")
    cape = sheet(
        4, size=0.2, position=(0, 1.01, 0.1), fabric=SOFT, pins=[{"vertices": [0, 3], "attach": 0}]
    )
    scene = scene_of(cape, colliders=[body(path, "Walk", loop=True, lead_in=0.1)])
    with Simulation(scene, *fastest) as run:
        steps(run, 40)
        run.set("collider.0.animation", "Bow")
        steps(run, 4)
        path.unlink()
        save_snapshot(run.scene, run.snapshot(), tmp_path / "a.snapshot")
        save_scene(run.scene, tmp_path / "a.toml")
        assert load_scene(tmp_path / "a.toml") == run.scene
        steps(run, 15)
        wanted = run.positions, on_device(run)
    scene, moment = load_snapshot(tmp_path / "a.snapshot")
    with Simulation(scene, *fastest) as run:
        run.restore(moment)
        steps(run, 15)
        assert np.array_equal(run.positions, wanted[0])
        assert np.array_equal(on_device(run), wanted[1])


def test_a_run_exports_the_moving_body(tmp_path, post):
    colliders = [{"shape": "plane"}, body(post, "Hop", lead_in=0)]
    save_scene(scene_of(FAR, colliders=colliders, substeps=1, **WEIGHTLESS), tmp_path / "a.toml")
    out = tmp_path / "a.npz"
    assert not main(
        ["run", str(tmp_path / "a.toml"), "--frames", "26", "--backend", "numpy", "--out", str(out)]
    )
    assert_same(np.load(out)["collider_positions"], [POST.vertices(3, k / 60) for k in range(27)])
