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
