"""How much stiffness and damping a substep can carry.

Semi-implicit Euler is stable while ω²Δt² + 2γΔt < 4 for every mode, with ω² its stiffness and γ
its damping over its mass. An element's *load* on a vertex, 1/s², bounds what it adds to ω² there,
so the sum of a vertex's loads bounds every mode that moves it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from clothsim.model.scene import FRAME_SECONDS

STIFFNESS_BUDGET = 3.0
TOTAL_BUDGET = 3.8

# In substeps. With no damping at all, the fastest modes of a nonlinear system slowly gain energy.
LEAST_LAG = 0.1

# Automatic substeps serve this share of the area in full; a few slivers must not set the cost.
BULK = 0.98

# A force that is held for H seconds is stable by the same rule, with H for Δt. This much smaller
# budget leaves room for its resonance with the membrane's modes, which it samples too seldom.
HELD_BUDGET = 1.7
_MOST_HELD = 8  # substeps
_FEWEST_HOLDS = 10  # a frame

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Elements:
    """Elements of one kind."""

    vertices: NDArray[np.int32]  # (vertices of an element, elements)
    loads: Floats  # the same shape, 1/s²
    lag: float  # s: damping over stiffness


@dataclass(frozen=True)
class Limited:
    """What a substep carries of some `Elements`."""

    share: Floats  # (elements,) of the stiffness
    lag: Floats  # (elements,) s


def substeps_for(load: float, lag: float = 0.0) -> int:
    """The fewest substeps that carry this load, and damping of this lag, in full."""
    for_stiffness = math.sqrt(load / STIFFNESS_BUDGET)
    for_both = (lag * load + math.sqrt((lag * load) ** 2 + TOTAL_BUDGET * load)) / TOTAL_BUDGET
    return max(1, math.ceil(FRAME_SECONDS * max(for_stiffness, for_both)))


def bulk_load(kinds: Sequence[Elements], weights: Floats) -> float:
    """The load that `BULK` of the vertices, by `weights`, stay under."""
    totals = _vertex_sums(kinds, [kind.loads for kind in kinds], len(weights))
    return float(np.quantile(totals, BULK, weights=weights, method="inverted_cdf"))


def limit_uniform(load: float, lag: float, seconds: float) -> tuple[float, float]:
    """The share of stiffness and the lag, s, for a body whose fastest mode is known."""
    used = min(load * seconds**2, STIFFNESS_BUDGET)
    longest = (TOTAL_BUDGET - used) * seconds / (2 * used)
    return used / (load * seconds**2), min(max(lag, LEAST_LAG * seconds), longest)


def limit(kinds: Sequence[Elements], vertex_count: int, seconds: float) -> list[Limited]:
    """Cut stiffness, then damping, element by element, to what a substep of `seconds` carries."""
    wanted = [kind.loads * seconds**2 for kind in kinds]
    shares = _fair_shares(kinds, wanted, np.full(vertex_count, STIFFNESS_BUDGET))
    used = [term * share for term, share in zip(wanted, shares, strict=True)]
    left = TOTAL_BUDGET - (1 + 2 * LEAST_LAG) * _vertex_sums(kinds, used, vertex_count)
    extra_lags = [max(kind.lag - LEAST_LAG * seconds, 0) for kind in kinds]
    wanted = [term * (2 * lag / seconds) for term, lag in zip(used, extra_lags, strict=True)]
    return [
        Limited(share, LEAST_LAG * seconds + lag * lag_share)
        for share, lag, lag_share in zip(
            shares, extra_lags, _fair_shares(kinds, wanted, left), strict=True
        )
    ]


def held_substeps(kind: Elements, limited: Limited, weights: Floats, seconds: float) -> int:
    """For how many substeps, a power of two, `BULK` of the vertices can hold these forces."""
    held = _MOST_HELD
    while held > 1:
        terms = _held_terms(kind, limited, held * seconds)
        load = bulk_load([replace(kind, loads=terms)], weights)
        if load <= HELD_BUDGET and _FEWEST_HOLDS * held * seconds <= FRAME_SECONDS:
            break
        held //= 2
    return held


def limit_held(kind: Elements, limited: Limited, vertex_count: int, seconds: float) -> Limited:
    """Cut damping, then stiffness, where a force that is held for `seconds` would be unstable."""
    budget = np.full(vertex_count, HELD_BUDGET)
    (kept,) = _fair_shares([kind], [_held_terms(kind, limited, seconds)], budget)
    allowed = kept * (seconds + limited.lag)
    lag = np.where(kept < 1, np.maximum(allowed - seconds, LEAST_LAG * seconds), limited.lag)
    return Limited(limited.share * np.minimum(allowed / (seconds + lag), 1), lag)


def _held_terms(kind: Elements, limited: Limited, seconds: float) -> Floats:
    """2ω²H² + 2γH. The stiffness counts twice, since a held force looks half of H ahead."""
    return kind.loads * (2 * seconds * limited.share * (seconds + limited.lag))


def _vertex_sums(kinds: Sequence[Elements], terms: Sequence[Floats], count: int) -> Floats:
    totals = np.zeros(count)
    for kind, term in zip(kinds, terms, strict=True):
        totals += np.bincount(kind.vertices.ravel(), term.ravel(), count)
    return totals


def _fair_shares(
    kinds: Sequence[Elements], terms: Sequence[Floats], budget: Floats
) -> list[Floats]:
    """Each element's share, such that no vertex's terms add up to more than its budget.

    Only a vertex's largest terms are cut, all to one level. A sliver therefore does not soften its
    neighbours, and a softened membrane does not take bending with it.
    """
    over = _vertex_sums(kinds, terms, len(budget)) > budget
    level = np.where(over, 0.0, np.inf)
    # Other elements keep everything, and they are often nearly all.
    near = [np.flatnonzero(over[kind.vertices].any(axis=0)) for kind in kinds]
    shares = [np.ones(term.shape[1]) for term in terms]
    terms = [term.take(some, axis=1) for term, some in zip(terms, near, strict=True)]
    kinds = [
        Elements(kind.vertices.take(some, axis=1), term, kind.lag)
        for kind, term, some in zip(kinds, terms, near, strict=True)
    ]
    for _ in range(4 if over.any() else 0):  # The level rises towards the answer, safe all the way.
        cut = [term > level[kind.vertices] for kind, term in zip(kinds, terms, strict=True)]
        kept = [np.where(mask, 0, term) for mask, term in zip(cut, terms, strict=True)]
        counts = _vertex_sums(kinds, [mask.astype(np.float64) for mask in cut], len(budget))
        level[over] = ((budget - _vertex_sums(kinds, kept, len(budget))) / np.maximum(counts, 1))[
            over
        ]
    for share, kind, term, some in zip(shares, kinds, terms, near, strict=True):
        share[some] = np.minimum(level[kind.vertices] / np.maximum(term, 1e-100), 1).min(axis=0)
    return shares
