"""Seams close, hold, and push nothing around."""

import numpy as np
import pytest
from scenes import VACUUM, WEIGHTLESS, run, sheet

from clothsim import ClothsimError, Mesh, Simulation, load_scene
from clothsim.geometry.measures import crossings, edge_strains
from clothsim.model.editing import with_values
from clothsim.model.validation import validate_scene


def sewn(cloths, seams, **world):
    return validate_scene(
        {"world": {"self_collision": False} | world, "cloth": cloths, "seam": seams}
    )


def test_two_panels_meet_at_their_centre_of_mass(target):
    light = sheet(4, size=0.3, position=(-0.17, 0, 0))
    heavy = sheet(4, size=0.3, position=(0.17, 0, 0), fabric={"density": 0.6})
    seam = {"cloths": (0, 1), "sides": ("right", "left")}
    end = run(sewn([light, heavy], [seam], sewing_time=0, **WEIGHTLESS), target, 12)[-1]
    assert np.abs(end[3:16:4] - end[16::4]).max() < 1e-5
    assert end[3:16:4, 0].mean() == pytest.approx(0.01, abs=5e-4)


def test_a_seam_carries_the_weight_of_the_panel_below(fastest):
    upper = sheet(6, size=0.5, rotate=(90, 0, 0), pins=[{"vertices": list(range(6))}])
    lower = sheet(6, size=0.5, rotate=(90, 0, 0), position=(0, -0.55, 0))
    seam = {"cloths": (0, 1), "vertices": [(30 + k, k) for k in range(6)]}
    path = run(sewn([upper, lower], [seam], drag=20, self_collision=True, **VACUUM), fastest, 120)
    # Together they hang like one metre of cloth.
    assert path[-1, -6:, 1].mean() == pytest.approx(-0.75 - 0.000981, abs=5e-5)


def test_a_meshs_own_seams_join_three_corners_in_one_point(target):
    blade = np.array([(0.02, 0, 0), (0.2, 0, -0.05), (0.2, 0, 0.05)])
    turns = [np.array([[c, 0, s], [0, 1, 0], [-s, 0, c]]) for c, s in ((1, 0), (0, 1), (-1, 0))]
    mesh = Mesh(
        np.vstack([blade @ turn for turn in turns]),
        np.arange(9).reshape(3, 3),
        seams=[(0, 3), (3, 6)],
    )
    end = run(sewn([{"mesh": mesh}], [], **WEIGHTLESS), target, 12)[-1]
    assert np.ptp(end[::3], axis=0).max() < 1e-5


@pytest.mark.parametrize(("keyframes", "loose"), [([], 2), ([{"time": 9, "move": (1, 0, 0)}], 0)])
def test_a_stitch_that_is_jolted_while_a_body_moves_is_not_taken_for_unsewn(
    fastest, keyframes, loose
):
    panels = [sheet(4, size=0.3, position=(x, 0, 0)) for x in (-0.155, 0.155)]
    scene = validate_scene(
        {
            "world": {"sewing_time": 0.1} | WEIGHTLESS,
            "cloth": panels,
            "seam": [{"cloths": (0, 1), "sides": ("right", "left")}],
            "collider": [{"shape": "plane", "position": (0, -1, 0), "keyframes": keyframes}],
        }
    )
    with Simulation(scene, *fastest) as simulation:
        for _ in range(36):
            simulation.step()
        moment = simulation.snapshot()
        moment.positions[3, 1] += 0.001
        simulation.restore(moment)
        simulation.step()
        assert len(simulation.snapshot().hidden["stitches_ajar"]) == loose


@pytest.mark.parametrize(("name", "spacing"), [("shirt", 0.04), ("walk", 0.055)])
def test_a_built_in_garment_is_sewn_on_and_stays_on(fastest, name, spacing):
    with Simulation(
        with_values(load_scene(name), {"cloth.spacing": spacing}), *fastest
    ) as simulation:
        for _ in range(170):
            simulation.step()
        positions, seams = simulation.positions, simulation.assembly.seams
        found = crossings(positions, simulation.triangles)
        body = simulation.collider_vertices(0)
    assert np.linalg.norm(positions[seams[:, 0]] - positions[seams[:, 1]], axis=1).max() < 0.004
    shoulders = positions[positions[:, 1] > positions[:, 1].max() - 0.05].mean(axis=0)
    assert body[body[:, 1].argmax()] - shoulders == pytest.approx([0, 0.3, 0], abs=0.08)
    assert np.isin(found, seams).any(axis=1).all()


@pytest.mark.parametrize(
    ("seam", "cure"),
    [
        ({"cloths": (0, 1), "vertices": [(0, 0)]}, "cloths run from 0 to 0"),
        ({"vertices": [(0, 16)]}, "run from 0 to 15"),
        ({}, "needs `vertices` or `sides`"),
    ],
)
def test_a_wrong_seam_is_refused(seam, cure):
    with pytest.raises(ClothsimError, match=cure):
        sewn([sheet(4)], [seam])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["tshirt", "tshirt-dirty", "flag"])
def test_a_real_garment_falls_on_the_floor(fastest, shared, name):
    with Simulation(load_scene(shared / "meshes" / f"{name}.obj"), *fastest) as simulation:
        start = simulation.positions
        for _ in range(300):
            strains = edge_strains(simulation.step_and_read(), start, simulation.triangles)
        assert np.quantile(strains, 0.99) < 0.1
        assert 0 < simulation.positions[:, 1].min() < 0.01
