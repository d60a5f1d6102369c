import os
import subprocess
import sys

import numpy as np
import pytest


def test_starting_taichi_leaves_python_its_subnormals_and_treats_all_items_alike():
    runtime = pytest.importorskip("clothsim.backends.taichi.runtime")
    runtime.start("cpu")

    @runtime.ti.kernel
    def quarter(values: runtime.ti.types.ndarray()):
        for index in values:
            values[index] /= 4

    # Were any share of the items left to this thread, results would depend on the scheduler.
    values = np.full(100_000, np.finfo(np.float32).tiny)
    quarter(values)
    assert len(np.unique(values.view(np.uint32))) == 1
    assert sys.float_info.min / 4 * 4 == sys.float_info.min


_DRIFT = """
import functools, numpy as np, clothsim
from clothsim.backends.taichi.runtime import ti
from scenes import fan, scene_of, with_speed

ti.init = functools.partial(lambda init, **options: init(**options | {"fast_math": True}), ti.init)
cloth = {"mesh": fan(4), "model": "springs", "position": [64, 0, 0]}
scene = scene_of(cloth, gravity=[0, 0, 0], drag=0, air_density=0, self_collision=False, substeps=50)
simulation = clothsim.Simulation(scene, "taichi", "cpu")
start = simulation.positions.copy()
with_speed(simulation, [0.003, 0, 0])
for _ in range(20):
    simulation.step()
print((simulation.positions - start)[:, 0].mean())
"""


def test_slow_motion_adds_up_under_the_fast_math_that_metal_imposes():
    pytest.importorskip("taichi")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    # A substep's 1 µm is an eighth of what float32 resolves at 64 m.
    moved = subprocess.check_output([sys.executable, "-c", _DRIFT], env=environment, text=True)
    assert float(moved) == pytest.approx(0.001, rel=0.02)
