"""Skins, morph targets and clips move a mesh as the specification says."""

import numpy as np
import pytest
from rigged_files import Figure, box, oddity, turn, walker

from clothsim import ClothsimError, load_scene
from clothsim.formats.meshes.gltf import clips, rigging
from clothsim.geometry.repair import load_mesh
from clothsim.model.collider import Collider
from clothsim.model.playback import Player
from clothsim.model.scene_files.loading import load_with_report


def played(mesh, clip, time):
    """In the order of the file's vertices."""
    player = Player(Collider(shape="mesh", mesh=mesh, animation=clip, lead_in=0))
    return player.posture(time).vertices(mesh)[mesh.source.vertices]


@pytest.mark.parametrize("seed", range(3))
def test_every_kind_of_key_weight_and_target(tmp_path, seed):
    figure = oddity(seed)
    mesh = load_mesh(figure.save(tmp_path / "odd.gltf"))
    np.testing.assert_allclose(mesh.positions, figure.vertices(), atol=1e-6)
    for frame in (0, 6, 17, 18, 31, 42, 53, 70):  # Some fall on keys.
        found, wanted = played(mesh, "Odd", frame / 60), figure.vertices(0, frame / 60)
        np.testing.assert_allclose(found, wanted, atol=1e-4)


def test_a_real_figure_between_its_keys(shared):
    path = shared / "bodies" / "figure.glb"
    figure, mesh = Figure.read(path), load_mesh(path)
    for name in ("Jog_Fwd_Loop", "Roll_RM"):
        wanted = figure.vertices(mesh.clips.index(name), 11 / 60)
        np.testing.assert_allclose(played(mesh, name, 11 / 60), wanted, atol=1e-5)


def test_repair_keeps_the_rig_with_its_vertices(tmp_path):
    figure, (points, faces) = Figure(), box(0.2, 1, 0.2)
    faces[::3] = faces[::3, ::-1]
    points = np.vstack([[9, 9, 9], points[faces.ravel()]])  # One unused, and all the others split.
    joints = [figure.node(), figure.node(0)]
    weights = np.outer(0.5 + points[:, 1], [1, -1, 0, 0]) + np.array([0, 1, 0, 0])
    mesh = figure.mesh(
        points,
        np.arange(1, len(points)),
        np.tile([0, 1, 0, 0], (len(points), 1)),
        weights,
        [np.maximum(points, 0)],
    )
    node = figure.node(mesh=mesh, skin=figure.skin(joints))
    figure.clip("", (1, "rotation", [0, 1], turn("x", 0, 80)), (node, "weights", [0, 1], [0, 1]))
    mesh = load_mesh(figure.save(tmp_path / "split.gltf"))
    assert (len(mesh), mesh.clips) == (26, ("0",))
    np.testing.assert_allclose(played(mesh, 0, 0.7)[1:], figure.vertices(0, 0.7)[1:], atol=1e-6)


def test_edges_that_a_morph_target_parts_are_not_welded(tmp_path):
    figure = Figure()
    lips = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 0, 0], [0, 0, 0], [0, -1, 0]])
    opening = np.outer([0, 0, 0, 1, 1, 1], [0, -0.1, 0])
    figure.node(mesh=figure.mesh(lips, range(6), targets=[opening]))
    figure.clip("Open", (0, "weights", [0, 1], [0, 1]))
    mesh = load_mesh(figure.save(tmp_path / "mouth.gltf"))
    np.testing.assert_allclose(played(mesh, "Open", 1), lips + opening, atol=1e-6)


def scene_with(path, **keys):
    return load_scene(
        {"cloth": [{"grid": {}}], "collider": [{"shape": "mesh", "mesh": path} | keys]}
    )


def test_clips_are_listed_if_none_or_a_wrong_one_is_chosen(tmp_path):
    path = walker().save(tmp_path / "post.gltf")
    (notice,) = load_with_report("drape", {}, [path])[1]
    assert notice.startswith("post.gltf stands still; to move it, set collider.2.animation")
    assert "'Walk', 'Bow', 'Veer'" in notice
    assert not load_with_report("drape", {"collider.animation": "Bow"}, [path])[1]
    for wrong in ("Run", 5, -1):
        with pytest.raises(ClothsimError, match=rf"no clip '?{wrong}.* 0 to 4, .*'Walk', 'Bow'"):
            scene_with(path, animation=wrong)
    with pytest.raises(ClothsimError, match="a clip's name or number"):
        scene_with(path, animation=True)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda f, _: f.tables["skins"][0]["joints"].pop(), "that its skin lacks"),
        (lambda f, _: f.clip("", (0, "scale", [1, 0], np.ones((2, 3)))), "out of order"),
        (lambda f, _: f.clip("", (0, "scale", [0, 1], np.ones((1, 3)))), "without values"),
        (lambda f, _: f.clip("", (0, "scale", [0], [[np.nan] * 3])), "not finite"),
        (lambda f, _: f.clip("", (0, "scale", [0], [[1] * 3], "BEZIER")), "damaged"),
        (lambda f, _: f.tables["nodes"][1].update(children=[0]), "its own ancestor"),
        (lambda _, patch: patch.setattr(clips, "MOST_KEYS", 5), "limit of 5"),
        (lambda _, patch: patch.setattr(rigging, "MOST_BONES", 1), "limit of 1 joints"),
    ],
)
def test_a_mesh_with_a_bad_rig_still_opens_and_says_why_it_cannot_move(
    tmp_path, monkeypatch, spoil, words
):
    figure = walker()
    rest = figure.vertices()
    spoil(figure, monkeypatch)
    path = figure.save(tmp_path / "post.gltf")
    np.testing.assert_allclose(scene_with(path).collider[0].mesh.positions, rest, atol=1e-6)
    with pytest.raises(ClothsimError, match=f"has no clips.*{words}"):
        scene_with(path, animation="Walk")
