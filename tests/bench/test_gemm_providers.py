"""Every provider's product, on every device here, against NumPy in float64."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clothsim.backends.registry import availability
from clothsim.bench.gemm import providers
from clothsim.bench.gemm.case import LAYOUTS, TYPES, Case, Problem, Tile
from clothsim.bench.gemm.measure import measure
from clothsim.bench.gemm.providers import PROVIDERS, Unsupported, designs
from clothsim.bench.gemm.verification import Expectation, footprint_checks

EVERY = list(itertools.product(TYPES, LAYOUTS))
# Each type and each layout once, for the providers that are slow to compile.
SOME = list(zip(TYPES, itertools.cycle(LAYOUTS)))
VARIANTS = [
    (provider, *variant)
    for provider in PROVIDERS
    for variant in (EVERY if provider in ("vendor", "tuned") else SOME)
]
DEVICES = pytest.mark.parametrize("device", ["cpu", "cuda"])
HOPPER = {"architecture": 90, "shared_limit": 227 * 1024}


def case_here(provider, device, problem, tile=(16, 32, 8)):
    found = availability(PROVIDERS[provider].backend or "warp", device)
    if not found.available:
        pytest.skip(found.reason)
    return Case(provider, device, problem, Tile(*tile, 1 if device == "cpu" else 64))


def kernel_here(provider, device, problem):
    try:
        return providers.build(case_here(provider, device, problem))
    except Unsupported as reason:
        pytest.skip(str(reason))


def assert_right(kernel, expectation):
    product = kernel.bind(expectation.operands)
    product.start()
    fault = expectation.judge(product.read()).fault
    assert not fault, f"{fault.reason}\n{fault.excerpt}"


@DEVICES
@pytest.mark.parametrize(("provider", "dtype", "layout"), VARIANTS)
def test_ragged_products_are_right_and_stay_in_their_footprint(provider, device, dtype, layout):
    problem = Problem(261, 197, 150, dtype, layout)
    kernel = kernel_here(provider, device, problem)
    for expectation in [*footprint_checks(problem), Expectation(problem)]:
        assert_right(kernel, expectation)


@DEVICES
@pytest.mark.parametrize("provider", PROVIDERS)
def test_any_size_in_any_buffer(provider, device):
    dtype, layout = SOME[1]
    kernel = kernel_here(provider, device, Problem(64, 64, 64, dtype, layout))
    side, margin = st.integers(1, 140), st.integers(0, 40)

    @given(side, side, side, margin, margin)
    def check(m, n, k, below, beside):
        assert_right(kernel, Expectation(Problem(m, n, k, dtype, layout), (m + below, n + beside)))

    check()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_mean_what_they_do_in_blas(layout):
    blas = pytest.importorskip("scipy.linalg.blas")
    problem = Problem(5, 7, 3, "float64", layout)
    operands = Expectation(problem).operands
    product = providers.build(Case("vendor", "cpu", problem)).bind(operands)
    product.start()
    # Fortran sees each buffer's lines as columns.
    a, b = (each.buffer[each.extent].T for each in (operands.a, operands.b))
    expected = blas.dgemm(1, a, b, trans_a=layout[0] == "t", trans_b=layout[1] == "t")
    np.testing.assert_allclose(product.read()[operands.c.extent].T, expected, atol=1e-14)


@DEVICES
def test_a_tile_too_large_for_shared_memory_is_skipped(device):
    measurement = measure(case_here("tile", device, Problem(8, 8, 8), tile=(256, 256, 64)))
    assert "384 KiB of shared memory" in measurement.skip_reason
    assert measurement.timing is None


def test_small_products_get_small_tiles():
    offered = designs.cuda_designs("float32", **HOPPER)
    picked = [designs.choose(offered, Problem(n, n, n), 132) for n in (512, 1024, 4096)]
    assert picked == offered[::-1]


@pytest.mark.parametrize(("architecture", "kib"), [(75, 64), (80, 163), (86, 99), (90, 227)])
def test_every_design_fits_its_device(architecture, kib):
    for dtype in TYPES:
        for design in designs.cuda_designs(dtype, architecture, kib * 1024):
            assert design.shared_bytes(dtype) < (kib - 1) * 1024


@pytest.fixture
def compiled(tmp_path):
    """No GPU is needed to compile for one."""
    wp = pytest.importorskip("warp")
    if not wp.get_cuda_supported_archs():
        pytest.skip("this build of Warp has no CUDA compiler")

    def compile_module(module, architecture):
        (path,) = wp.compile_aot_module(module, arch=architecture, module_dir=tmp_path)
        assert path.read_bytes().startswith(b"\x7fELF")  # The assembler took every instruction.
        return next(tmp_path.glob("*.cu")).read_text()

    return compile_module


@pytest.mark.parametrize(
    ("dtype", "layout", "architecture", "method"),
    [
        ("uint8", "nn", 75, "FMA"),
        ("float64", "tt", 80, "mma.sync"),
        ("float64", "nn", 90, "mma.sync"),
        ("float16", "nn", 80, "mma.sync"),
        ("float16", "tt", 90, "wgmma"),
    ],
)
def test_the_tuned_kernels_compile_for_cuda(dtype, layout, architecture, method, compiled):
    from clothsim.bench.gemm.providers import tuned

    problem = Problem(1, 1, 1, dtype, layout)
    design = designs.cuda_designs(dtype, architecture, 99 * 1024)[-1]
    assert design.method == method
    kernel = tuned.native_kernel(design, dtype, problem.a_along_k, problem.b_along_k)
    with tuned.instruction_set(design):
        assert "cublas" not in compiled(kernel.module, architecture).lower()


def test_the_tile_loop_compiles_for_cuda(compiled):
    from clothsim.bench.gemm.providers.warp_tile import tile_kernel

    module = tile_kernel("float16", True, True, Tile(8, 8, 8, 32)).module
    module.options["enable_mathdx_gemm"] = False  # Linking cuBLASDx takes half a minute.
    assert "tile_matmul" in compiled(module, 90)
