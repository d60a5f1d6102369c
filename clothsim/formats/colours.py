"""The sRGB curve."""

from collections.abc import Sequence


def linear(colour: Sequence[float]) -> list[float]:
    """The light that an sRGB colour stands for. Both run from 0 to 1."""
    return [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in colour]
