"""What a scene's keys mean for its starting geometry."""

import numpy as np
import pytest

from clothsim import load_scene
from clothsim.model.assembly import assemble


def assembled(seams=(), **keys):
    """A grid 1 m square, whose rows hold vertices 0 to 2, 3 to 5 and 6 to 8."""
    return assemble(load_scene({"cloth": [{"grid": {"vertices": 3}, **keys}], "seam": seams}))


@pytest.mark.parametrize(
    ("seam", "stitches"),
    [
        ({"sides": ["top", "bottom"]}, [[0, 6], [1, 7], [2, 8]]),
        ({"sides": ["left", "right"], "reverse": True}, [[0, 8], [3, 5], [6, 2]]),
    ],
)
def test_sides_are_stitched_in_order(seam, stitches):
    assert assembled([seam]).seams.tolist() == stitches


def test_a_box_takes_any_two_opposite_corners():
    assert assembled(pins=[{"box": [[0.5, -1, 1], [0.4, 1, 0]]}]).pinned.tolist() == [5, 8]


def test_uvs_are_metres_of_cloth():
    assert assembled(scale=3).uvs[[0, 2, 8]].tolist() == [[0, 0], [3, 0], [3, 3]]


@pytest.mark.parametrize("axis", range(3))
def test_the_axis_that_is_up_points_up(axis):
    cloth = load_scene({"cloth": [{"grid": {}, "up": "xyz"[axis]}]}).cloth[0]
    assert cloth.placement()[:, axis].tolist() == [0, 1, 0]
    assert np.linalg.det(cloth.placement()[:, :3]) == pytest.approx(1)


@pytest.mark.parametrize("normal", [(2, 1, -2), (0, -3, 0)])
def test_a_plane_faces_along_its_normal(normal):
    scene = load_scene(
        {"cloth": [{"grid": {}}], "collider": [{"shape": "plane", "normal": normal}]}
    )
    np.testing.assert_allclose(3 * scene.collider[0].pose()[:, 1], normal, atol=1e-12)
