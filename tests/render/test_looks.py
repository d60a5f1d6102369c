"""Colliders, prints, fabrics and colour maps, drawn from scenes in a child that runs this file."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from clothsim.geometry.mesh import Mesh
from clothsim.model.assembly import assemble
from clothsim.model.editing import with_values
from clothsim.model.validation import validate_scene
from clothsim.render.camera import Camera
from clothsim.render.maps import MAPS
from clothsim.render.scenery.building import build_scenery, scripted_poses

SIZE = (200, 160)
FRONT = Camera(np.array([0, 0.5, 0]), distance=3, azimuth=0, elevation=10)
UPRIGHT = {"grid": {"vertices": 2}, "rotate": [90, 0, 0], "position": [0, 0.5, 0]}
ASIDE = {"grid": {"vertices": 2}, "position": [0, 1.8, 0]}  # above the picture
QUARTERS = {(-1, 1): "red", (1, 1): "lime", (-1, -1): "blue", (1, -1): "white"}
LOGO = {"image": "print.png", "image_size": 0.4, "image_position": [0.25, 0.2], "image_rotate": 90}
FABRICS = ("silk", "denim", "leather")


def png(*rows):
    image = Image.new("RGB", (8 * len(rows[0]), 8 * len(rows)))
    for (y, x), colour in np.ndenumerate(rows):
        image.paste(str(colour), (8 * x, 8 * y, 8 * x + 8, 8 * y + 8))
    image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def scenes(folder):
    (folder / "print.png").write_bytes(png(["red", "lime"], ["blue", "white"]))
    ball = {"shape": "sphere", "radius": 0.3, "position": [0, 0.3, 0], "color": "#ff8000"}
    floor = {"shape": "plane"}
    # The two faces share an edge, and disagree about its UVs; a third has a texture of its own.
    seamed = Mesh(
        [[-0.5, 0, 0], [0.5, 0, 0], [0.5, 1, 0], [-0.5, 1, 0], [0.9, 0.5, 0]],
        [[0, 1, 2], [0, 2, 3], [1, 4, 2]],
        np.repeat([[[0.25, 0.75]], [[0.25, 0.25]], [[0.5, 0.5]]], 3, axis=1),
        textures=[png(["red"], ["blue"]), png(["lime"])],
        face_textures=[0, 0, 1],
    )
    body = Mesh(
        seamed.positions,
        seamed.triangles,
        seamed.uvs,
        textures=[png(["white"], ["blue"])],
        face_textures=[0, 0, -1],
        face_colors=[[1, 0, 0], [-1, -1, -1], [0, 1, 0]],
    )
    folded = {"grid": {"vertices": 24}, "color": "#808080"}
    tables = {
        "ball": (ASIDE, [ball, floor]),
        "sunk": (ASIDE, [ball | {"position": [0, 0, 0]}, floor]),
        "floor": (ASIDE, [floor]),
        "spinning": (ASIDE, [ball | {"spin": [0, 90, 0]}, floor]),
        "body": (ASIDE, [{"shape": "mesh", "mesh": body}, floor]),
        "dyed body": (ASIDE, [{"shape": "mesh", "mesh": body, "color": "#ff8000"}, floor]),
        "print": (UPRIGHT | {"appearance": {"image": "print.png"}}, []),
        "logo": (UPRIGHT | {"color": "#000000", "appearance": LOGO}, []),
        "hidden": (
            UPRIGHT | {"hidden": True, "pins": [{"vertices": [0]}]},
            [ball | {"hidden": True}, floor],
        ),
        "lost print": (UPRIGHT | {"appearance": {"image": "lost.png"}}, []),
        "textures": ({"mesh": seamed}, []),
        **{name: (UPRIGHT | folded | {"fabric": name}, []) for name in FABRICS},
    }
    return {
        name: validate_scene({"cloth": [cloth], "collider": colliders}, folders=[folder])
        for name, (cloth, colliders) in tables.items()
    }


def draw_all(path):
    from clothsim.render.gpu.offscreen import offscreen_context

    pictures, all_scenes = {}, scenes(path.parent)
    with offscreen_context():
        from pyglet import gl

        from clothsim.render.renderer import Renderer

        def shoot(name, scene, time=0.0, values=None, selected=None, shapes=None):
            scenery = build_scenery(scene, assemble(scene))[0]
            problems = renderer.set_scenery(scenery)
            assert bool(problems) == (name == "lost print"), problems
            positions = scenery.positions.copy()
            if len(positions) == 24**2:  # Highlights and sheen need folds to show on.
                positions[:, 2] = 0.06 * np.sin(15 * positions[:, 0])
            renderer.set_positions(positions, scripted_poses(scene, time), shapes)
            if values:
                renderer.set_map(MAPS["speed"], values)
            renderer.draw(FRONT, selected=selected)
            pictures[name] = renderer.read_pixels()
            assert gl.glGetError() == gl.GL_NO_ERROR, name

        with Renderer(*SIZE, "medium") as renderer:
            for name, scene in all_scenes.items():
                shoot(name, scene)
            shoot("selected", all_scenes["ball"], selected=0)
            moved = all_scenes["body"].collider[0].mesh.positions * (-1, 1, 1) - (0.1, 0, 0)
            shoot("moved body", all_scenes["body"], shapes={0: moved})
            shoot("spun", all_scenes["spinning"], time=1.0)
            shoot("map", all_scenes["print"], values=[2 / 3] * 4)
            for pattern in ("stripes", "tartan", "dots"):
                keys = {"cloth.0.appearance": {"pattern": pattern, "weave": "knit"}}
                shoot(pattern, with_values(all_scenes["denim"], keys))
        with Renderer(*SIZE, "high") as renderer:
            shoot("high ball", all_scenes["ball"])
            shoot("high floor", all_scenes["floor"])
        with Renderer(*SIZE, "low", transparent=True) as renderer:
            shoot("transparent", all_scenes["ball"])
    np.savez(path, **pictures)


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    path = tmp_path_factory.mktemp("looks") / "pictures.npz"
    subprocess.run([sys.executable, __file__, path], check=True)
    with np.load(path) as stored:
        return {name: pixels.astype(int) for name, pixels in stored.items()}


def at(picture, point):
    x, y, _ = FRONT.project(point, SIZE)
    return picture[int(y), int(x)]


def orange(picture):
    return picture[..., 0] > picture[..., 2] + 40


def test_a_ball_covers_the_pixels_whose_rays_meet_it(pictures):
    rows, columns = np.indices(SIZE[::-1])
    rays = np.array([FRONT.ray(x + 0.5, y + 0.5, SIZE)[1] for y, x in np.broadcast(rows, columns)])
    misses = np.linalg.norm(np.cross(rays, FRONT.eye - (0, 0.3, 0)), axis=1).reshape(rows.shape)
    covered = orange(pictures["ball"])
    assert covered[misses < 0.29].all() and not covered[misses > 0.31].any()


def test_a_body_has_its_own_colours_and_textures_unless_it_is_given_a_colour(pictures):
    for channel, point in enumerate([(0.3, 0.3, 0), (0.65, 0.5, 0), (-0.3, 0.7, 0)]):
        others, own = np.split(np.roll(at(pictures["body"], point)[:3], 2 - channel), [2])
        assert own > 2 * others.max()
        assert orange(at(pictures["dyed body"], point))


def test_a_body_is_drawn_and_casts_its_shadow_in_the_shape_that_it_has_now(pictures):
    assert at(pictures["moved body"], (-0.8, 0.5, 0))[:3].argmax() == 1
    assert at(pictures["moved body"], (0.65, 0.5, 0))[:3].argmax() == 2  # The studio is bluish.
    bare = (1.0, 0, -0.38)
    assert at(pictures["body"], bare)[:3].sum() < 0.9 * at(pictures["moved body"], bare)[:3].sum()


def test_the_floor_hides_what_is_sunk_into_it_and_takes_its_shadow(pictures):
    assert orange(at(pictures["sunk"], (0, 0.2, 0)))
    assert not orange(at(pictures["sunk"], (0, -0.2, 0)))
    shaded = (0.38, 0, -0.25)
    assert at(pictures["ball"], shaded)[:3].sum() < 0.85 * at(pictures["floor"], shaded)[:3].sum()


def test_high_quality_darkens_the_floor_at_a_contact_and_not_in_the_open(pictures):
    contact = (-0.1, 0, 0.1)
    assert at(pictures["high ball"], contact)[2] < 0.95 * at(pictures["ball"], contact)[2]
    assert np.abs(pictures["high floor"] - pictures["floor"])[-40:, 10:60].max() <= 3


def test_a_selected_collider_stands_out(pictures):
    changed = np.abs(pictures["selected"] - pictures["ball"]).max(axis=2) > 12
    assert changed.sum() > 0.1 * orange(pictures["ball"]).sum()
    assert not changed[:, :50].any()


def test_a_quarter_turn_shows(pictures):
    changed = np.abs(pictures["spun"] - pictures["spinning"]).max(axis=2) > 12
    assert changed.sum() > 0.6 * orange(pictures["spun"]).sum()


def test_a_print_is_upright_and_not_mirrored(pictures):
    for (x, y), name in QUARTERS.items():
        lit = at(pictures["print"], (0.25 * x, 0.5 + 0.25 * y, 0))[:3] > 110
        assert tuple(255 * lit) == Image.new("RGB", (1, 1), name).getpixel((0, 0))


def test_a_print_has_its_own_place_size_and_turn(pictures):
    for (x, y), name in QUARTERS.items():
        lit = at(pictures["logo"], (0.25 - 0.1 * y, 0.7 + 0.1 * x, 0))[:3] > 110
        assert tuple(255 * lit) == Image.new("RGB", (1, 1), name).getpixel((0, 0))
    for beside in ((-0.05, 0.7, 0), (0.25, 0.4, 0), (-0.3, 0.2, 0)):
        assert at(pictures["logo"], beside)[:3].max() < 60


def test_what_is_hidden_is_not_drawn_and_casts_no_shadow(pictures):
    floor = pictures["hidden"][SIZE[1] // 2 :, :, :3]
    assert not orange(pictures["hidden"]).any()
    assert np.abs(np.diff(floor, axis=1)).max() < 12


def test_each_face_has_its_own_texture_and_its_own_side_of_a_seam(pictures):
    places = (0.05, 0.45, 0), (0.65, 0.5, 0), (-0.05, 0.55, 0)
    for channel, place in enumerate(places):
        colour = at(pictures["textures"], place)[:3]
        assert colour[channel] > 2 * np.delete(colour, channel).max()


def test_fabrics_of_one_colour_and_patterns_all_differ(pictures):
    names = [*FABRICS, "stripes", "tartan", "dots"]
    patches = [pictures[name][50:110, 70:130, :3] for name in names]
    for first, second in zip(*np.triu_indices(len(names), 1), strict=True):
        assert np.abs(patches[first] - patches[second]).mean() > 4, (names[first], names[second])


def test_a_map_reads_as_its_legend_says(pictures):
    expected = 255 * np.array(MAPS["speed"].ramp[1])
    np.testing.assert_allclose(at(pictures["map"], (0, 0.4, 0))[:3], expected, atol=4)
    legend = pictures["map"][:55, -126:, :3].reshape(-1, 3)
    assert np.abs(legend - expected).max(axis=1).min() < 4


def test_a_transparent_picture_has_the_ball_and_a_see_through_shadow(pictures):
    picture = pictures["transparent"]
    assert at(picture, (0, 0.3, 0))[3] == 255 and picture[-1, 0, 3] == 0
    assert 40 < at(picture, (0.38, 0, -0.25))[3] < 200
    # With straight alpha, the ball's soft rim is as red as its inside, and does not darken.
    lit = picture[: int(FRONT.project((0, 0.4, 0), SIZE)[1]), : SIZE[0] // 2]
    rim, inside = lit[(lit[..., 3] > 30) & (lit[..., 3] < 170)], lit[lit[..., 3] == 255]
    assert rim[:, 0].mean() > 0.8 * inside[:, 0].mean()


if __name__ == "__main__":
    draw_all(Path(sys.argv[1]))
