import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clothsim.render.camera import Camera

SIZE = (800, 500)
cameras = st.builds(
    Camera,
    target=st.tuples(*[st.floats(-5, 5)] * 3).map(np.array),
    distance=st.floats(0.1, 500),
    azimuth=st.floats(-180, 180),
    elevation=st.floats(-89, 89),
)


def test_azimuth_zero_looks_from_positive_z_with_x_to_the_right():
    camera = Camera(distance=2, azimuth=0, elevation=0)
    np.testing.assert_allclose(camera.eye, (0, 0, 2), atol=1e-12)
    x, y, depth = camera.project((0.1, 0.1, 0), SIZE)
    assert x > 400 and y < 250 and depth == pytest.approx(2)


@given(cameras, st.floats(0, 800), st.floats(0, 500))
def test_ray_projection_and_matrix_agree(camera, x, y):
    origin, direction = camera.ray(x, y, SIZE)
    point = origin + camera.distance * direction
    np.testing.assert_allclose(camera.project(point, SIZE)[:2], (x, y), atol=1e-6)
    clip = camera.matrix(1.6, 0.01, 1000) @ np.append(point, 1)
    np.testing.assert_allclose(clip[:2] / clip[3], (x / 400 - 1, 1 - y / 250), atol=1e-8)


@given(cameras)
def test_the_scene_follows_a_pan_pixel_for_pixel(camera):
    point = camera.target.copy()
    camera.pan(30, -12, SIZE[1])
    np.testing.assert_allclose(camera.project(point, SIZE)[:2], (430, 238), atol=1e-6)


@given(cameras, st.integers(0, 1000), st.floats(0.1, 200), st.floats(0.3, 4))
def test_framing_is_tight_and_loses_no_point(camera, seed, scale, aspect):
    points = np.random.default_rng(seed).normal(size=(50, 3)) * scale + 10
    camera.frame(points, aspect, fill=0.8)
    screen = camera.project(points, (aspect, 1))
    assert screen[:, 2].min() > 0
    assert np.abs(screen[:, :2] / (aspect, 1) - 0.5).max() == pytest.approx(0.4)


def test_orbit_and_zoom_stop_at_their_limits():
    camera = Camera()
    camera.orbit(1000, 1000)
    for _ in range(5):
        camera.zoom(1e9)
    assert camera.elevation < 90 and camera.distance > 0
    assert np.isfinite(camera.matrix(1, 0.1, 10)).all()
