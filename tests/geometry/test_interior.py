import numpy as np
import pytest
import trimesh

from clothsim.geometry.interior import Interior
from clothsim.physics.tables.contact.primitives import spatial_order

BALL = trimesh.creation.icosphere(3)
POINTS = np.array(BALL.vertices)
FACES = np.array(BALL.faces)[spatial_order(BALL.triangles_center, np.zeros(1280, np.int32))]


def winding_numbers(positions, triangles, points):
    return Interior(triangles).winding_numbers(positions, np.array(points, float))


@pytest.mark.parametrize("faces", [FACES, FACES[:, ::-1]], ids=["plain", "flipped"])
def test_a_ball_winds_once_round_what_is_in_it(faces):
    points = np.random.default_rng(0).uniform(-1.2, 1.2, (2000, 3))
    radii = np.linalg.norm(points, axis=1)
    errors = winding_numbers(POINTS, faces, points) - (radii < 1)
    assert np.abs(errors[np.abs(radii - 1) > 0.01]).max() < 0.1


def test_a_face_of_a_cube_fills_a_sixth_of_the_view_from_its_centre():
    square = np.array([(-1.0, 1, -1), (1, 1, -1), (1, 1, 1), (-1, 1, 1)])
    found = winding_numbers(square, np.array([(0, 1, 2), (0, 2, 3)]), [(0, 0, 0)])
    assert found == pytest.approx([1 / 6])


def test_overlapping_pieces_that_face_opposite_ways_do_not_cancel():
    positions = np.vstack([POINTS, POINTS + np.array([0.5, 0, 0])])
    faces = np.vstack([FACES[:-1], FACES[:, ::-1] + len(POINTS)])
    found = winding_numbers(positions, faces, [(x, 0, 0) for x in (-0.8, 0.2, 1.3, 2)])
    assert found == pytest.approx([1, 1, 1, 0], abs=0.1)


@pytest.mark.filterwarnings("error")
def test_triangles_of_no_area_have_no_inside():
    found = winding_numbers(np.zeros((3, 3)), np.array([(0, 1, 2)]), [(0, 0, 0), (1, 0, 0)])
    assert found.tolist() == [0, 0]
