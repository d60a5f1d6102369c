"""Hems, seams and keyframes, with no window."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import fan, scene_of, sheet

from clothsim import Mesh
from clothsim.app.editing import keyframes, objects, seams
from clothsim.app.editing.items import Item
from clothsim.app.editing.layout import Layout
from clothsim.model.assembly import assemble
from clothsim.model.collider import Displacement
from clothsim.model.motion import euler_rotation, transformed

SQUARE = [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]]
FLAT = assemble(scene_of(sheet(21, rotate=(90, 0, 0))))
SQUARES = {  # Each is 1 m a side, upright about the origin.
    "grid": sheet(6, rotate=(90, 0, 0)),
    "upside down": sheet(8, rotate=(-90, 0, 0)),
    "mesh": {"mesh": Mesh(FLAT.positions, FLAT.triangles)},
    "stand-in": {"mesh": Mesh(FLAT.positions, FLAT.triangles), "spacing": 0.2},
    "panel": {"panels": [{"name": "a", "outline": SQUARE}], "spacing": 0.2},
}
PAIRS = [scene_of(SQUARES["grid"], each | {"position": (0, 0, 0.3)}) for each in SQUARES.values()]
BOTH = [{"name": "a", "outline": SQUARE}, {"name": "b", "outline": SQUARE, "position": (0, 0, 0.3)}]
PAIRS.append(scene_of({"panels": BOTH, "spacing": 0.2}))


def right_hems(layout):
    return [hem for hem in layout.hems if layout.assembly.start[hem.vertices, 0].min() > 0.49]


@pytest.mark.parametrize("scene", PAIRS, ids=[*SQUARES, "one pattern"])
def test_two_edges_are_sewn_straight_reversed_and_unpicked(scene):
    def rises(scene):
        """How far each thread goes up or down."""
        assembly = assemble(scene)
        assert assembly.start[assembly.seams, 0].min() > 0.49 and len(assembly.seams) >= 5
        return np.abs(np.diff(assembly.start[assembly.seams, 1]))

    layout = Layout(scene)
    assert len(layout.hems) == 8
    sewn, seam = seams.with_sewn(scene, layout, *right_hems(layout))
    assert rises(sewn).max() < 0.15
    layout = Layout(sewn)
    assert [seams.seam_at(layout, hem) for hem in layout.hems].count(seam) == 2
    assert len(seams.stitches_of(layout, seam)) == len(layout.assembly.seams)
    twisted = seams.with_reversed(sewn, seam)
    assert rises(twisted).max() > 0.95
    assert seams.with_reversed(twisted, seam) == sewn
    assert objects.without(twisted, seam) == scene


def test_rings_are_sewn_where_they_face_each_other():
    scene = scene_of(
        {"mesh": fan()}, {"mesh": fan(), "rotate": (180, 72, 0), "position": (0, -0.1, 0)}
    )
    layout = Layout(scene)
    assembly = assemble(seams.with_sewn(scene, layout, *layout.hems)[0])
    assert np.abs(np.diff(assembly.start[assembly.seams], axis=1)).sum(axis=2) == pytest.approx(
        0.1, abs=1e-5
    )


@given(
    st.tuples(*[st.floats(-170, 170)] * 3), st.sampled_from([Item("pin", 0), Item("collider", 0)])
)
def test_a_keyframe_keeps_the_path_and_then_goes_where_it_is_dragged(turn, item):
    script = {"keyframes": [{"time": 2, "move": (2, 0, 0), "rotate": (0, 800, 0)}]}
    box = {"shape": "box", "position": (0, 1, 0)} | script
    scene = scene_of(sheet(3, pins=[{"vertices": [0, 1]} | script]), colliders=[box])
    pivot = keyframes.pivot_of(Layout(scene), item)
    keyed = keyframes.with_key_added(scene, item, 60)
    for time in (0.5, 1, 1.5):
        poses = [item.table(each).transform(time, pivot) for each in (scene, keyed)]
        np.testing.assert_allclose(*poses, atol=1e-6)
    by, before = (
        Displacement(np.array([0, 0.3, 0]), np.array(turn)),
        item.table(keyed).transform(1, pivot),
    )
    after = item.table(keyframes.with_key_displaced(keyed, item, 0, by)).transform(1, pivot)
    np.testing.assert_allclose(after[:, :3], euler_rotation(turn) @ before[:, :3], atol=1e-4)
    np.testing.assert_allclose(transformed(pivot, after), np.add(pivot, (1, 0.3, 0)), atol=1e-6)
    assert keyframes.without_key(keyed, item, 0) == scene
