"""Cloth against colliders: where it rests, what friction does, and that nothing gets in."""

import numpy as np
import pytest
from scenes import VACUUM, WEIGHTLESS, cube, run, scene_of, sheet, with_speed

from clothsim import ClothsimError, Mesh, Simulation, load_scene
from clothsim.geometry.measures import crossings
from clothsim.model.editing import with_resolution, with_values
from clothsim.model.motion import transformed

FLOOR = {"shape": "plane"}
SKIN = 0.002  # m: half the default thickness
MESH_FLOOR = {"shape": "mesh", "mesh": cube(8), "position": (0, -4, 0)}


def slope(degrees, ground, **world):
    """Tilting gravity tilts the ground. Friction is the geometric mean of the two sides: 0.5."""
    gravity = 9.81 * np.array([np.sin(np.radians(degrees)), -np.cos(np.radians(degrees)), 0])
    patch = sheet(4, size=0.3, position=(0.01, SKIN, 0.02), fabric={"friction": 0.25})
    colliders = [ground | {"friction": 1.0}]
    return scene_of(patch, colliders=colliders, gravity=gravity.tolist(), **VACUUM | world)


def test_a_patch_holds_on_a_20_degree_incline(target):
    path = run(slope(20, FLOOR), target, 600 if target[0] == "warp" else 30)
    assert np.abs(path - path[0]).max() < 1e-5


@pytest.mark.slow("numpy")
def test_a_patch_holds_on_an_inclined_mesh(target):
    path = run(slope(20, MESH_FLOOR), target, 200 if target[0] == "warp" else 20)
    assert np.abs(path[-1] - path[10]).max() < 3e-5


@pytest.mark.slow("numpy-cpu-mesh")
@pytest.mark.parametrize("ground", [FLOOR, MESH_FLOOR], ids=["plane", "mesh"])
def test_a_patch_slides_down_a_35_degree_incline(target, ground):
    along = run(slope(35, ground), target, 30)[:, :, 0].mean(axis=1)
    acceleration = (along[30] - 2 * along[20] + along[10]) * 6**2
    assert acceleration == pytest.approx(1.609, rel=0.02)


def test_a_tilted_plane_is_the_same_incline(fastest):
    tilt = np.radians(35)
    normal = np.array([np.sin(tilt), np.cos(tilt), 0])
    patch = sheet(
        4, size=0.3, rotate=(0, 0, -35), position=tuple(SKIN * normal), fabric={"friction": 0.5}
    )
    ground = {"shape": "plane", "normal": tuple(3 * normal), "friction": 0.5}
    path = run(scene_of(patch, colliders=[ground], **VACUUM), fastest, 30).mean(axis=1)
    assert np.linalg.norm(path[-1] - path[0]) == pytest.approx(1.609 / 8, rel=0.02)


def capsule_distance(points):
    return np.linalg.norm(points - points.clip((-0.2, 0, 0), (0.2, 0, 0)), axis=-1) - 0.1


def box_distance(points):
    return np.abs(points).max(axis=-1) - 0.15


def cylinder_distance(points):
    beyond = np.stack([np.hypot(points[..., 1], points[..., 2]) - 0.15, abs(points[..., 0]) - 0.1])
    return np.linalg.norm(beyond.clip(0), axis=0) + beyond.max(axis=0).clip(max=0)


TARGETS = {
    "plane": (FLOOR, lambda points: points[..., 1]),
    "sphere": (
        {"shape": "sphere", "radius": 0.1, "scale": 2},
        lambda points: np.linalg.norm(points, axis=-1) - 0.2,
    ),
    "capsule": (
        {"shape": "capsule", "radius": 0.1, "length": 0.4, "rotate": (0, 0, 90)},
        capsule_distance,
    ),
    "cylinder": (
        {"shape": "cylinder", "radius": 0.3, "length": 0.4, "scale": 0.5, "rotate": (0, 0, 90)},
        cylinder_distance,
    ),
    "box": ({"shape": "box", "size": 0.3}, box_distance),
    "mesh": ({"shape": "mesh", "mesh": cube(0.3)}, box_distance),
}


@pytest.mark.parametrize("shape", TARGETS)
def test_a_sheet_thrown_at_10_metres_a_second_stays_outside(target, shape):
    collider, distance = TARGETS[shape]
    scene = scene_of(
        sheet(9, size=0.6, position=(0.01, 0.3, 0.02)), colliders=[collider], **WEIGHTLESS
    )
    with Simulation(scene, *target) as simulation:
        with_speed(simulation, (0, -10, 0))
        path = np.array([simulation.step_and_read().copy() for _ in range(4)])
    assert 0 < distance(path).min() < 0.03
    assert path[-1, 40, 1] > 0  # Its middle has not got past.


@pytest.mark.parametrize(
    "collider",
    [
        {"shape": "capsule", "radius": 0.003, "length": 2, "rotate": (0, 0, 90)},
        {"shape": "box", "size": (2, 0.004, 0.004)},
        {"shape": "cylinder", "radius": 0.003, "length": 2, "rotate": (0, 0, 90)},
    ],
    ids=["wire", "blade", "pole"],
)
def test_a_thin_collider_does_not_slip_between_vertices(fastest, collider):
    # No vertex comes within 5 cm of it as the cloth lands.
    scene = scene_of(sheet(6, size=0.6, position=(0, 0.05, 0)), colliders=[collider], drag=2)
    assert run(scene, fastest, 90)[-1, :, 1].max() > -0.06


def test_cloth_lies_flat_on_a_cylinder_and_hangs_from_its_rim(fastest):
    table = {"shape": "cylinder", "radius": 0.2, "length": 0.1, "position": (0, -0.05, 0)}
    scene = scene_of(sheet(15, size=0.6, position=(0, 0.004, 0)), colliders=[table], drag=4)
    start, *_, end = run(scene, fastest, 40)
    radii = np.hypot(start[:, 0], start[:, 2])
    # Folds from the rim may reach in and lift a few.
    assert np.quantile(end[radii < 0.12, 1], [0, 0.5]) == pytest.approx(0.002, abs=2e-5)
    # A box of that width would hold these up: they start within its corners.
    assert end[(radii > 0.235) & (np.abs(start).max(axis=1) < 0.2), 1].max() < -0.01


def test_a_point_does_not_poke_through_a_triangle(fastest):
    spike = Mesh(
        [(0.03, 0, 0.01), (0, -1, 0), (0.06, -1, 0), (0.03, -1, 0.05)],
        [(0, 1, 2), (0, 2, 3), (0, 3, 1)],
    )
    cloth = sheet(
        6,
        size=0.6,
        position=(0, 0.05, 0),
        pins=[{"vertices": [0, 5, 30, 35], "keyframes": [{"time": 0.5, "move": (0, -0.08, 0)}]}],
    )
    with Simulation(
        scene_of(cloth, colliders=[{"shape": "mesh", "mesh": spike}]), *fastest
    ) as simulation:
        triangles = np.vstack([simulation.triangles, spike.triangles + 36])
        for _ in range(45):
            assert not len(
                crossings(np.vstack([simulation.step_and_read(), spike.positions]), triangles)
            )
        assert simulation.contact_count > 0


@pytest.mark.parametrize(
    "table", [{"shape": "box", "size": 1}, {"shape": "mesh", "mesh": cube(1)}], ids=["box", "mesh"]
)
def test_a_spinning_table_carries_cloth_round(fastest, table):
    table = table | {"position": (0, -0.5, 0), "friction": 1, "spin": (0, 45, 0)}
    scene = scene_of(sheet(5, size=0.2, position=(0.2, SKIN, 0)), colliders=[table], **VACUUM)
    x, _, z = run(scene, fastest, 120)[-1].mean(axis=0)
    assert np.degrees(np.arctan2(-z, x)) == pytest.approx(90, abs=1)
    assert np.hypot(x, z) == pytest.approx(0.2, abs=0.002)


def test_two_boxes_pinch_a_towel_and_lift_it(fastest):
    def jaw(side):
        closed = -side * 0.0185
        keyframes = [{"time": 0.1, "move": (0, 0, closed)}, {"time": 1, "move": (0, 0.3, closed)}]
        return {
            "shape": "box",
            "size": (0.2, 0.2, 0.04),
            "position": (0, 0.15, side * 0.04),
            "keyframes": keyframes,
        }

    towel = sheet(11, size=0.4, rotate=(90, 0, 0))
    path = run(scene_of(towel, colliders=[jaw(-1), jaw(1)]), fastest, 90)
    held = 2 * 11 + 5
    assert path[-1, held, 1] - path[6, held, 1] == pytest.approx(0.3, abs=0.001)


def test_a_dragged_collider_pushes_cloth_and_survives_a_snapshot(target):
    scene = scene_of(
        sheet(5, size=0.3),
        colliders=[{"shape": "sphere", "radius": 0.1, "position": (0, -0.15, 0)}],
        **WEIGHTLESS,
    )
    with Simulation(scene, *target) as simulation:
        simulation.move_collider(0, (0, 0.2, 0))
        simulation.step()
        assert simulation.collider_poses[0, 1, 3] == pytest.approx(-0.1)
        moment = simulation.snapshot()
        ahead = [simulation.step_and_read().copy() for _ in range(4)]
        assert simulation.collider_poses[0, 1, 3] == pytest.approx(0.05)
        assert ahead[-1][12, 1] > 0.15
        simulation.reset()
        assert simulation.collider_poses[0, 1, 3] == pytest.approx(-0.15)
        simulation.restore(moment)
        assert np.array_equal(ahead, [simulation.step_and_read().copy() for _ in range(4)])
        with pytest.raises(ClothsimError, match="the scene has 1"):
            simulation.move_collider(1, (0, 0, 0))


def test_cloth_that_starts_inside_a_solid_comes_out_calmly(fastest):
    scene = scene_of(sheet(5, position=(0, -0.05, 0)), colliders=[FLOOR])
    heights = run(scene, fastest, 20)[:, :, 1]
    assert heights.max() < SKIN + 1e-4
    assert heights[-1] == pytest.approx(SKIN, abs=1e-5)


def test_springs_rest_on_a_floor_too(target):
    scene = scene_of(sheet(5, model="springs", position=(0, 0.02, 0)), colliders=[FLOOR], **VACUUM)
    with Simulation(scene, *target) as simulation:
        for _ in range(10):
            simulation.step()
        assert simulation.positions[:, 1] == pytest.approx(SKIN, abs=1e-5)
        assert simulation.contact_count == 25


@pytest.mark.parametrize("flipped", [False, True])
def test_a_sheet_does_not_enter_a_real_body(fastest, shared, flipped):
    from clothsim.geometry.repair import load_mesh

    body = load_mesh(shared / "meshes" / "body-quads.obj")
    body = Mesh(body.positions, body.triangles[:, ::-1] if flipped else body.triangles)
    top = body.positions[body.positions[:, 1].argmax()] + (0, 0.02, 0)
    scene = scene_of(
        sheet(16, size=0.7, position=tuple(top)), colliders=[{"shape": "mesh", "mesh": body}]
    )
    with Simulation(scene, *fastest) as simulation:
        tops = body.positions[body.triangles, 1].max(axis=1)
        for frame in range(30):
            cloth = simulation.step_and_read()
            in_reach = body.triangles[tops >= cloth[:, 1].min()]
            triangles = np.vstack([simulation.triangles, in_reach + 256])
            found = crossings(np.vstack([cloth, body.positions]), triangles)
            assert not ((found < 256).any(axis=1) & (found >= 256).any(axis=1)).any(), frame
        assert simulation.contact_count > 0


def test_the_corners_of_a_spinning_table_stay_out_of_a_softened_cloth(fastest):
    scene = with_values(with_resolution(load_scene("table"), 32), {"world.substeps": 16})
    top = cube(1)
    with Simulation(scene, *fastest) as simulation:
        triangles = np.vstack([simulation.triangles, top.triangles + 32**2])
        for frame in range(200):
            simulation.step()
            pose = simulation.collider_poses[0]
            corners = transformed(top.positions * scene.collider[0].size, pose)
            assert not len(crossings(np.vstack([simulation.positions, corners]), triangles)), frame


def test_edits_and_drags_leave_the_other_colliders_and_pins_where_they_are():
    ball = {"shape": "sphere", "position": (0, -3, 0)}
    scene = scene_of(sheet(3, pins=[{"vertices": [0]}]), colliders=[ball], substeps=4)
    with Simulation(scene, "numpy") as simulation:
        simulation.move_collider(0, (0.2, 0, 0))
        for _ in range(10):
            simulation.step()
        simulation.set("collider", [FLOOR | {"position": (0, -9, 0)}, ball])
        assert simulation.collider_poses[:, 0, 3] == pytest.approx([0, 0.2])
        simulation.set("cloth.0.pins", [{"vertices": [0]}, {"vertices": [8]}])
        before = simulation.positions[8]
        simulation.move_pin(0, (0, 0, 0))
        assert simulation.step_and_read()[8] == pytest.approx(before, abs=1e-6)
        for call, wrong in [
            (simulation.grab, 1.5),
            (simulation.drag, "abc"),
            (simulation.restore, None),
        ]:
            with pytest.raises(ClothsimError):
                call(wrong)
