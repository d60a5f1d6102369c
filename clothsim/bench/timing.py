"""Sums up repeated timings in figures that one slow outlier cannot move."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Timing:
    median_ms: float
    spread_ms: float
    """Half the interquartile range: about half the samples lie within median ± spread."""
    samples: int


def summarise(seconds: Sequence[float]) -> Timing:
    lower, median, upper = np.percentile(seconds, [25, 50, 75]) * 1000
    return Timing(float(median), float(upper - lower) / 2, len(seconds))
