"""The field of gusts, measured as an anemometer would."""

import numpy as np
import pytest
from scenes import scene_of, sheet

from clothsim.physics.stages import layout
from clothsim.physics.tables.wind import gust_table

WIND = np.array([3.0, 0, 4])
POINTS = np.random.default_rng(0).uniform(-100, 100, (4000, 3))


def gusts(seed, points, time=0.0):
    """(points, 3) m/s, on top of a mean wind of 5 m/s."""
    table = gust_table(scene_of(sheet(2), wind=WIND.tolist(), gusts=0.3, seed=seed).world, time)
    swings = np.sin(points @ table[layout.GUST_WAVE :][:3] + table[layout.GUST_PHASE])
    return swings @ table[layout.GUST_AMPLITUDE :][:3].T


@pytest.mark.parametrize("seed", range(3))
def test_each_component_varies_by_the_stated_share_of_the_wind(seed):
    assert np.sqrt(np.square(gusts(seed, POINTS)).mean()) == pytest.approx(0.3 * 5, rel=0.03)


@pytest.mark.parametrize("seed", range(3))
def test_the_air_neither_piles_up_nor_thins_out(seed):
    slopes = np.array(
        [
            (gusts(seed, POINTS + step) - gusts(seed, POINTS - step)) @ step
            for step in 1e-5 * np.eye(3)
        ]
    )
    assert np.abs(slopes.sum(axis=0)).max() < 1e-4 * np.abs(slopes).max()


def test_a_gust_arrives_downwind_later():
    now, shares = gusts(0, POINTS), np.linspace(-1, 1, 21)
    misfits = [np.abs(gusts(0, POINTS + share * WIND, 1.0) - now).max() for share in shares]
    assert min(misfits) < 1e-6 and shares[np.argmin(misfits)] > 0
