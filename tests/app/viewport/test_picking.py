import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clothsim.app.viewport.picking import Ray, along_line, cast


def solve(ray, corners):
    """The distance to one triangle, from the linear system; infinite for a miss."""
    first, second, third = corners.astype(float)
    matrix = np.column_stack([second - first, third - first, -ray.direction])
    u, v, distance = np.linalg.solve(matrix, ray.origin - first)
    return distance if min(u, v, 1 - u - v, distance) >= 0 else np.inf


@given(st.integers(0, 2**32))
def test_the_nearest_triangle_matches_brute_force(seed):
    random = np.random.default_rng(seed)
    positions = random.normal(size=(60, 3)).astype(np.float32)
    triangles = np.arange(60, dtype=np.int32).reshape(-1, 3)
    direction = random.normal(size=3)
    ray = Ray(random.normal(size=3) / 2, direction / np.linalg.norm(direction))
    distances = [solve(ray, corners) for corners in positions[triangles]]
    hit = cast(ray, positions, triangles)
    if min(distances) == np.inf:
        assert hit is None
    else:
        np.testing.assert_allclose(
            hit.point, ray.origin + min(distances) * ray.direction, atol=1e-6
        )
        assert set(hit.vertices) == set(triangles[np.argmin(distances)])


def test_a_shared_edge_is_hit_and_a_collapsed_triangle_is_not():
    positions = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [0.8, 0.8, 1]], np.float32)
    triangles = np.array([[4, 4, 4], [0, 1, 2], [0, 2, 3]], np.int32)
    hit = cast(Ray(np.array([0.8, 0.8, 2]), np.array([0, 0, -1.0])), positions, triangles)
    np.testing.assert_allclose(hit.point, (0.8, 0.8, 0))
    assert hit.vertices[0] == 2


@given(st.floats(-3, 3))
def test_a_ray_through_a_point_of_an_axis_finds_that_point(distance):
    origin, start, axis = np.array([1.0, 2, 5]), np.array([0.2, 0.1, 0]), np.array([1.0, 0, 0])
    towards = start + distance * axis - origin
    ray = Ray(origin, towards / np.linalg.norm(towards))
    assert along_line(ray, start, axis) == pytest.approx(distance, abs=1e-9)
