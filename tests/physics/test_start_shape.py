"""Cloth that starts in another shape than its rest shape."""

import numpy as np
import pytest
from scenes import VACUUM, WEIGHTLESS, edge_strains, run, scene_of, sheet

from clothsim import (
    ClothsimError,
    Mesh,
    Simulation,
    load_scene,
    load_snapshot,
    save_scene,
    save_snapshot,
)
from clothsim.model.assembly import assemble
from clothsim.model.editing import with_resolution, with_values


@pytest.fixture
def stretched():
    """It starts 10% too wide, and is pinned by where a corner lies at rest."""
    pins = [{"points": [[-0.5, 1, -0.5]]}]
    flat = assemble(scene_of(sheet(4)))
    start = Mesh(flat.positions * (1.1, 1, 1), flat.triangles)
    return scene_of(sheet(4, position=(0, 1, 0), start=start, pins=pins), drag=10, **WEIGHTLESS)


def test_it_starts_there_and_relaxes_to_its_rest_shape(stretched):
    with Simulation(stretched, "numpy") as simulation:
        start, rest = simulation.positions, simulation.assembly
        np.testing.assert_allclose(start, rest.positions * (1.1, 1, 1), atol=1e-6)
        for _ in range(30):
            simulation.step()
        assert abs(edge_strains(simulation.positions, rest.positions, rest.triangles)).max() < 0.01
        np.testing.assert_array_equal(simulation.positions[0], start[0])
        simulation.reset()
        np.testing.assert_array_equal(simulation.positions, start)
        simulation.step()
        simulation.set("cloth.start", None)
        np.testing.assert_array_equal(simulation.positions, rest.positions)


def test_it_is_kept_in_scenes_and_snapshots_and_belongs_to_one_resolution(stretched, tmp_path):
    scene = with_values(stretched, {"cloth.name": "Towel", "cloth.hidden": True})
    save_scene(scene, tmp_path / "a.toml")
    assert load_scene(tmp_path / "a.toml") == scene
    with Simulation(scene, "numpy") as simulation:
        save_snapshot(scene, simulation.snapshot(), tmp_path / "a.snapshot")
    assert load_snapshot(tmp_path / "a.snapshot")[0] == scene
    with pytest.raises(ClothsimError, match="has 16 vertices, but it simulates 25"):
        with_resolution(scene, 5)


def test_cloth_that_starts_sewn_has_its_weight_at_once():
    apart = scene_of(sheet(3), sheet(3, position=(1.2, 0, 0)), **VACUUM)
    flat = assemble(scene_of(sheet(3)))
    closed = Mesh(flat.positions - np.array([0.2 - 1e-6, 0, 0]), flat.triangles)
    seam = {"cloths": [0, 1], "sides": ["right", "left"]}
    path = run(with_values(apart, {"seam": [seam], "cloth.1.start": closed}), ("numpy", "cpu"), 6)
    assert path[-1, :, 1] == pytest.approx(-9.81 * 0.1**2 / 2, rel=0.05)
