"""What each level of quality pays for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Quality:
    samples: int
    """Of multisampling; with 0, edges get a cheaper blur."""
    shadow_size: int
    shadow_taps: int
    floor_shadow_size: int
    fibres: bool
    """Whether threads vary and leather has a grain."""
    occlusion: bool
    """Whether creases and contacts darken."""


QUALITIES = {
    "low": Quality(0, 512, 2, 96, fibres=False, occlusion=False),
    "medium": Quality(4, 768, 5, 192, fibres=True, occlusion=False),
    "high": Quality(4, 1280, 12, 320, fibres=True, occlusion=True),
}
