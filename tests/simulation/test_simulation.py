import gc
import weakref

import numpy as np
import pytest
from scenes import WEIGHTLESS, run, scene_of, sheet

from clothsim import ClothsimError, Simulation, Snapshot, load_scene
from clothsim.backends import registry
from clothsim.model.editing import with_resolution, with_values


def small():
    return with_values(with_resolution(load_scene("default"), 8), {"world.substeps": 11})


def test_a_snapshot_resumes_with_the_same_bits_and_reset_starts_over(target):
    expected = run(small(), target, 10)
    simulation = Simulation(small(), *target)
    for _ in range(5):
        simulation.step()
    resumed = Simulation(small(), *target)
    resumed.restore(simulation.snapshot())
    simulation.reset()
    for _ in range(5):
        resumed.step()
        simulation.step()
    assert np.array_equal(resumed.positions, expected[10])
    assert np.array_equal(simulation.positions, expected[5])
    assert resumed.time == pytest.approx(10 / 60)


def test_positions_are_the_callers_to_keep(target):
    simulation = Simulation(small(), *target)
    first = simulation.positions
    simulation.step()
    assert (first.dtype, first.shape) == (np.float32, (64, 3))
    assert np.array_equal(first, simulation.assembly.positions)
    assert not np.array_equal(first, simulation.positions)


def test_a_live_change_equals_starting_with_it(target):
    values = {"cloth.0.fabric": "denim", "world.gravity": (1, -3, 0), "world.substeps": 4}
    simulation = Simulation(small(), *target)
    for key, value in values.items():
        simulation.set(key, value)
    simulation.step()
    assert np.array_equal(simulation.positions, run(with_values(small(), values), target, 1)[1])


def test_another_model_carries_the_motion_on_and_another_resolution_restarts():
    simulation = Simulation(small())
    simulation.step()
    before = simulation.positions
    simulation.set("cloth.model", "springs")
    assert simulation.frame == 1
    assert np.array_equal(simulation.positions, before)
    changes = simulation.topology_changes
    simulation.update(with_resolution(simulation.scene, 5))
    assert simulation.topology_changes > changes
    assert (simulation.frame, len(simulation.positions)) == (0, 25)


def test_a_substep_limit_only_ever_lowers_the_count():
    simulation = Simulation(scene_of(sheet(4)), "numpy")
    needed = simulation.delivery.substeps
    for limit, expected in ((needed - 1, needed - 1), (needed + 1, needed)):
        simulation.substep_limit = limit
        assert simulation.delivery.substeps == expected


def test_profiling_changes_nothing():
    simulation = Simulation(small(), "numpy")
    simulation.step()
    assert sum(simulation.profile().values()) > 0
    simulation.step()
    assert np.array_equal(simulation.positions, run(small(), ("numpy", "cpu"), 2)[2])


def test_a_refused_update_leaves_the_simulation_running():
    simulation = Simulation(small())
    with pytest.raises(ClothsimError, match="holds no vertex"):
        simulation.set("cloth.0.pins", [{"box": [(5, 5, 5), (6, 6, 6)]}])
    simulation.step()
    assert simulation.scene == small()


@pytest.mark.parametrize("model", ["shell", "springs"])
def test_the_hand_carries_the_cloth_and_lets_go(target, model):
    simulation = Simulation(scene_of(sheet(6, model=model), drag=10, **WEIGHTLESS), *target)
    simulation.grab(14)
    simulation.drag((0.1, 0.3, 0))
    for _ in range(30):
        simulation.step()
    assert simulation.positions[14] == pytest.approx((0.1, 0.3, 0), abs=0.002)
    simulation.release()
    simulation.set("world.gravity", (0, -10, 0))
    for _ in range(20):
        simulation.step()
    assert simulation.positions[14, 1] < 0.2


def test_an_engine_is_freed_without_waiting_for_the_collector(target):
    simulation = Simulation(small(), *target)
    simulation.step()
    engine = weakref.ref(simulation._driver.stepper.engine)
    gc.disable()
    try:
        simulation.close()
        assert engine() is None
    finally:
        gc.enable()
    with pytest.raises(ClothsimError, match="closed"):
        simulation.step()


def test_misuse_is_refused_with_its_cause():
    simulation = Simulation(small(), "numpy")
    wrong = np.zeros((3, 3))
    for action, words in [
        (lambda: Simulation(small(), "wrap"), "did you mean 'warp'"),
        (lambda: Simulation(small(), "numpy", "cuda"), "no cuda device"),
        (lambda: Simulation(small(), device="gpu"), "unknown device"),
        (lambda: Simulation("default"), "load_scene"),
        (lambda: simulation.grab(64), "0 to 63"),
        (lambda: simulation.drag((0, np.nan, 0)), "finite"),
        (lambda: simulation.restore(Snapshot(0, wrong, wrong)), "shape"),
    ]:
        with pytest.raises(ClothsimError, match=words):
            action()


def test_a_named_device_is_never_swapped_and_auto_avoids_software_gpus(monkeypatch):
    def only_software(backend, device):
        return registry.Availability(
            backend, device, backend != "warp" and device in ("cpu", "vulkan"), "absent"
        )

    monkeypatch.setattr(registry, "availability", only_software)
    assert registry.resolve() == ("taichi", "cpu")
    assert registry.resolve(device="vulkan") == ("taichi", "vulkan")
    with pytest.raises(ClothsimError, match="warp on cuda is unavailable: absent"):
        registry.resolve("warp", "cuda")


def test_a_scene_too_large_for_memory_is_refused(monkeypatch):
    monkeypatch.setattr("clothsim.backends.admission.memory_bytes", lambda: 2**30)
    with pytest.raises(ClothsimError, match="lower the resolution"):
        Simulation(with_resolution(small(), 2000))
