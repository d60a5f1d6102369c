"""Bending and air are worked out only every few substeps."""

import numpy as np
import pytest
from scenes import WEIGHTLESS, fan, run, scene_of, sheet, with_speed

from clothsim import Simulation


def held_in(simulation):
    return simulation._driver.delivery.held_substeps


def test_holding_them_hardly_changes_the_motion(target, monkeypatch):
    fabric = {"bending": 2e-4}
    cantilever = sheet(7, size=0.2, pins=[{"box": [(-1, -1, -1), (-0.06, 1, 1)]}], fabric=fabric)
    crowded = {
        "mesh": fan(14),
        "position": (0, 1, 0),
        "pins": [{"vertices": [0]}],
        "fabric": fabric,
    }
    scene = scene_of(cantilever, crowded, wind=(0, 1, 0), substeps=85)
    with Simulation(scene, "numpy") as simulation:
        assert held_in(simulation) > 2
    held = run(scene, target, 8)
    monkeypatch.setattr("clothsim.physics.tables.stability._MOST_HELD", 1)
    exact = run(scene, target, 8)
    assert np.abs(exact[-1] - exact[0]).max() > 0.04
    assert 0 < np.abs(held - exact).max() < 4e-4


@pytest.mark.parametrize("seed", range(6))
def test_they_add_no_energy_at_any_stiffness(fastest, seed):
    rng = np.random.default_rng(seed)
    fabric = {"bending": 10 ** rng.uniform(-5.5, -3.5), "damping": 0}
    with Simulation(
        scene_of(sheet(16, size=0.2, fabric=fabric), **WEIGHTLESS), *fastest
    ) as ringing:
        assert held_in(ringing) > 1
        speeds = rng.normal(0, 0.05, (256, 1)) * (0, 1, 0)
        with_speed(ringing, speeds)
        for _ in range(30):
            ringing.step()
            assert (ringing.velocities**2).sum() < 1.05 * (speeds**2).sum()
