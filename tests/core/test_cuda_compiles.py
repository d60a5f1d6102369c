"""No GPU is needed to compile for one, so CI checks every kernel."""

import importlib
import inspect
import pkgutil

import pytest

from clothsim.physics import stages

wp = pytest.importorskip("warp")

STAGES = [
    function
    for found in pkgutil.iter_modules(stages.__path__, f"{stages.__name__}.")
    for function in vars(importlib.import_module(found.name)).values()
    if inspect.isfunction(function)
    and function.__module__ == found.name
    and list(inspect.signature(function).parameters)[1:] == ["data"]
]


@pytest.mark.parametrize("name", [*(stage.__name__ for stage in STAGES), "transfer", "tiled_grid"])
def test_kernel_compiles_for_cuda(name, tmp_path):
    from clothsim.backends.warp import kernels, tiled_grid

    if not wp.get_cuda_supported_archs():
        pytest.skip("this build of Warp has no CUDA compiler")
    kernel = {stage.__name__: kernels.cuda_kernel(stage) for stage in STAGES}.get(name)
    kernel = (
        kernel
        or {"transfer": kernels.interleave_positions, "tiled_grid": tiled_grid.kernel()}[name]
    )
    (path,) = wp.compile_aot_module(kernel.module, arch=90, module_dir=tmp_path, use_ptx=True)
    assert "_cuda_kernel_forward" in path.read_text()


def test_the_search_finds_the_stages():
    assert {"advance_grid", "shell_forces", "steer_pins"} <= {stage.__name__ for stage in STAGES}
