"""No GPU is needed to compile for one, so CI checks every kernel."""

import importlib
import pkgutil

import pytest

from clothsim.physics import stages
from clothsim.physics.plan import stages_in

wp = pytest.importorskip("warp")

STAGES = [
    stage
    for found in pkgutil.walk_packages(stages.__path__, f"{stages.__name__}.")
    for stage in stages_in(importlib.import_module(found.name))
]


def test_every_kernel_compiles_for_cuda(tmp_path):
    from clothsim.backends.warp import fused_shell, kernels, tiled_grid

    if not wp.get_cuda_supported_archs():
        pytest.skip("this build of Warp has no CUDA compiler")
    # The two ways to launch a stage differ only in their loop, so each stage takes one of them.
    found = [kernels.cuda_kernel(stage, "pairs" in stage.__name__) for stage in STAGES]
    found += [tiled_grid.kernel(), fused_shell.kernel(fused_shell.LARGE, 24_000)]
    for kernel in [*found, kernels.interleave_positions]:
        (path,) = wp.compile_aot_module(kernel.module, arch=90, module_dir=tmp_path, use_ptx=True)
        assert "_cuda_kernel_forward" in path.read_text()


def test_the_search_finds_the_stages():
    assert {"advance_grid", "shell_forces", "find_pairs"} <= {stage.__name__ for stage in STAGES}
