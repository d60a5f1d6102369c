import numpy as np
import pytest
import trimesh
from scenes import VACUUM, WEIGHTLESS, edge_strains, run, scene_of, sheet

from clothsim import ClothsimError, Mesh, Simulation, load_scene
from clothsim.model.controls import cloth_controls
from clothsim.model.editing import with_resolution, with_values

STIFFNESS = 100.0  # N/m
RUBBER = {"density": 1.0, "stretch": STIFFNESS, "shear": STIFFNESS / 2}


def balloon(pressure, inside_out=False, **world):
    sphere = trimesh.creation.icosphere(2, 0.5)
    mesh = Mesh(sphere.vertices, sphere.faces[:, :: -1 if inside_out else 1])
    cloth = {"mesh": mesh, "fabric": RUBBER, "pressure": pressure}
    return scene_of(cloth, **WEIGHTLESS | {"drag": 30} | world)


@pytest.mark.parametrize("inside_out", [False, True])
def test_a_balloons_tension_is_half_its_pressure_times_its_radius(target, inside_out):
    scene = balloon(30, inside_out)
    start, *_, end = run(scene, target, 25)
    strain = edge_strains(end, start, scene.cloth[0].mesh.triangles).mean()
    tension = STIFFNESS * strain / (1 + strain)  # N for each metre as it is now
    assert tension == pytest.approx(30 * np.linalg.norm(end, axis=1).mean() / 2, rel=0.03)
    assert np.abs(end.mean(axis=0)).max() < 1e-4


@pytest.mark.parametrize("substeps", [1, 3, "auto"])
def test_no_pressure_bursts_a_balloon_that_cannot_tear(fastest, substeps):
    path = run(balloon(1e6, substeps=substeps, drag=0), fastest, 120)
    assert 0.6 < np.linalg.norm(path, axis=2).max() < 1.5


def test_an_open_sheet_is_not_a_rocket(fastest):
    with Simulation(scene_of(sheet(4, pressure=500), **WEIGHTLESS), *fastest) as simulation:
        for _ in range(30):
            simulation.step()
        assert 10 < np.linalg.norm(simulation.velocities.mean(axis=0)) < 45


def test_a_cut_lets_the_gas_out(fastest):
    with Simulation(balloon(30), *fastest) as simulation:
        for frame in range(50):
            if frame == 25:
                assert simulation.cut((0, 0.02, 3), [(-0.2, 0.02, 0), (0.2, 0.02, 0)])
            simulation.step()
        assert np.linalg.norm(simulation.positions, axis=1).mean() == pytest.approx(0.5, abs=0.005)


def test_the_pillow_fills_and_its_slider_serves_both_sides(fastest):
    scene = with_values(with_resolution(load_scene("pillow"), 10), {"world.self_collision": False})
    (slider,) = (each for each in cloth_controls(scene, 1) if each.name == "pressure")
    assert [cloth.pressure for cloth in slider.apply(scene, 7).cloth] == [7, 7]
    end = run(scene, fastest, 90)[-1]
    assert 0.15 < np.ptp(end[:, 1]) < 0.5
    assert np.abs(end.mean(axis=0)[::2]).max() < 0.1


def test_a_fan_blows_what_is_in_front_of_it_with_the_drag_of_a_plate(target):
    places = [(0, 1, 0), (0, -1, 0), (3, 1, 0)]
    cloths = [sheet(3, size=0.02, position=place, fabric={"density": 50}) for place in places]
    with Simulation(scene_of(*cloths, gravity=(0, 0, 0)), *target) as simulation:
        simulation.set_fan((0, 0, 0), (0, 2, 0), 10)
        simulation.step()
        ahead, behind, aside = simulation.velocities[:, 1].reshape(3, -1).mean(axis=1)
        assert ahead == pytest.approx(0.5 * 1.2 * 1.28 * 10**2 / 50 / 60, rel=0.02)
        assert behind == 0
        assert aside < 1e-4 * ahead
        simulation.set_fan((0, 0, 0), (0, 2, 0), 0)
        simulation.step()
        assert simulation.velocities[:9, 1].mean() == pytest.approx(ahead, rel=1e-3)


def test_a_fan_needs_air_and_a_direction():
    with Simulation(scene_of(sheet(3), **VACUUM), "numpy") as simulation:
        with pytest.raises(ClothsimError, match="needs air"):
            simulation.set_fan((0, 0, 0), (0, 1, 0), 5)
        with pytest.raises(ClothsimError, match="needs a direction"):
            simulation.set_fan((0, 0, 0), (0, 0, 0), 5)
