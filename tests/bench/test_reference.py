import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clothsim.bench.cloth import reference, workload
from clothsim.bench.cloth.peers import upstream_cloth
from clothsim.bench.cloth.reference import Reference, Sheet, tolerance


def test_matches_the_trajectory_of_warps_own_integrator(shared):
    stored = np.load(shared / "reference" / "benchmark-32.npz")
    expected = Reference()
    for frame, positions in zip(stored["frames"], stored["positions"], strict=True):
        assert expected.error(positions, 32, int(frame), 9.81) < 1e-5


@pytest.mark.parametrize("size", [2, 3, 7])
def test_matches_a_plain_sum_over_a_list_of_springs(size):
    first, second = upstream_cloth(size).spring_indices.reshape(-1, 2).T
    positions = workload.rest_positions(size)
    velocities = np.zeros_like(positions)
    rest = np.linalg.norm(positions[second] - positions[first], axis=1, keepdims=True)
    for _ in range(12 * 16):
        span = positions[second] - positions[first]
        length = np.linalg.norm(span, axis=1, keepdims=True)
        rate = np.sum(span * (velocities[second] - velocities[first]), 1, keepdims=True) / length
        pull = span / length * (1000 * (length - rest) + 10 * rate)
        forces = np.tile([0, -9.81 * 0.1, 0], (size**2, 1))
        np.add.at(forces, first, pull)
        np.add.at(forces, second, -pull)
        forces[[0, size - 1]] = 0
        velocities += forces / 0.1 / 960
        positions += velocities / 960
    np.testing.assert_allclose(Reference().positions(size, 12), positions, atol=1e-12, rtol=0)


@pytest.mark.parametrize("size", [97, 130])
def test_a_widened_core_equals_the_whole_sheet(monkeypatch, size):
    monkeypatch.setattr(reference, "CORE_SIZE", 96)
    whole = workload.rest_positions(size) + Sheet(size, 9.81).displacements(5).reshape(-1, 3)
    np.testing.assert_allclose(Reference().positions(size, 5), whole, atol=1e-9, rtol=0)


def test_the_real_core_can_be_widened_at_the_last_checked_frame():
    frame = reference.last_checkable_frame(512)
    positions = Reference().positions(512, frame)
    steps = frame * 16
    assert positions[-1, 1] == pytest.approx(-9.81 * steps * (steps + 1) / 2 / 960**2)
    assert positions[511] == pytest.approx([51.1, 0, 0])


def test_widening_is_refused_once_the_pins_are_felt_at_the_cut(monkeypatch):
    monkeypatch.setattr(reference, "CORE_SIZE", 16)
    with pytest.raises(ValueError, match="spread too far"):
        Reference().positions(40, 10)


def test_the_tolerance_stays_far_below_the_motion():
    assert tolerance(32, 60) == 1e-4
    assert tolerance(2048, 10) < 0.005 * 9.81 / 2 * (10 / 60) ** 2


@given(st.integers(2, 12))
def test_springs_are_listed_by_rows_and_then_by_columns(size):
    cells = [(major, minor) for major in range(size) for minor in range(size)]
    by_rows = [
        (row * size + column, (row + down) * size + column + across)
        for row, column in cells
        for down, across in [(0, -1), (0, -2), (-1, 1), (-1, -1)]
        if row + down >= 0 and 0 <= column + across < size
    ]
    by_columns = [
        (row * size + column, (row - up) * size + column)
        for column, row in cells
        for up in (1, 2)
        if row >= up
    ]
    cloth = upstream_cloth(size)
    pairs = cloth.spring_indices.reshape(-1, 2)
    assert list(map(tuple, pairs)) == by_rows + by_columns
    lengths = np.linalg.norm(cloth.positions[pairs[:, 0]] - cloth.positions[pairs[:, 1]], axis=1)
    np.testing.assert_allclose(cloth.spring_lengths, lengths, atol=1e-6)


def test_the_standard_sheet_has_its_published_number_of_springs():
    assert upstream_cloth(32).num_springs == 5826
