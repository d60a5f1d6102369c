"""The limit on float16 products, against a model of how tensor cores add.

The model follows Fasi, Higham, Mikaitis and Pranesh, "Numerical behavior of NVIDIA tensor cores"
(2021): products are exact, a block of them is aligned with the running sum to the largest exponent
among them, and whatever bits do not fit are cut off, not rounded.
"""

import numpy as np
import pytest

from clothsim.bench.gemm.case import Case, Problem
from clothsim.bench.gemm.measure import measure_kernel
from clothsim.bench.gemm.providers import Kernel, Product


def truncated(values, largest, bits):
    """Towards zero, to `bits` significant bits of `largest`."""
    unit = np.ldexp(1.0, np.frexp(largest)[1] - bits)
    return np.trunc(values / unit) * unit


def tensor_core(left, right, block=16, extra_bits=2):
    total = np.zeros((1, len(left), right.shape[1]))
    for start in range(0, len(right), block):
        products = left.T[start : start + block, :, None] * right[start : start + block, None]
        terms = np.concatenate([total, products])
        total = truncated(terms, np.abs(terms).max(axis=0), 24 + extra_bits).sum(0, keepdims=True)
        total = truncated(total, total, 24)
    return total[0]


def split_k(left, right, most_slices, multiply=tensor_core):
    """Each slice of K is added to C in turn, so the running sum is rounded to float16."""
    slices = min(most_slices, max(2, len(right) // 64))
    total = np.float16(0)
    for part in np.array_split(np.arange(len(right)), slices):
        total = (total + multiply(left[:, part], right[part])).astype(np.float16)
    return total


def fault(multiply, size, splits_k):
    """Of a kernel that uses `multiply` at `size`, and is exact on the small checks before it."""
    problem = Problem(*size, "float16")

    def bind(operands):
        c = operands.c.buffer.copy()
        left, right = operands.factors(operands.a.buffer, operands.b.buffer)
        chosen = multiply if operands.problem == problem else np.matmul
        c[operands.c.extent] = chosen(left.astype(np.float64), right.astype(np.float64))
        return Product(lambda: None, lambda: c)

    return measure_kernel(Kernel("model", bind, splits_k), Case("vendor", "cpu", problem), 0).fault


def test_the_model_cuts_off_what_rounding_would_keep():
    left, right = np.array([[1, 2.0**-12]]), np.array([[1], [1.5 * 2.0**-12]])
    assert np.float32(left @ right) == 1 + 2.0**-23
    assert tensor_core(left, right) == 1


@pytest.mark.parametrize(("block", "extra_bits"), [(4, 0), (8, 1), (16, 2)])
@pytest.mark.parametrize("size", [(48, 48, 1507), (12, 12, 16384)])
def test_truncation_needs_no_allowance(block, extra_bits, size):
    assert not fault(lambda *factors: tensor_core(*factors, block, extra_bits), size, False)


@pytest.mark.parametrize("slices", [2, 8, 32])
@pytest.mark.parametrize("size", [(128, 96, 37), (64, 48, 1507)])
def test_partial_sums_in_float16_pass_only_where_they_are_declared(slices, size):
    assert not fault(lambda *factors: split_k(*factors, slices), size, True)
    assert fault(lambda *factors: split_k(*factors, slices, np.matmul), size, False)


WRONG = {
    "drops a term": lambda left, right: left[:, :-1] @ right[:-1],
    "counts a term twice": lambda left, right: left @ right + left[:, :1] @ right[:1],
    "is 1% too large": lambda left, right: 1.01 * left @ right,
    "sums in float16": lambda left, right: np.cumsum(
        (left[:, :, None] * right).astype(np.float16), axis=1
    )[:, -1],
}


@pytest.mark.parametrize("wrong", WRONG)
def test_the_allowance_still_catches_a_wrong_product(wrong):
    assert "times the limit" in fault(WRONG[wrong], (64, 48, 1507), True).reason
