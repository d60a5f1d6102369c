"""What each level of quality pays for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Quality:
    samples: int
    """Of multisampling; with 0, edges get a cheaper blur."""
    shadow_size: int
    shadow_taps: int
    floor_shadow_size: int
    smooth_vertices: int
    """The most vertices that a coarse grid is subdivided to."""
    fibres: bool
    """Whether threads vary and leather has a grain."""
    edging: bool
    """Whether hems, stitches and loose threads are drawn."""
    occlusion: bool
    """Whether creases and contacts darken."""


QUALITIES = {
    "low": Quality(0, 512, 2, 96, 0, fibres=False, edging=False, occlusion=False),
    "medium": Quality(4, 768, 5, 192, 12_000, fibres=True, edging=True, occlusion=False),
    "high": Quality(4, 1280, 12, 320, 50_000, fibres=True, edging=True, occlusion=True),
}
