"""The joining of launches into kernels of several loops, which Taichi does on a GPU."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clothsim import Simulation, load_scene
from clothsim.backends.taichi.batching import batches, kernels_for
from clothsim.model.editing import with_resolution
from clothsim.physics.pace import SWEEP_BUDGETS, Pace
from clothsim.physics.plan import Launch, plan_frame
from clothsim.physics.stages.pressure import inflate
from clothsim.physics.system import System

SYSTEMS = [System(with_resolution(load_scene("drape"), size)) for size in (12, 64)]


def planned(system, substeps=120, pace=Pace(-1), **changes):  # noqa: B008
    flags = dict.fromkeys(("grabbed", "tethered", "colliders_move", "tangled"), False) | changes
    return plan_frame(system.contents, system.contact.contents, substeps, pace, held=8, **flags)


KERNELS = kernels_for(planned(SYSTEMS[0]), (), joins=True)


@given(
    system=st.sampled_from(SYSTEMS),
    substeps=st.integers(1, 20),
    pace=st.builds(Pace, st.integers(-3, 1), st.sampled_from(SWEEP_BUDGETS)),
    grabbed=st.booleans(),
    tangled=st.booleans(),
)
def test_the_first_plans_kernels_run_any_later_plan_in_order(
    system, substeps, pace, grabbed, tangled
):
    launches = list(planned(system, substeps, pace, grabbed=grabbed, tangled=tangled).launches())
    calls = list(batches(launches, KERNELS))
    assert [each for call in calls for each in call.launches if each] == launches
    for loops, taken in calls:
        assert loops in KERNELS
        assert all(
            not one or one[0].stage is stage for stage, one in zip(loops, taken, strict=True)
        )


def test_joining_spares_most_calls_and_compiles_little_twice():
    plan = planned(SYSTEMS[1])
    launches = list(plan.launches())
    calls = list(batches(launches, KERNELS))
    assert len(calls) < 0.4 * len(launches)
    assert sum(len(call.loops) for call in calls) < 1.2 * len(launches)
    assert sum(map(len, KERNELS)) < 1.2 * len(kernels_for(plan, (), joins=False))


def test_an_edit_compiles_only_its_new_stages():
    assert kernels_for(planned(SYSTEMS[1], grabbed=True), KERNELS, joins=True) == []
    plan = planned(SYSTEMS[0])
    inflated = replace(plan, cloth=(*plan.cloth, Launch(inflate, 1)))
    assert kernels_for(inflated, KERNELS, joins=True) == [(inflate,)]


def test_a_gpus_kernels_give_the_same_bits_as_one_loop_at_a_time(monkeypatch):
    pytest.importorskip("taichi")
    from clothsim.backends.taichi import engine

    cloth = {"grid": {"vertices": 7}, "model": "springs", "pins": [{"vertices": [0]}]}
    world = {"substeps": 7, "self_collision": False, "wind": [1, 0, 0]}
    scene = load_scene({"cloth": [cloth], "world": world})

    def positions():
        simulation = Simulation(scene, "taichi", "cpu")
        for _ in range(5):
            simulation.step()
        return simulation.positions

    expected = positions()
    start = engine.runtime.start
    monkeypatch.setattr(engine.runtime, "start", lambda _: start("cpu"))
    monkeypatch.setattr(engine, "_THREADS", 32)  # fewer than the items
    monkeypatch.setattr(
        "clothsim.backends.taichi.create_engine",
        lambda _, *given: engine.TaichiEngine("vulkan", *given),
    )
    assert np.array_equal(positions(), expected)
    assert max(map(len, start("cpu").kernels[32])) > 1
    assert np.ptp(expected[:, 1]) > 0.01
